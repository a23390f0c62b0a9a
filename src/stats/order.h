/* The order in which several commands take their turns, so that drift favours none of them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Fills `order` with the numbers below `count`. In each block of `count` rounds, every command
 * takes every place once; if `count` is even, it also follows every other command once. */
void stats_balanced_order(uint64_t seed, uint64_t round, size_t count, size_t *order);
