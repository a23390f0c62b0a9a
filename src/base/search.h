/* Binary search in sorted arrays. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* In an array of structs that begin with a `uint64_t` and are sorted by it: the last whose first
 * member is at most `key`, or null. */
#define LAST_AT_OR_BELOW(items, count, key)                                                        \
    ((__typeof__(&*(items)))last_at_or_below(items, count, sizeof *(items), key))

static inline void *last_at_or_below(const void *items, size_t count, size_t item_bytes,
                                     uint64_t key)
{
    size_t low = 0, high = count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (*(const uint64_t *)((const char *)items + middle * item_bytes) <= key)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? (char *)items + (low - 1) * item_bytes : NULL;
}

/* In such an array of disjoint ranges, from `start` up to `end`: the index of the first that ends
 * above `address`, or `count`. */
#define FIRST_ENDING_ABOVE(items, count, address)                                                  \
    ({                                                                                             \
        __typeof__(&*(items)) below_ = LAST_AT_OR_BELOW(items, count, address);                    \
        below_ ? (size_t)(below_ - (items)) + (below_->end <= (address)) : 0;                      \
    })

/* Sorts such an array with `qsort`. */
static inline int order_by_first_word(const void *left, const void *right)
{
    uint64_t one = *(const uint64_t *)left, other = *(const uint64_t *)right;

    return (one > other) - (one < other);
}
