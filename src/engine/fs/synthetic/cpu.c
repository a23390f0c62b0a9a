/* /proc/cpuinfo and /sys/devices/system/cpu, from the virtual CPU's own answers. The machine has
 * one package, one thread a core, and a last-level cache that all cores share. */
#include <string.h>

#include "engine/fs/synthetic/tables.h"
#include "engine/machine/model.h"
#include "engine/machine/outcome.h"
#include "engine/x86/state/cpuid.h"

#define LEAF_EXTENDED 0x80000000U
#define LEAF_AMD_CACHES 0x8000001dU

enum {
    LEAF_INTEL_CACHES = 4,
    CACHE_LIMIT = 8,
    CORE_WORDS = ENGINE_MAX_CORES / 64,
};

enum cpuid_register {
    EAX,
    EBX,
    ECX,
    EDX
};

/* Linux's names for the feature bits of one register, from bit 0 up; "-" is a bit with none. */
static const struct feature_word {
    uint32_t leaf, subleaf;
    enum cpuid_register which;
    const char *names;
} feature_words[] = {
    {1, 0, EDX,
     "fpu vme de pse tsc msr pae mce cx8 apic - sep mtrr pge mca cmov pat pse36 pn clflush - dts "
     "acpi mmx fxsr sse sse2 ss ht tm ia64 pbe"},
    {LEAF_EXTENDED + 1, 0, EDX,
     "- - - - - - - - - - - syscall - - - - - - - mp nx - mmxext - - fxsr_opt pdpe1gb rdtscp - lm"},
    {1, 0, ECX,
     "pni pclmulqdq dtes64 monitor ds_cpl vmx smx est tm2 ssse3 cid sdbg fma cx16 xtpr pdcm - pcid "
     "dca sse4_1 sse4_2 x2apic movbe popcnt tsc_deadline_timer aes xsave - avx f16c rdrand "
     "hypervisor"},
    {LEAF_EXTENDED + 1, 0, ECX,
     "lahf_lm cmp_legacy svm extapic cr8_legacy abm sse4a misalignsse 3dnowprefetch"},
    {7, 0, EBX,
     "fsgsbase tsc_adjust sgx bmi1 hle avx2 - smep bmi2 erms invpcid rtm cqm - mpx rdt_a avx512f "
     "avx512dq rdseed adx smap avx512ifma - clflushopt clwb intel_pt avx512pf avx512er avx512cd "
     "sha_ni avx512bw avx512vl"},
    {13, 1, EAX, "xsaveopt xsavec xgetbv1 xsaves"},
    {7, 0, ECX,
     "- avx512vbmi umip pku ospke waitpkg avx512_vbmi2 - gfni vaes vpclmulqdq avx512_vnni "
     "avx512_bitalg - avx512_vpopcntdq - - - - - - - rdpid"},
    {7, 0, EDX, "- - - - fsrm"},
    {LEAF_EXTENDED + 7, 0, EDX, "- - - - - - - - constant_tsc"},
    {LEAF_EXTENDED + 7, 0, EDX, "- - - - - - - - nonstop_tsc"},
};

/* Zeros for a leaf beyond the last. */
static struct cpuid_answer ask(uint32_t leaf, uint32_t subleaf)
{
    if (leaf > cpuid_ask(leaf & LEAF_EXTENDED, 0, 0).eax)
        return (struct cpuid_answer){0};
    return cpuid_ask(leaf, subleaf, 0);
}

static void print_features(FILE *out)
{
    for (size_t i = 0; i < COUNT_OF(feature_words); i++) {
        const struct feature_word *word = &feature_words[i];
        struct cpuid_answer answer = ask(word->leaf, word->subleaf);
        uint32_t bits = (uint32_t[]){answer.eax, answer.ebx, answer.ecx, answer.edx}[word->which];

        for (const char *name = word->names; *name; bits >>= 1) {
            int length = strcspn(name, " ");

            if (bits & 1 && *name != '-')
                fprintf(out, " %.*s", length, name);
            name += length + (name[length] == ' ');
        }
    }
}

struct cache {
    unsigned type; /* 0 past the last */
    unsigned level, ways, partitions, line_bytes, sets;
};

static struct cache describe_cache(int index)
{
    bool is_intel = ask(LEAF_INTEL_CACHES, 0).eax != 0;
    struct cpuid_answer answer = ask(is_intel ? LEAF_INTEL_CACHES : LEAF_AMD_CACHES, index);

