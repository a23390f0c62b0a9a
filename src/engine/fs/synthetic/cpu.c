/* /proc/cpuinfo and /sys/devices/system/cpu, from the virtual CPU's own answers. The machine has
 * one package, one thread a core, and a last-level cache that all cores share. */
#include <string.h>

#include "engine/cpu/description.h"
#include "engine/fs/synthetic/tables.h"
#include "engine/machine/settings.h"

enum {
    CORE_WORDS = ENGINE_MAX_CORES / 64
};

void print_cpuinfo(FILE *out, const struct subject *subject)
{
    (void)subject;
    cpu_print_info(out);
}

static bool has_core(const uint64_t *cores, unsigned core)
{
    return core < settings->cores && cores[core / 64] >> core % 64 & 1;
}

void cores_print_list(FILE *out, const uint64_t *cores)
{
    const char *separator = "";

    for (unsigned core = 0; core < settings->cores; core++) {
        unsigned first = core;

        if (!has_core(cores, core))
            continue;
        while (has_core(cores, core + 1))
            core++;
        fprintf(out, "%s%u", separator, first);
        if (core > first)
            fprintf(out, "-%u", core);
        separator = ",";
    }
}

void cores_print_mask(FILE *out, const uint64_t *cores)
{
    for (int digit = (settings->cores - 1) / 4; digit >= 0; digit--) {
        unsigned value = 0;

        for (unsigned bit = 0; bit < 4; bit++)
            value |= has_core(cores, digit * 4 + bit) << bit;
        fprintf(out, "%x%s", value, digit > 0 && digit % 8 == 0 ? "," : "");
    }
}

/* `core` is -1 for all. */
static void print_cores(FILE *out, int core, void (*print)(FILE *out, const uint64_t *cores))
{
    uint64_t cores[CORE_WORDS];

    memset(cores, core < 0 ? 0xff : 0, sizeof cores);
    if (core >= 0)
        cores[core / 64] = 1ULL << core % 64;
    print(out, cores);
    fputc('\n', out);
}

void print_core_list(FILE *out, const struct subject *subject)
{
    (void)subject;
    print_cores(out, -1, cores_print_list);
}

void print_core_mask(FILE *out, const struct subject *subject)
{
    (void)subject;
    print_cores(out, -1, cores_print_mask);
}

static void print_own_number(FILE *out, const struct subject *subject)
{
    fprintf(out, "%d\n", subject->core);
}

static void print_own_mask(FILE *out, const struct subject *subject)
{
    print_cores(out, subject->core, cores_print_mask);
}

/* The one core that has the cache, or -1 if all share it. */
static int cache_owner(const struct subject *subject)
{
    return cpu_describe_cache(subject->number).level == cpu_last_cache().level ? -1 : subject->core;
}

static void print_sharer_list(FILE *out, const struct subject *subject)
{
    print_cores(out, cache_owner(subject), cores_print_list);
}

static void print_sharer_mask(FILE *out, const struct subject *subject)
{
    print_cores(out, cache_owner(subject), cores_print_mask);
}

static void print_cache_id(FILE *out, const struct subject *subject)
{
    fprintf(out, "%d\n", MAX(cache_owner(subject), 0));
}

static void print_cache_type(FILE *out, const struct subject *subject)
{
    static const char *const names[] = {"", "Data", "Instruction", "Unified"};

    fprintf(out, "%s\n", names[cpu_describe_cache(subject->number).type]);
}

static void print_cache_size(FILE *out, const struct subject *subject)
{
    fprintf(out, "%uK\n", cpu_cache_kib(cpu_describe_cache(subject->number)));
}

#define CACHE_PRINTER(member)                                                                      \
    static void print_cache_##member(FILE *out, const struct subject *subject)                     \
    {                                                                                              \
        fprintf(out, "%u\n", cpu_describe_cache(subject->number).member);                          \
    }

