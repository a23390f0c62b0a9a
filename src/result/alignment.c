#include "result/alignment.h"

#include <stdbool.h>
#include <stdlib.h>

#include "base/macros.h"

/* Longer lists are halved, which may lose a few pairs at the seam. */
#define MOST_CELLS (16 * MIB)

enum step {
    TAKE_A,
    TAKE_B,
    TAKE_BOTH,
};

struct stretch {
    size_t first, count;
};

struct aligner {
    likeness_of *likeness;
    const void *context;
    pairings found;
};

/* For each two places, the first step of the best way from there to the ends. */
static uint8_t *choose_steps(const struct aligner *aligner, struct stretch a, struct stretch b)
{
    uint8_t *steps = xcalloc(a.count * b.count + 1, 1);
    unsigned *best = xcalloc(b.count + 1, sizeof *best);

    for (size_t i = a.count; i-- > 0;) {
        unsigned after_both = 0;

        for (size_t j = b.count; j-- > 0;) {
            unsigned likeness = aligner->likeness(a.first + i, b.first + j, aligner->context);
            unsigned after_a = best[j], after_b = best[j + 1];
            bool pairs = likeness && likeness + after_both >= MAX(after_a, after_b);

            steps[i * b.count + j] = pairs ? TAKE_BOTH : after_a >= after_b ? TAKE_A : TAKE_B;
            best[j] = pairs ? likeness + after_both : MAX(after_a, after_b);
            after_both = after_a;
        }
    }
    free(best);
    return steps;
}

static void align(struct aligner *aligner, struct stretch a, struct stretch b)
{
    if (a.count * b.count > MOST_CELLS) {
        align(aligner, (struct stretch){a.first, a.count / 2},
              (struct stretch){b.first, b.count / 2});
        align(aligner, (struct stretch){a.first + a.count / 2, a.count - a.count / 2},
              (struct stretch){b.first + b.count / 2, b.count - b.count / 2});
        return;
    }

    uint8_t *steps = choose_steps(aligner, a, b);

    for (size_t i = 0, j = 0; i < a.count || j < b.count;) {
        enum step step = i == a.count ? TAKE_B : j == b.count ? TAKE_A : steps[i * b.count + j];

        VECTOR_PUSH(&aligner->found, (struct pairing){{step == TAKE_B ? UNPAIRED : a.first + i,
                                                       step == TAKE_A ? UNPAIRED : b.first + j}});
        i += step != TAKE_B;
        j += step != TAKE_A;
    }
    free(steps);
}

pairings alignment_find(size_t a_count, size_t b_count, likeness_of *likeness, const void *context)
{
    struct aligner aligner = {likeness, context, {0}};

    align(&aligner, (struct stretch){0, a_count}, (struct stretch){0, b_count});
    return aligner.found;
}
