#include "engine/x86/state/estimates.h"

#include <immintrin.h>

#include "engine/machine/settings.h"
#include "engine/memory/shared.h"

#define SIGN 0x80000000U
#define INFINITE 0x7f800000U
#define QUIET 0x400000U

enum {
    FRACTION_BITS = 23,
    FRACTION_MASK = (1 << FRACTION_BITS) - 1,
    BIAS = 127,
    ONE = 1 << 12, /* as an estimate's significand */
};

static int exponent_of(uint32_t input)
{
    return (int)((input & ~SIGN) >> FRACTION_BITS);
}

static uint32_t assemble(int exponent, uint32_t significand)
{
    return exponent > 0 ? (uint32_t)exponent << FRACTION_BITS | (significand - ONE) << 11 : 0;
}

uint32_t estimate_reciprocal(uint32_t input)
{
    uint32_t middle = 4097 + 2 * ((input & FRACTION_MASK) >> 12);

    if ((input & ~SIGN) > INFINITE)
        return input | QUIET;
    if (exponent_of(input) == 0)
        return (input & SIGN) | INFINITE;
    return (input & SIGN) |
           assemble(2 * BIAS - 1 - exponent_of(input), ((1U << 25) + middle / 2) / middle);
}

uint32_t estimate_reciprocal_root(uint32_t input)
{
    int exponent = exponent_of(input);
    uint64_t middle = (2049ULL + 2 * ((input & FRACTION_MASK) >> 13)) << !(exponent & 1);
    uint32_t root = ONE;

    if ((input & ~SIGN) > INFINITE)
        return input | QUIET;
    if (exponent == 0)
        return (input & SIGN) | INFINITE;
    if (input >= INFINITE)
        return input & SIGN ? SIGN | INFINITE | QUIET : 0;
    for (uint32_t bit = ONE / 2; bit; bit /= 2) {
        uint64_t twice = 2 * (root + bit) - 1;

        root += twice * twice * middle <= 1ULL << 39 ? bit : 0;
    }
    return assemble(BIAS - 1 + (BIAS + 1) / 2 - (exponent + 1) / 2, root);
}

static bool host_agrees(void)
{
    for (uint32_t input = BIAS << FRACTION_BITS; input < (BIAS + 2) << FRACTION_BITS;
         input += 4093) {
        __m128 value = _mm_castsi128_ps(_mm_cvtsi32_si128((int)input));

        if ((uint32_t)_mm_cvtsi128_si32(_mm_castps_si128(_mm_rcp_ss(value))) !=
                estimate_reciprocal(input) ||
            (uint32_t)_mm_cvtsi128_si32(_mm_castps_si128(_mm_rsqrt_ss(value))) !=
                estimate_reciprocal_root(input))
            return false;
    }
    return true;
}

bool estimates_are_native(void)
{
    static RUN_SHARED bool is_known, agrees;

    if (!is_known)
        agrees = !(settings->debug & DEBUG_OTHER_VENDOR) && host_agrees();
    is_known = true;
    return agrees;
}
