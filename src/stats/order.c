#include "stats/order.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/random.h"

static size_t *shuffled_indices(struct random *random, size_t count)
{
    size_t *indices = xcalloc(count, sizeof *indices);

    for (size_t i = 0; i < count; i++) {
        size_t other = random_below(random, i + 1);

        indices[i] = indices[other];
        indices[other] = i;
    }
    return indices;
}

/* A block is a Williams square, whose first row is 0, 1, n-1, 2, n-2..., with its labels and its
 * rows shuffled. */
void stats_balanced_order(uint64_t seed, uint64_t round, size_t count, size_t *order)
{
    struct random random = random_from_seed(seed, round / count);
    size_t *labels = shuffled_indices(&random, count), *rows = shuffled_indices(&random, count);

    for (size_t place = 0; place < count; place++) {
        size_t first_row = place % 2 ? (place + 1) / 2 : count - place / 2;

        order[place] = labels[(first_row + rows[round % count]) % count];
    }
    free(labels);
    free(rows);
}
