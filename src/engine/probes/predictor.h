/* A branch predictor with cachegrind's rules, so that the two can be compared. Returns and direct
 * jumps and calls are always predicted. Zeroed memory is a predictor that has seen nothing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    PREDICTOR_HISTORY_BITS = 7,
    PREDICTOR_ADDRESS_BITS = 7,
    PREDICTOR_TARGETS = 512,
};

struct predictor {
    uint32_t history; /* the newest outcome is the lowest bit */
    uint8_t confidence[1 << (PREDICTOR_HISTORY_BITS + PREDICTOR_ADDRESS_BITS)]; /* 0 to 3 */
    uint64_t targets[PREDICTOR_TARGETS];
};

static inline bool predictor_misses_direction(struct predictor *predictor, uint64_t address,
                                              bool taken)
{
    static const uint8_t next[2][4] = {{0, 0, 1, 2}, {1, 2, 3, 3}};
    uint8_t *confidence = &predictor->confidence[predictor->history << PREDICTOR_ADDRESS_BITS |
                                                 address % (1 << PREDICTOR_ADDRESS_BITS)];
    bool missed = (*confidence >= 2) != taken;

    *confidence = next[taken][*confidence];
    predictor->history = (predictor->history << 1 | taken) % (1 << PREDICTOR_HISTORY_BITS);
    return missed;
}

static inline bool predictor_misses_target(struct predictor *predictor, uint64_t address,
                                           uint64_t target)
{
    uint64_t *expected = &predictor->targets[address % PREDICTOR_TARGETS];
    bool missed = *expected != target;

    *expected = target;
    return missed;
}
