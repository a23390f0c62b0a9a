/* The CPUs' speed, and what competes for them. A check looks at the CPUs that this process may use,
 * so under `steady quiet` it judges the reserved ones. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "host/checks.h"
#include "host/cpus.h"
#include "host/knobs.h"
#include "host/tasks.h"

#define QUIET "sudo steady quiet -- COMMAND"

static cpu_set_t usable_cpus(void)
{
    cpu_set_t online = cpus_read_list(HOST_CPUS "/online"), allowed = task_allowed_cpus("self");

    if (cpus_overlap(&online, &allowed))
        CPU_AND(&online, &online, &allowed);
    return online;
}

static void check_governor(struct findings *findings, const cpu_set_t *cpus)
{
    int known = 0, slow = 0;
    char *example = NULL;

    CPUS_FOR_EACH(cpu, cpus) {
        char *governor = host_read(KNOB_GOVERNOR, cpu);

        known += governor != NULL;
        if (governor && strcmp(governor, "performance") != 0 && slow++ == 0)
            example = governor;
        else
            free(governor);
    }
    if (!known)
        finding_unknown(findings, "governor", "the kernel does not control the CPUs' frequency");
    else if (slow)
        finding_noisy(findings, "governor",
                      "the frequency follows the load, so a short run is timed while it climbs",
                      "echo performance | sudo tee " HOST_CPUS "/cpu*/cpufreq/scaling_governor",
                      "%s on %d of %d CPUs", example, slow, known);
    else
        finding_quiet(findings, "governor", "performance");
    free(example);
}

/* 1 if any CPU has its own switch on, 0 if all have it off, and -1 if none has one. */
static long long read_cpu_boost(const cpu_set_t *cpus)
{
    long long most = -1;

    CPUS_FOR_EACH(cpu, cpus) {
        long long boost = host_read_number(-1, KNOB_CPU_BOOST, cpu);

        most = MAX(most, boost);
    }
    return most;
}

static void check_turbo(struct findings *findings, const cpu_set_t *cpus)
{
    long long no_turbo = host_read_number(-1, KNOB_INTEL_NO_TURBO);
    long long shared = host_read_number(-1, KNOB_BOOST);
    long long is_on = no_turbo >= 0 ? !no_turbo : shared >= 0 ? shared : read_cpu_boost(cpus);
    const char *cure = no_turbo >= 0 ? "echo 1 | sudo tee " KNOB_INTEL_NO_TURBO
                       : shared >= 0 ? "echo 0 | sudo tee " KNOB_BOOST
                                     : "echo 0 | sudo tee " HOST_CPUS "/cpu*/cpufreq/boost";

    if (is_on < 0)
        finding_unknown(findings, "turbo", "the kernel has no switch for it");
    else if (is_on)
        finding_noisy(findings, "turbo",
                      "the frequency follows the temperature and the other cores' load", cure,
                      "on");
    else
        finding_quiet(findings, "turbo", "off");
}

static void check_smt(struct findings *findings, const cpu_set_t *cpus)
{
    cpu_set_t online = cpus_read_list(HOST_CPUS "/online");
    int sharing = 0;

    CPUS_FOR_EACH(cpu, cpus) {
        cpu_set_t core = cpus_of_core(cpu);

        CPU_AND(&core, &core, &online);
        sharing += CPU_COUNT(&core) > 1;
    }
    if (sharing)
        finding_noisy(findings, "smt",
                      "work on a core's other thread takes its execution units and caches",
                      "echo off | sudo tee " HOST_CPUS "/smt/control",
                      "%d of %d CPUs share their core", sharing, CPU_COUNT(cpus));
    else if (CPU_COUNT(cpus) == 0)
        finding_unknown(findings, "smt", "the kernel lists no CPUs");
    else
        finding_quiet(findings, "smt", "no CPU shares its core");
}

static void check_isolation(struct findings *findings)
{
    static const char *const lists[] = {
        CGROUP_V2 CPUSET_RESERVED "/cpuset.cpus",
        CGROUP_V1_CPUSETS CPUSET_RESERVED "/cpuset.cpus",
        HOST_CPUS "/isolated",
        CGROUP_V2 "/cpuset.cpus.isolated",
    };

    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        cpu_set_t reserved = cpus_read_list(lists[i]);

        if (CPU_COUNT(&reserved)) {
            char *list = cpus_format_list(&reserved);

            finding_quiet(findings, "isolation", "reserved CPUs: %s", list);
            free(list);
            return;
        }
    }
    finding_noisy(findings, "isolation",
                  "any task can take the benchmark's CPU, or push it to one with cold caches",
                  QUIET, "no CPU is reserved");
}

