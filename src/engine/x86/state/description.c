/* Implements cpu/description.h from the virtual CPU's own answers to `cpuid`. */
#include "engine/cpu/description.h"

#include <asm/hwcap2.h>
#include <string.h>

#include "engine/machine/model.h"
#include "engine/machine/settings.h"
#include "engine/x86/state/cpuid.h"
#include "engine/x86/state/registers.h"

#define LEAF_EXTENDED 0x80000000U
#define LEAF_AMD_CACHES 0x8000001dU

enum {
    LEAF_INTEL_CACHES = 4,
    SIGNAL_FRAME_BYTES = 1024,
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

struct cpu_cache cpu_describe_cache(int index)
{
    bool is_intel = ask(LEAF_INTEL_CACHES, 0).eax != 0;
    struct cpuid_answer answer = ask(is_intel ? LEAF_INTEL_CACHES : LEAF_AMD_CACHES, index);

    return (struct cpu_cache){
        .type = answer.eax & 3,
        .level = answer.eax >> 5 & 7,
        .ways = (answer.ebx >> 22) + 1,
        .partitions = (answer.ebx >> 12 & 0x3ff) + 1,
        .line_bytes = (answer.ebx & 0xfff) + 1,
        .sets = answer.ecx + 1,
    };
}

unsigned cpu_cache_kib(struct cpu_cache cache)
{
    return (uint64_t)cache.ways * cache.partitions * cache.line_bytes * cache.sets / KIB;
}

struct cpu_cache cpu_last_cache(void)
{
    int index = 0;

    while (index + 1 < CPU_CACHE_LIMIT && cpu_describe_cache(index + 1).type)
        index++;
    return cpu_describe_cache(index);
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
            cpu_cache_kib(cpu_last_cache()));
}

void cpu_print_info(FILE *out)
{
    uint32_t widths = ask(LEAF_EXTENDED + 8, 0).eax;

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

struct cpu_capabilities cpu_capabilities(void)
{
    return (struct cpu_capabilities){
        .platform = "x86_64",
        .hwcap = ask(1, 0).edx,
        .hwcap2 = settings->cpu == CPU_X86_64_V2 ? 0 : HWCAP2_FSGSBASE,
        .signal_stack_bytes = SIGNAL_FRAME_BYTES + cpu_state_bytes(),
    };
}
