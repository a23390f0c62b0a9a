// flags: -mrdrnd -mxsave
/* The instructions that tell a program about its machine. The harness's equal counts show that
 * their answers repeat, since this program's work depends on them. */
#include "guest.h"

#include <cpuid.h>
#include <sched.h>
#include <x86intrin.h>

static void work_by(uint64_t answer)
{
    for (volatile uint64_t round = 0; round < answer % 1009; round++)
        continue;
}

/* With every bit of the mask set, `xsave` stays within the size that CPUID gives. */
static void check_saved_size(void)
{
    static _Alignas(64) uint8_t area[16384];
    unsigned eax = 0, size = 0, ecx = 0, edx = 0;

    __cpuid_count(0xd, 0, eax, size, ecx, edx);
    EXPECT(size >= 832 && size < sizeof area);
    memset(area + size, 0x5a, sizeof area - size);
    _xsave(area, ~0ULL);
    for (size_t i = size; i < sizeof area; i++)
        EXPECT(area[i] == 0x5a);
    EXPECT((_xgetbv(0) & ~((uint64_t)edx << 32 | eax)) == 0);
    EXPECT(!under_steady() || _xgetbv(0) == 7);
}

int main(void)
{
    unsigned core = 0, eax = 0, ebx = 0, ecx = 0, edx = 0;
    uint64_t before = __rdtsc(), after = __rdtscp(&core);
    unsigned long long noise = 0;

    EXPECT(after >= before);
    EXPECT(!under_steady() || (after > before && (int)(core & 0xfff) == sched_getcpu()));
    work_by(after);

    __cpuid(1, eax, ebx, ecx, edx);
    work_by(ebx >> 24); /* natively, which core this is */
    while (ecx & bit_RDRND && !_rdrand64_step(&noise))
        continue;
    work_by(noise);
    check_saved_size();
    return 0;
}
