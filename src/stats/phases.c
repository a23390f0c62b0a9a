#include "stats/phases.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/random.h"
#include "base/search.h"

enum {
    MISSES = PHASE_DIRECTIONS,
    DIMENSIONS,
    ATTEMPTS = 5,
    MOST_ROUNDS = 30,
};

/* The code of an interval is a vector of length 1, and its misses are 1 at the run's mean. */
#define NEGLIGIBLE_SQUARED_DISTANCE 1e-4
/* Below this many misses an instruction, their differences matter to no processor. */
#define LEAST_MISS_RATE 1e-4
/* A group's code may be far from each of its members; its misses can mostly be matched. */
#define MISS_EMPHASIS 100

struct point {
    double at[DIMENSIONS];
};

struct clustering {
    const struct phase_interval *intervals;
    const struct point *points;
    size_t point_count, centre_count;
    struct point *centres;
    size_t *groups;    /* of each point */
    double *distances; /* squared, to its centre, times its instructions */
    double spread;     /* their sum */
};

void phases_begin_interval(struct phases *phases, uint64_t length, uint64_t misses)
{
    VECTOR_PUSH(&phases->intervals,
                (struct phase_interval){.start = phases->instructions, .misses = misses});
    phases->length = length;
    phases->misses += misses;
}

/* By square roots, so that a few hot loops do not hide all else. */
void phases_add_block(struct phases *phases, uint64_t block, uint64_t instructions)
{
    struct phase_interval *interval = &phases->intervals.items[phases->intervals.count - 1];
    uint64_t signs = random_mix(block);
    const float steps[] = {sqrtf((float)instructions), -sqrtf((float)instructions)};

    for (size_t i = 0; i < PHASE_DIRECTIONS; i++)
        interval->code[i] += steps[signs >> i & 1];
    interval->instructions += instructions;
    phases->instructions += instructions;
}

static void join_short_intervals(struct phases *phases)
{
    struct phase_interval *intervals = phases->intervals.items;
    size_t kept = 0;

    for (size_t i = 0; i < phases->intervals.count; i++) {
        if (intervals[i].start % phases->length == 0) {
            intervals[kept++] = intervals[i];
            continue;
        }
        intervals[kept - 1].instructions += intervals[i].instructions;
        intervals[kept - 1].misses += intervals[i].misses;
        for (size_t direction = 0; direction < PHASE_DIRECTIONS; direction++)
            intervals[kept - 1].code[direction] += intervals[i].code[direction];
    }
    phases->intervals.count = kept;
}

static struct point point_of(const struct phase_interval *interval, double mean_miss_rate)
{
    struct point point = {{0}};
    double squares = 0;

    for (size_t i = 0; i < PHASE_DIRECTIONS; i++)
        squares += (double)interval->code[i] * interval->code[i];
    for (size_t i = 0; squares > 0 && i < PHASE_DIRECTIONS; i++)
        point.at[i] = interval->code[i] / sqrt(squares);
    point.at[MISSES] = (double)interval->misses / (double)interval->instructions / mean_miss_rate;
    return point;
}

static double squared_distance(const struct point *one, const struct point *other)
{
    double sum = 0;

    for (size_t i = 0; i < DIMENSIONS; i++)
        sum += (one->at[i] - other->at[i]) * (one->at[i] - other->at[i]);
    return sum;
}

/* Moves the points that are nearer to this centre than to their own. */
static void attract(struct clustering *clustering, size_t centre)
{
    clustering->spread = 0;
    for (size_t i = 0; i < clustering->point_count; i++) {
        double distance = squared_distance(&clustering->points[i], &clustering->centres[centre]) *
                          (double)clustering->intervals[i].instructions;

        if (centre == 0 || distance < clustering->distances[i]) {
            clustering->distances[i] = distance;
            clustering->groups[i] = centre;
        }
        clustering->spread += clustering->distances[i];
    }
}

/* Each centre is drawn from the points, the likelier the further they are from those before. */
static void seed_centres(struct clustering *clustering, size_t most, double enough,
                         struct random *random)
{
    size_t next = random_below(random, clustering->point_count);

