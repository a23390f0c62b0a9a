/* Translated code calls this with the guest's vector registers and FS in place, so it is compiled
 * to use neither. */
#include "engine/x86/state/estimates.h"

#define SIGN 0x80000000U
#define INFINITE 0x7f800000U
#define QUIET 0x400000U

enum {
    FRACTION_BITS = 23,
    FRACTION_MASK = (1 << FRACTION_BITS) - 1,
    BIAS = 127,
    ROOT_INTERVALS = 1024,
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

/* `interval` is the exponent's lowest bit, and the fraction's first ten. */
static uint32_t root_significand(uint32_t interval)
{
    static uint16_t known[2 * ROOT_INTERVALS];
    uint64_t middle = (2049ULL + 2ULL * (interval % ROOT_INTERVALS)) << (interval < ROOT_INTERVALS);
    uint32_t root = ONE;

    if (known[interval])
        return known[interval];
    for (uint32_t bit = ONE / 2; bit; bit /= 2) {
        uint64_t twice = 2 * (root + bit) - 1;

        root += twice * twice * middle <= 1ULL << 39 ? bit : 0;
    }
    return known[interval] = root;
}

uint32_t estimate_reciprocal_root(uint32_t input)
{
    int exponent = exponent_of(input);

    if ((input & ~SIGN) > INFINITE)
        return input | QUIET;
    if (exponent == 0)
        return (input & SIGN) | INFINITE;
    if (input >= INFINITE)
        return input & SIGN ? SIGN | INFINITE | QUIET : 0;
    return assemble(BIAS - 1 + (BIAS + 1) / 2 - (exponent + 1) / 2,
                    root_significand((input >> 13) % (2 * ROOT_INTERVALS)));
}

void estimates_serve(void)
{
    struct estimate_request *request = ESTIMATE_REQUEST;

    for (uint32_t *lane = request->lanes; lane < request->lanes + request->lane_count; lane++)
        *lane = request->is_of_root ? estimate_reciprocal_root(*lane) : estimate_reciprocal(*lane);
}
