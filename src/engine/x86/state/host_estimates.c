/* Whether the host's estimates are those of estimates.c. */
#include "engine/x86/state/estimates.h"

#include <immintrin.h>

#include "engine/machine/settings.h"
#include "engine/memory/shared.h"

/* The bits of 1.0 and 4.0, between which every significand and both parities of exponent occur. */
#define FIRST_INPUT 0x3f800000U
#define END_INPUT 0x40800000U

static bool host_agrees(void)
{
    for (uint32_t input = FIRST_INPUT; input < END_INPUT; input += 4093) {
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