    for (clustering->centre_count = 0; clustering->centre_count < most;) {
        clustering->centres[clustering->centre_count] = clustering->points[next];
        attract(clustering, clustering->centre_count++);
        if (clustering->spread <= enough)
            return;

        double left = clustering->spread * (double)random_next(random) / 0x1p64;

        for (next = 0;
             next + 1 < clustering->point_count && (left -= clustering->distances[next]) >= 0;)
            next++;
    }
}

static uint64_t move_to_middle(struct clustering *clustering, size_t centre)
{
    struct point sum = {{0}};
    uint64_t instructions = 0;

    for (size_t i = 0; i < clustering->point_count; i++) {
        if (clustering->groups[i] != centre)
            continue;
        instructions += clustering->intervals[i].instructions;
        for (size_t axis = 0; axis < DIMENSIONS; axis++)
            sum.at[axis] +=
                clustering->points[i].at[axis] * (double)clustering->intervals[i].instructions;
    }
    for (size_t axis = 0; instructions && axis < DIMENSIONS; axis++)
        clustering->centres[centre].at[axis] = sum.at[axis] / (double)instructions;
    return instructions;
}

static void cluster(struct clustering *clustering, size_t most, double enough, uint64_t attempt)
{
    struct random random = random_from_seed(attempt, 0);
    double before = INFINITY;

    seed_centres(clustering, most, enough, &random);
    for (int round = 0; round < MOST_ROUNDS && clustering->spread < before; round++) {
        before = clustering->spread;
        for (size_t centre = 0; centre < clustering->centre_count; centre++)
            move_to_middle(clustering, centre);
        for (size_t centre = 0; centre < clustering->centre_count; centre++)
            attract(clustering, centre);
    }
}

/* The run's last interval is short, and stands only for itself. */
static const struct phase_interval *most_typical(const struct clustering *clustering, size_t centre,
                                                 uint64_t length)
{
    const struct phase_interval *best = NULL;
    double least = INFINITY;

    for (size_t i = 0; i < clustering->point_count; i++) {
        if (clustering->groups[i] != centre ||
            (best && clustering->intervals[i].instructions < length))
            continue;

        double misses = clustering->points[i].at[MISSES] - clustering->centres[centre].at[MISSES];
        double distance = squared_distance(&clustering->points[i], &clustering->centres[centre]) +
                          MISS_EMPHASIS * misses * misses;

        if (distance < least) {
            least = distance;
            best = &clustering->intervals[i];
        }
    }
    return best;
}

static phase_list represent(struct clustering *clustering, const struct phases *phases)
{
    phase_list list = {0};

    for (size_t centre = 0; centre < clustering->centre_count; centre++) {
        uint64_t instructions = move_to_middle(clustering, centre);
        const struct phase_interval *typical = most_typical(clustering, centre, phases->length);

        if (typical)
            VECTOR_PUSH(&list,
                        (struct phase){typical->start, typical->instructions, typical->misses,
                                       (double)instructions / (double)phases->instructions});
    }
    if (list.count)
        qsort(list.items, list.count, sizeof *list.items, order_by_first_word);
    return list;
}

phase_list phases_pick(struct phases *phases, size_t most)
{
    join_short_intervals(phases);

    size_t count = phases->intervals.count;
    struct point *points = xcalloc(count, sizeof *points);
    struct clustering clustering = {
        .intervals = phases->intervals.items,
        .points = points,
        .point_count = count,
        .centres = xcalloc(most, sizeof *points),
        .groups = xcalloc(count, sizeof(size_t)),
        .distances = xcalloc(count, sizeof(double)),
    };
    double miss_rate = fmax((double)phases->misses / (double)phases->instructions, LEAST_MISS_RATE);
    double least_spread = INFINITY;
    phase_list best = {0};

    for (size_t i = 0; i < count; i++)
        points[i] = point_of(&phases->intervals.items[i], miss_rate);
    for (uint64_t attempt = 0; attempt < ATTEMPTS; attempt++) {
        cluster(&clustering, most, NEGLIGIBLE_SQUARED_DISTANCE * (double)phases->instructions,
                attempt);
        if (clustering.spread >= least_spread)
            continue;
        least_spread = clustering.spread;
        free(best.items);
        best = represent(&clustering, phases);
    }
    free(points);
    free(clustering.centres);
    free(clustering.groups);
    free(clustering.distances);
    return best;
}
