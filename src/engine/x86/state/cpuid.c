/* The fixed models are Intel processors with one thread a core and one set of caches. Besides their
 * level's features they have AES and PCLMUL, as the processors of that level do, and what is
 * emulated anyway. The host model keeps the host's name and features, but not its caches or cores.
 */
#include "engine/x86/state/cpuid.h"

#include <cpuid.h>
#include <string.h>

#include "base/macros.h"
#include "engine/x86/state/machine.h"
#include "engine/x86/state/xstate.h"

enum {
    LAST_LEAF = 0xd,
    LINE_BYTES = 64
};

#define EXTENDED 0x80000000U
#define LAST_EXTENDED_LEAF (EXTENDED + 8)
#define BIT(number) (1U << (number))

enum word {
    BASIC_ECX,
    BASIC_EDX,
    SEVEN_EBX,
    SEVEN_ECX,
    SEVEN_EDX,
    EXTENDED_ECX,
    EXTENDED_EDX,
    WORDS
};

static const struct feature {
    const char *name;
    enum word word;
    uint8_t bit;
    enum cpu_model since;
} FEATURES[] = {
    {"sse3", BASIC_ECX, 0, CPU_X86_64_V2},      {"pclmulqdq", BASIC_ECX, 1, CPU_X86_64_V2},
    {"ssse3", BASIC_ECX, 9, CPU_X86_64_V2},     {"cx16", BASIC_ECX, 13, CPU_X86_64_V2},
    {"sse4.1", BASIC_ECX, 19, CPU_X86_64_V2},   {"sse4.2", BASIC_ECX, 20, CPU_X86_64_V2},
    {"popcnt", BASIC_ECX, 23, CPU_X86_64_V2},   {"aes", BASIC_ECX, 25, CPU_X86_64_V2},
    {"lahf", EXTENDED_ECX, 0, CPU_X86_64_V2},   {"fma", BASIC_ECX, 12, CPU_X86_64_V3},
    {"movbe", BASIC_ECX, 22, CPU_X86_64_V3},    {"xsave", BASIC_ECX, 26, CPU_X86_64_V3},
    {"osxsave", BASIC_ECX, 27, CPU_X86_64_V3},  {"avx", BASIC_ECX, 28, CPU_X86_64_V3},
    {"f16c", BASIC_ECX, 29, CPU_X86_64_V3},     {"bmi1", SEVEN_EBX, 3, CPU_X86_64_V3},
    {"avx2", SEVEN_EBX, 5, CPU_X86_64_V3},      {"bmi2", SEVEN_EBX, 8, CPU_X86_64_V3},
    {"lzcnt", EXTENDED_ECX, 5, CPU_X86_64_V3},  {"avx512f", SEVEN_EBX, 16, CPU_X86_64_V4},
    {"avx512dq", SEVEN_EBX, 17, CPU_X86_64_V4}, {"avx512cd", SEVEN_EBX, 28, CPU_X86_64_V4},
    {"avx512bw", SEVEN_EBX, 30, CPU_X86_64_V4}, {"avx512vl", SEVEN_EBX, 31, CPU_X86_64_V4},
};

/* FPU, TSC, CX8, APIC, CMOV, CLFLUSH, MMX, FXSR, SSE, SSE2, HTT and the like; SYSCALL, NX, RDTSCP
 * and long mode. */
static const uint32_t ALWAYS[WORDS] = {
    [BASIC_EDX] = 0x178bfbff,
    [EXTENDED_EDX] = BIT(11) | BIT(20) | BIT(27) | BIT(29),
};

/* RDRAND; FSGSBASE, and fast `rep movsb`, which is only a hint. */
static const uint32_t SINCE_V3[WORDS] = {[BASIC_ECX] = BIT(30), [SEVEN_EBX] = BIT(0) | BIT(9)};

