#include "native/corrections.h"

#include <string.h>

#include "base/macros.h"

#define X87 "one for the first use of the FPU, and for each x87 or SSE exception"
#define UNLISTED                                                                                   \
    X87 "; Intel does not list the interrupt event for this CPU, so distrust a long run that "     \
        "shows none"
#define AMD_X87 X87 "; one for fninit, fnsave or fnclex with an exception flag set"

static const struct {
    const char *models; /* of family 6, a byte each */
    struct cpu_corrections corrections;
} intel_cpus[] = {
    {"\x0f\x16\x17\x1d", {"Intel Core 2", 0x00c8, X87}},
    {"\x1a\x1e\x1f\x2e\x25\x2c\x2f",
     {"Intel Nehalem or Westmere", 0x011d, X87 "; the interrupt event is unreliable with SMT on"}},
    {"\x2a\x2d\x3a\x3e\x3c\x3f\x45\x46\x3d\x47\x4f\x56",
     {"Intel Sandy Bridge to Broadwell", 0x01cb, X87}},
    {"\x4e\x5e\x55\x8e\x9e\xa5\xa6", {"Intel Skylake to Comet Lake", 0x01cb, X87}},
    {"\x6a\x6c\x7d\x7e\x8c\x8d\xa7\x97\x9a\xb7\xba\xbf\xaa\xac\xbd\xc5\xc6\xb5\xcc\xd5",
     {"Intel Ice Lake to Panther Lake", 0x01cb, UNLISTED}},
    {"\x8f\xcf\xad\xae", {"Intel Sapphire to Granite Rapids", 0x01cb, X87}},
    {"\x5c\x5f\x7a\x86\x96\x9c", {"Intel Goldmont to Tremont", 0x01cb, X87}},
};

static const struct cpu_corrections nova_lake = {"Intel Nova Lake", 0x01cb, UNLISTED};
static const struct cpu_corrections amd_before_zen = {"AMD K8 to Jaguar", 0x00cf, AMD_X87};
static const struct cpu_corrections amd_zen = {
    "AMD Zen", 0x002c,
    AMD_X87 "; a varying number around locked instructions, unless SpecLockMap is off (bit 54 of "
            "MSR 0xc0011020)"};

const struct cpu_corrections *corrections_for(const struct cpu_identity *cpu)
{
    if (cpu->is_amd && cpu->family >= 0x0f && cpu->family <= 0x1a)
        return cpu->family >= 0x17 ? &amd_zen : &amd_before_zen;
    if (cpu->is_intel && cpu->family == 18 && (cpu->model == 1 || cpu->model == 3))
        return &nova_lake;
    if (!cpu->is_intel || cpu->family != 6 || cpu->model <= 0 || cpu->model > 0xff)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(intel_cpus); i++)
        if (strchr(intel_cpus[i].models, cpu->model))
            return &intel_cpus[i].corrections;
    return NULL;
}