static void check_interrupts(struct findings *findings, const cpu_set_t *cpus)
{
    host_paths paths = host_glob(KNOB_INTERRUPTS);
    task_list processes = tasks_list_processes();
    size_t known = 0, reaching = 0;
    bool is_balanced = false;

    for (size_t i = 0; i < paths.count; i++) {
        char *text = host_read("%s", paths.items[i]);
        cpu_set_t targets;

        if (text && cpus_parse_mask(text, &targets)) {
            known++;
            reaching += cpus_overlap(&targets, cpus);
        }
        free(text);
    }
    for (size_t i = 0; i < processes.count; i++)
        is_balanced |= task_balances_interrupts(&processes.items[i]);
    if (!known)
        finding_unknown(findings, "interrupts", "/proc/irq is hidden");
    else if (reaching || is_balanced)
        finding_noisy(findings, "interrupts",
                      "each one stops the benchmark for microseconds, and evicts its data", QUIET,
                      "%zu of %zu can reach the CPUs in use%s", reaching, known,
                      is_balanced ? ", and irqbalance keeps moving them" : "");
    else
        finding_quiet(findings, "interrupts", "all go to other CPUs");
    host_paths_free(&paths);
    free(processes.items);
}

/* In CPUs; 0 for none. `group` is a path from the root of the tree. */
static double quota_of(const char *group, bool is_version_1)
{
    char *text = is_version_1 ? NULL : host_read(CGROUP_V2 "%s/cpu.max", group), *rest = text;
    double quota = text ? strtod(text, &rest) : 0, period = text ? strtod(rest, NULL) : 0;

    if (is_version_1) {
        quota = (double)host_read_number(-1, CGROUP_V2 "/cpu%s/cpu.cfs_quota_us", group);
        period = (double)host_read_number(-1, CGROUP_V2 "/cpu%s/cpu.cfs_period_us", group);
    }
    free(text);
    return quota > 0 && period > 0 ? quota / period : 0;
}

static double tighter(double one, double other)
{
    return one && other ? MIN(one, other) : one + other;
}

/* Every level limits, up to the root: inside a container, that is the container's own group. */
static double cpu_quota(void)
{
    char *lines = host_read("/proc/self/cgroup"), *rest = lines;
    double quota = tighter(quota_of("", false), quota_of("", true));

    for (char *group; (group = strsep(&rest, "\n"));) {
        strsep(&group, ":");

        const char *controllers = strsep(&group, ":");

        if (!group || fnmatch("?(?(*,)cpu?(,*))", controllers, FNM_EXTMATCH) != 0)
            continue;
        for (char *last; (last = strrchr(group, '/')); *last = '\0')
            quota = tighter(quota, quota_of(group, *controllers));
    }
    free(lines);
    return quota;
}

static void check_throttling(struct findings *findings, const cpu_set_t *cpus)
{
    static const char *const parts[] = {"core", "package"};
    double quota = cpu_quota();
    long long most = -1;

    CPUS_FOR_EACH(cpu, cpus) {
        for (size_t i = 0; i < COUNT_OF(parts); i++) {
            long long count = host_read_number(
                -1, HOST_CPUS "/cpu%d/thermal_throttle/%s_throttle_count", cpu, parts[i]);

            most = MAX(most, count);
        }
    }
    if (quota > 0)
        finding_noisy(findings, "throttling",
                      "once the quota is spent, all threads are paused until the next period",
                      "run the container without --cpus; --cpuset-cpus limits it without pauses",
                      "a cgroup quota of %.2g CPUs", quota);
    else if (most > 0)
        finding_noisy(findings, "throttling", "a hot CPU slows down, so long runs drift",
                      "cool it better, or turn turbo off: " QUIET,
                      "a CPU has overheated %lld times since boot", most);
    else if (most == 0)
        finding_quiet(findings, "throttling", "none since boot");
    else
        finding_unknown(findings, "throttling",
                        "no CPU quota; the CPU does not report overheating");
}

void check_cpu_settings(struct findings *findings)
{
    cpu_set_t cpus = usable_cpus();

    check_governor(findings, &cpus);
    check_turbo(findings, &cpus);
    check_smt(findings, &cpus);
    check_isolation(findings);
    check_interrupts(findings, &cpus);
    check_throttling(findings, &cpus);
}