/* The host's plain computing features: none that has state of its own, or timing in its result. */
static const uint32_t FROM_HOST[WORDS] = {
    [BASIC_ECX] = 0x7ed83203,
    [SEVEN_EBX] = 0xf1af0329,
    [SEVEN_ECX] = 0x1a405f42,
    [SEVEN_EDX] = BIT(4) | BIT(8) | BIT(14) | BIT(23),
    [EXTENDED_ECX] = BIT(0) | BIT(5) | BIT(6) | BIT(7) | BIT(8) | BIT(11) | BIT(16) | BIT(21),
};

static const struct {
    uint32_t signature;
    char brand[48];
} MODELS[] = {
    [CPU_X86_64_V2] = {0x000206c2, "steady x86-64-v2 CPU @ 2.00GHz"}, /* as Westmere */
    [CPU_X86_64_V3] = {0x000306f2, "steady x86-64-v3 CPU @ 2.00GHz"}, /* as Haswell */
    [CPU_X86_64_V4] = {0x00050654, "steady x86-64-v4 CPU @ 2.00GHz"}, /* as Skylake */
};

enum cache_type {
    DATA = 1,
    CODE,
    UNIFIED
};

static const struct cache_leaf {
    enum cache_type type;
    uint32_t level, kib, ways;
} CACHES[] = {{DATA, 1, 32, 8}, {CODE, 1, 32, 8}, {UNIFIED, 2, 256, 8}, {UNIFIED, 3, 8192, 16}};

static uint32_t features[WORDS];

uint32_t cpuid_host_signature;

struct cpuid_answer cpuid_ask_host(uint32_t leaf, uint32_t subleaf)
{
    struct cpuid_answer answer;

    __cpuid_count(leaf, subleaf, answer.eax, answer.ebx, answer.ecx, answer.edx);
    return answer;
}

const char *cpuid_init(void)
{
    struct cpuid_answer basic = cpuid_ask_host(1, 0), seven = cpuid_ask_host(7, 0);
    struct cpuid_answer extended = cpuid_ask_host(EXTENDED + 1, 0);
    const uint32_t host[WORDS] = {basic.ecx, basic.edx,    seven.ebx,   seven.ecx,
                                  seven.edx, extended.ecx, extended.edx};

    cpuid_host_signature = basic.eax;
    for (int word = 0; word < WORDS; word++) {
        features[word] = ALWAYS[word] | (machine.model >= CPU_X86_64_V3 ? SINCE_V3[word] : 0);
        if (machine.model == CPU_HOST)
            features[word] |= host[word] & FROM_HOST[word];
    }
    for (size_t i = 0; i < COUNT_OF(FEATURES) && machine.model != CPU_HOST; i++) {
        const struct feature *feature = &FEATURES[i];

        if (feature->since > machine.model)
            continue;
        if (!(host[feature->word] & BIT(feature->bit)))
            return feature->name;
        features[feature->word] |= BIT(feature->bit);
    }
    return NULL;
}

/* The bits of an APIC id that number the cores. */
static uint32_t core_bits(void)
{
    return machine.cores > 1 ? 32 - __builtin_clz(machine.cores - 1) : 0;
}

static struct cpuid_answer identity(uint32_t core)
{
    uint32_t signature =
        machine.model == CPU_HOST ? cpuid_host_signature : MODELS[machine.model].signature;

    return (struct cpuid_answer){
        signature, core << 24 | MIN(BIT(core_bits()), 255) << 16 | LINE_BYTES / 8 << 8,
        features[BASIC_ECX], features[BASIC_EDX]};
}

static struct cpuid_answer cache(uint32_t index)
{
    if (index >= COUNT_OF(CACHES))
        return (struct cpuid_answer){0};

    const struct cache_leaf *cache = &CACHES[index];
    uint32_t ids = BIT(core_bits()), sharing = cache->level == 3 ? ids : 1;
    return (struct cpuid_answer){
        .eax = (MIN(ids, 64) - 1) << 26 | (sharing - 1) << 14 | BIT(8) | cache->level << 5 |
               cache->type,
        .ebx = (cache->ways - 1) << 22 | (LINE_BYTES - 1),
        .ecx = cache->kib * 1024 / cache->ways / LINE_BYTES - 1,
    };
}