    return (struct cache){
        .type = answer.eax & 3,
        .level = answer.eax >> 5 & 7,
        .ways = (answer.ebx >> 22) + 1,
        .partitions = (answer.ebx >> 12 & 0x3ff) + 1,
        .line_bytes = (answer.ebx & 0xfff) + 1,
        .sets = answer.ecx + 1,
    };
}

static unsigned cache_kib(struct cache cache)
{
    return (uint64_t)cache.ways * cache.partitions * cache.line_bytes * cache.sets / KIB;
}

static struct cache last_cache(void)
{
    int index = 0;

    while (index + 1 < CACHE_LIMIT && describe_cache(index + 1).type)
        index++;
    return describe_cache(index);
}

static void print_identity(FILE *out)
{
    struct cpuid_answer first = ask(0, 0);
    uint32_t vendor[4] = {first.ebx, first.edx, first.ecx, 0}, version = ask(1, 0).eax;
    struct cpuid_answer brand[4] = {
        ask(LEAF_EXTENDED + 2, 0), ask(LEAF_EXTENDED + 3, 0), ask(LEAF_EXTENDED + 4, 0), {0}};
    unsigned family = version >> 8 & 0xf, model = version >> 4 & 0xf;

    model |= family >= 6 ? version >> 12 & 0xf0 : 0;
    family += family == 0xf ? version >> 20 & 0xff : 0;
    fprintf(out,
            "vendor_id\t: %s\ncpu family\t: %u\nmodel\t\t: %u\nmodel name\t: %s\nstepping\t: %u\n"
            "microcode\t: 0x1\ncpu MHz\t\t: %d.000\ncache size\t: %u KB\n",
            (char *)vendor, family, model, (char *)brand, version & 0xf, MODEL_TICKS_PER_NS * 1000,
            cache_kib(last_cache()));
}

void print_cpuinfo(FILE *out, const struct subject *subject)
{
    uint32_t widths = ask(LEAF_EXTENDED + 8, 0).eax;

    (void)subject;
    for (unsigned core = 0; core < settings->cores; core++) {
        fprintf(out, "processor\t: %u\n", core);
        print_identity(out);
        fprintf(out,
                "physical id\t: 0\nsiblings\t: %u\ncore id\t\t: %u\ncpu cores\t: %u\n"
                "apicid\t\t: %u\ninitial apicid\t: %u\nfpu\t\t: yes\nfpu_exception\t: yes\n"
                "cpuid level\t: %u\nwp\t\t: yes\nflags\t\t:",
                settings->cores, core, settings->cores, core, core, ask(0, 0).eax);
        print_features(out);
        fprintf(out,
                "\nbugs\t\t:\nbogomips\t: %d.00\nclflush size\t: %d\ncache_alignment\t: %d\n"
                "address sizes\t: %u bits physical, %u bits virtual\npower management:\n\n",
                MODEL_TICKS_PER_NS * 2000, MODEL_CACHE_LINE_BYTES, MODEL_CACHE_LINE_BYTES,
                widths & 0xff, widths >> 8 & 0xff);
    }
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
    return describe_cache(subject->number).level == last_cache().level ? -1 : subject->core;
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

    fprintf(out, "%s\n", names[describe_cache(subject->number).type]);
}

static void print_cache_size(FILE *out, const struct subject *subject)
{
    fprintf(out, "%uK\n", cache_kib(describe_cache(subject->number)));
}

#define CACHE_PRINTER(member)                                                                      \
    static void print_cache_##member(FILE *out, const struct subject *subject)                     \
    {                                                                                              \
        fprintf(out, "%u\n", describe_cache(subject->number).member);                              \
    }

CACHE_PRINTER(level)
CACHE_PRINTER(ways)
CACHE_PRINTER(partitions)
CACHE_PRINTER(line_bytes)
CACHE_PRINTER(sets)

static bool select_cache(struct subject *subject, int number)
{
    subject->number = number;
    return number < CACHE_LIMIT && describe_cache(number).type;
}

static void each_cache(const struct subject *subject, void (*offer)(int, void *), void *context)
{
    (void)subject;
    synthetic_offer_below(CACHE_LIMIT, offer, context);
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

static const struct entry cache_entries[] = {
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

static const struct entry topology_entries[] = {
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

static const struct entry core_entries[] = {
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

const struct entry cpu_entries[] = {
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
