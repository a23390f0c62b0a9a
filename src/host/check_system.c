/* Memory, power, and what the machine is. */
#include <linux/magic.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

#include "host/checks.h"
#include "host/cpus.h"
#include "host/knobs.h"
#include "host/pmu.h"

static void check_aslr(struct findings *findings)
{
    long long level = host_read_number(-1, KNOB_ASLR);

    if (level < 0)
        finding_unknown(findings, "aslr", KNOB_ASLR " is hidden");
    else if (level > 0)
        finding_noisy(
            findings, "aslr",
            "each run gets other addresses, and so other cache and predictor conflicts",
            "steady time --layouts 10 COMMAND, or sudo sysctl kernel.randomize_va_space=0", "on");
    else
        finding_quiet(findings, "aslr",
                      "off; use --layouts N, since one layout can be a lucky one");
}

static void check_huge_pages(struct findings *findings)
{
    char *mode = host_read_setting(KNOB_HUGE_PAGES);

    if (!mode)
        finding_quiet(findings, "huge-pages", "the kernel has no transparent ones");
    else if (strcmp(mode, "always") == 0)
        finding_noisy(findings, "huge-pages",
                      "whether a run gets them depends on how fragmented memory is",
                      "echo madvise | sudo tee " KNOB_HUGE_PAGES, "always");
    else
        finding_quiet(findings, "huge-pages", "%s", mode);
    free(mode);
}

static void check_swap(struct findings *findings)
{
    char *memory = host_read("/proc/meminfo"), *total = host_field(memory, "SwapTotal");
    long long total_kib = total ? atoll(total) : -1;

    if (total_kib < 0)
        finding_unknown(findings, "swap", "/proc/meminfo is hidden");
    else if (total_kib == 0)
        finding_quiet(findings, "swap", "none");
    else if (host_read_number(-1, KNOB_SWAPPINESS) == 0)
        finding_quiet(findings, "swap", "only as a last resort (swappiness is 0)");
    else
        finding_noisy(findings, "swap", "a page that was swapped out costs a disk read to touch",
                      "sudo sysctl vm.swappiness=0", "%lld MiB", total_kib / 1024);
    free(memory);
    free(total);
}

static bool supply_has(const char *supply, const char *file, const char *value)
{
    char *path = xasprintf("%s/%s", supply, file);
    bool has = host_setting_is(path, value);

    free(path);
    return has;
}

static void check_battery(struct findings *findings)
{
    host_paths supplies = host_glob("/sys/class/power_supply/*");
    bool has_battery = false, has_mains = false, plugged_in = false, discharging = false;

    for (size_t i = 0; i < supplies.count; i++) {
        const char *supply = supplies.items[i];

        if (supply_has(supply, "scope", "Device")) /* a mouse's, say */
            continue;
        has_battery |= supply_has(supply, "type", "Battery");
        has_mains |= supply_has(supply, "type", "Mains");
        plugged_in |= supply_has(supply, "online", "1");
        discharging |= supply_has(supply, "status", "Discharging");
    }
    if (!plugged_in && (discharging || has_mains))
        finding_noisy(findings, "battery", "the firmware lowers the CPU's power limit",
                      "plug the machine in", "running on the battery");
    else
        finding_quiet(findings, "battery", has_battery ? "on mains power" : "none");
    host_paths_free(&supplies);
}

static void check_virtualisation(struct findings *findings)
{
    char *maker = host_read("/sys/class/dmi/id/sys_vendor");

    if (cpus_identify().is_virtual || host_exists("/sys/hypervisor/type"))
        finding_noisy(findings, "virtualisation",
                      "other guests share the cores and caches, and the host sets the frequency",
                      "count instead of timing: steady stat -- COMMAND", "a virtual machine%s%s",
                      maker ? " by " : "", maker ? maker : "");
    else
        finding_quiet(findings, "virtualisation", "no hypervisor shows itself");
    free(maker);
}

static void check_pmu(struct findings *findings)
{
    struct perf_event_attr instructions = {
        .type = PERF_TYPE_HARDWARE,
        .config = PERF_COUNT_HW_INSTRUCTIONS,
        .exclude_kernel = true,
        .exclude_hv = true,
    };
    int error = pmu_probe(&instructions);

    if (error) {
        struct pmu_refusal refusal = pmu_explain(error, false);

        finding_noisy(findings, "pmu", "'steady time -e' cannot read hardware counters",
                      refusal.cure, "%s", refusal.reason);
        return;
    }
    instructions.exclude_kernel = false;
    finding_quiet(findings, "pmu", "hardware counters work%s",
                  pmu_probe(&instructions) ? ", for user mode only" : "");
}

static void check_directory(struct findings *findings)
{
    struct statfs filesystem;

    if (statfs(".", &filesystem) != 0)
        finding_unknown(findings, "tmpfs", "the working directory cannot be examined");
    else if (filesystem.f_type == TMPFS_MAGIC || filesystem.f_type == RAMFS_MAGIC)
        finding_quiet(findings, "tmpfs", "the working directory is in memory");
    else
        finding_noisy(findings, "tmpfs", "files wait for a disk, and for others' write-back",
                      "sudo steady quiet --tmpfs . -- COMMAND",
                      "the working directory is not in memory");
}

void check_system_settings(struct findings *findings)
{
    check_aslr(findings);
    check_huge_pages(findings);
    check_swap(findings);
    check_battery(findings);
    check_virtualisation(findings);
    check_pmu(findings);
    check_directory(findings);
}
