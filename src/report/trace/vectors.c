#include "report/trace/vectors.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "base/random.h"
#include "base/search.h"

/* SimPoint refuses a line of 1 MiB. The margin is for counts that folding lengthens. */
#define LONGEST_LINE_BYTES (MIB - 128 * KIB)

static size_t digit_count(uint64_t number)
{
    return number < 10 ? 1 : 1 + digit_count(number / 10);
}

/* How many of the first blocks fit in a line. */
static size_t count_fitting(const struct block_count *blocks, size_t count)
{
    size_t fitting = 0;

    for (size_t bytes = 0; fitting < count; fitting++) {
        bytes += strlen(":: ") + digit_count(blocks[fitting].block) +
                 digit_count(blocks[fitting].instructions);
        if (bytes > LONGEST_LINE_BYTES)
            break;
    }
    return fitting;
}

static int order_by_size(const void *left, const void *right)
{
    const struct block_count *one = left, *other = right;

    if (one->instructions != other->instructions)
        return one->instructions > other->instructions ? -1 : 1;
    return order_by_first_word(left, right);
}

/* Spreads the smallest blocks over the others, where they are little more than noise: SimPoint
 * projects each vector on a few random directions anyway. Gives how many are left. */
static size_t fold(struct block_count *blocks, size_t count)
{
    qsort(blocks, count, sizeof *blocks, order_by_size);

    size_t kept = count_fitting(blocks, count);

    CHECK(kept, "a vector's line has no room for one block");
    for (size_t i = kept; i < count; i++)
        blocks[random_mix(blocks[i].block) % kept].instructions += blocks[i].instructions;
    qsort(blocks, kept, sizeof *blocks, order_by_first_word);
    return kept;
}

/* SimPoint weighs all vectors alike, so one of under half the length would count for too much. */
void vectors_write(FILE *stream, struct vector_totals *totals, const struct vector_message *vector,
                   size_t block_count)
{
    uint64_t instructions = 0;

    for (size_t i = 0; i < block_count; i++)
        instructions += vector->blocks[i].instructions;
    if (totals->instructions && instructions < vector->interval - instructions) {
        totals->left_out = instructions;
        return;
    }

    struct block_count *blocks = memcpy(xcalloc(block_count + 1, sizeof *blocks), vector->blocks,
                                        block_count * sizeof *blocks);

    if (count_fitting(blocks, block_count) < block_count) {
        block_count = fold(blocks, block_count);
        totals->folded_count++;
    }
    fputc('T', stream);
    for (size_t i = 0; i < block_count; i++)
        fprintf(stream, ":%" PRIu64 ":%" PRIu64 " ", blocks[i].block, blocks[i].instructions);
    fputc('\n', stream);
    totals->instructions += instructions;
    free(blocks);
}