static struct cpuid_answer topology(uint32_t level, uint32_t core)
{
    if (level == 0)
        return (struct cpuid_answer){0, 1, 1 << 8, core};
    if (level == 1)
        return (struct cpuid_answer){core_bits(), machine.cores, 2 << 8 | 1, core};
    return (struct cpuid_answer){0, 0, level & 0xff, core};
}

static struct cpuid_answer saved_state(uint32_t component)
{
    uint32_t components = cpu_state_components(), bytes = cpu_state_bytes();

    if (machine.model == CPU_X86_64_V2)
        return (struct cpuid_answer){0};
    if (component == 0)
        return (struct cpuid_answer){components, bytes, bytes, 0};
    if (component < XSTATE_FIRST_EXTENDED || component >= XSTATE_COUNT ||
        !(components & BIT(component)))
        return (struct cpuid_answer){0};
    return (struct cpuid_answer){XSTATE_LAYOUT[component].size, XSTATE_LAYOUT[component].offset, 0,
                                 0};
}

static struct cpuid_answer vendor(uint32_t last_leaf)
{
    struct cpuid_answer answer = {0, signature_INTEL_ebx, signature_INTEL_ecx, signature_INTEL_edx};

    if (machine.model == CPU_HOST)
        answer = cpuid_ask_host(0, 0);
    answer.eax = last_leaf;
    return answer;
}

static struct cpuid_answer brand(uint32_t part)
{
    struct cpuid_answer answer;

    if (machine.model == CPU_HOST)
        return cpuid_ask_host(EXTENDED + 2 + part, 0);
    memcpy(&answer, MODELS[machine.model].brand + part * sizeof answer, sizeof answer);
    return answer;
}

/* The same caches, as AMD describes them. */
static uint32_t first_level_cache(const struct cache_leaf *cache)
{
    return cache->kib << 24 | cache->ways << 16 | 1 << 8 | LINE_BYTES;
}

static struct cpuid_answer outer_caches(void)
{
    enum {
        EIGHT_WAYS = 6,
        SIXTEEN_WAYS = 8
    };

    return (struct cpuid_answer){
        .ecx = CACHES[2].kib << 16 | EIGHT_WAYS << 12 | LINE_BYTES,
        .edx = CACHES[3].kib / 512 << 18 | SIXTEEN_WAYS << 12 | LINE_BYTES,
    };
}

struct cpuid_answer cpuid_ask(uint32_t leaf, uint32_t subleaf, uint32_t core)
{
    switch (leaf) {
    case 0:
        return vendor(LAST_LEAF);
    case 1:
        return identity(core);
    case 2: /* "see leaf 4" */
        return (struct cpuid_answer){.eax = 0xff01};
    case 4:
        return cache(subleaf);
    case 7:
        return subleaf ? (struct cpuid_answer){0}
                       : (struct cpuid_answer){0, features[SEVEN_EBX], features[SEVEN_ECX],
                                               features[SEVEN_EDX]};
    case 0xb:
        return topology(subleaf, core);
    case 0xd:
        return saved_state(subleaf);
    case EXTENDED:
        return (struct cpuid_answer){.eax = LAST_EXTENDED_LEAF};
    case EXTENDED + 1:
        return (struct cpuid_answer){0, 0, features[EXTENDED_ECX], features[EXTENDED_EDX]};
    case EXTENDED + 2:
    case EXTENDED + 3:
    case EXTENDED + 4:
        return brand(leaf - EXTENDED - 2);
    case EXTENDED + 5:
        return (struct cpuid_answer){0, 0, first_level_cache(&CACHES[0]),
                                     first_level_cache(&CACHES[1])};
    case EXTENDED + 6:
        return outer_caches();
    case EXTENDED + 7: /* an invariant time-stamp counter */
        return (struct cpuid_answer){.edx = BIT(8)};
    case EXTENDED + 8: /* address widths */
        return (struct cpuid_answer){48 << 8 | 46, 0, core_bits() << 12 | (machine.cores - 1), 0};
    default:
        return (struct cpuid_answer){0};
    }
}