CACHE_PRINTER(level)
CACHE_PRINTER(ways)
CACHE_PRINTER(partitions)
CACHE_PRINTER(line_bytes)
CACHE_PRINTER(sets)

static bool select_cache(struct subject *subject, int number)
{
    subject->number = number;
    return number < CPU_CACHE_LIMIT && cpu_describe_cache(number).type;
}

static void each_cache(const struct subject *subject, void (*offer)(int, void *), void *context)
{
    (void)subject;
    synthetic_offer_below(CPU_CACHE_LIMIT, offer, context);
}

static bool select_core(struct subject *subject, int number)
{
    subject->core = number;
    return (unsigned)number < settings->cores;
}

static void each_core(const struct subject *subject, void (*offer)(int, void *), void *context)
{
    (void)subject;
    synthetic_offer_below(settings->cores, offer, context);
}

static const struct numbering cache_numbering = {select_cache, each_cache};
const struct numbering core_numbering = {select_core, each_core};

static const struct synthetic_entry cache_entries[] = {
    PRINTED("coherency_line_size", print_cache_line_bytes),
    PRINTED("id", print_cache_id),
    PRINTED("level", print_cache_level),
    PRINTED("number_of_sets", print_cache_sets),
    PRINTED("physical_line_partition", print_cache_partitions),
    PRINTED("shared_cpu_list", print_sharer_list),
    PRINTED("shared_cpu_map", print_sharer_mask),
    PRINTED("size", print_cache_size),
    PRINTED("type", print_cache_type),
    PRINTED("ways_of_associativity", print_cache_ways),
    {0},
};

static const struct synthetic_entry topology_entries[] = {
    PRINTED("core_cpus", print_own_mask),
    PRINTED("core_cpus_list", print_own_number),
    PRINTED("core_id", print_own_number),
    PRINTED("core_siblings", print_core_mask),
    PRINTED("core_siblings_list", print_core_list),
    PRINTED("die_cpus", print_core_mask),
    PRINTED("die_cpus_list", print_core_list),
    FIXED("die_id", "0\n"),
    PRINTED("package_cpus", print_core_mask),
    PRINTED("package_cpus_list", print_core_list),
    FIXED("physical_package_id", "0\n"),
    PRINTED("thread_siblings", print_own_mask),
    PRINTED("thread_siblings_list", print_own_number),
    ABSENT("cluster_cpus"),
    ABSENT("cluster_cpus_list"),
    ABSENT("cluster_id"),
    {0},
};

static const struct synthetic_entry core_entries[] = {
    DIRECTORY("cache", NUMBERED("index", cache_numbering, cache_entries)),
    DIRECTORY("microcode", FIXED("version", "0x1\n")),
    LINK("node0", "../../node/node0"),
    FIXED("online", "1\n"),
    DIRECTORY_OF("topology", topology_entries),
    ABSENT("acpi_cppc"),
    ABSENT("cpu_capacity"),
    ABSENT("cpufreq"),
    ABSENT("cpuidle"),
    ABSENT("tsc_freq_khz"),
    {0},
};

static void print_last_possible_core(FILE *out, const struct subject *subject)
{
    (void)subject;
    fprintf(out, "%d\n", ENGINE_MAX_CORES - 1);
}

const struct synthetic_entry cpu_entries[] = {
    NUMBERED("cpu", core_numbering, core_entries),
    FIXED("isolated", "\n"),
    PRINTED("kernel_max", print_last_possible_core),
    FIXED("offline", "\n"),
    PRINTED("online", print_core_list),
    PRINTED("possible", print_core_list),
    PRINTED("present", print_core_list),
    DIRECTORY("smt", FIXED("active", "0\n"), FIXED("control", "notsupported\n")),
    ABSENT("cpufreq"),
    ABSENT("intel_pstate"),
    ABSENT("nohz_full"),
    ABSENT("vulnerabilities"),
    {0},
};
