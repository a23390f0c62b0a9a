/* Simulated samples: intervals cover the truth, and looking again raises no false alarms. */
#include "unit.h"

#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "compare/plan.h"
#include "stats/order.h"

enum {
    TRIALS = 1000,
    /* 5% of the trials, and three standard errors. */
    MOST_MISSES = 71,
};

enum noise {
    NOISE_NORMAL,
    NOISE_SKEWED,
    NOISE_SPIKES,
    NOISE_TWO_MODES,
    NOISE_DRIFT,
    NOISE_KINDS
};

struct world {
    struct random random;
    enum noise noise;
    double change;
    unsigned runs;
};

static double uniform(struct world *world)
{
    return ((double)(random_next(&world->random) >> 11) + 0.5) * 0x1p-53;
}

static double draw(struct world *world, enum side side)
{
    double normal = sqrt(-2 * log(uniform(world))) * cos(2 * M_PI * uniform(world));
    double chance = uniform(world);
    const double factors[] = {
        [NOISE_NORMAL] = 1 + 0.05 * normal,
        [NOISE_SKEWED] = 1 - 0.05 * log(chance),
        [NOISE_SPIKES] = (1 + 0.02 * normal) * (chance < 0.05 ? 3 : 1),
        [NOISE_TWO_MODES] = (1 + 0.005 * normal) * (chance < 0.5 ? 1.1 : 1),
        [NOISE_DRIFT] = (1 + 0.01 * normal) * (1 + 0.02 * world->runs++),
    };

    return 1e9 * factors[world->noise] * (side == SIDE_B ? 1 + world->change : 1);
}

static void add_run(struct comparison *comparison, enum side side, uint64_t seed, double count)
{
    struct result_run *run = result_add_run(&comparison->sides[side].result);

    run->seed = seed;
    run->values[0] = result_counted((uint64_t)count);
}

static struct comparison *create(enum result_kind kind)
{
    struct comparison *comparison = xcalloc(1, sizeof *comparison);

    for (enum side side = SIDE_A; side < SIDES; side++) {
        comparison->sides[side].result.kind = kind;
        result_add_event(&comparison->sides[side].result, "event", "");
    }
    return comparison;
}

/* Samples as a sweep does. */
static struct event_change simulate(struct world *world, enum result_kind kind, size_t first,
                                    size_t most)
{
    struct plan plan = {.criteria = {.limit = NAN, .tolerance = NAN}};
    struct comparison *comparison = create(kind);
    uint64_t order_seed = random_next(&world->random);
    size_t taken = 0, order[SIDES];

    plan_set_samples(&plan, 0, first, most, 1);
    world->runs = 0;
    do {
        for (size_t look = stats_next_look(taken, first, most); taken < look; taken++) {
            stats_balanced_order(order_seed, taken, SIDES, order);
            add_run(comparison, order[0], taken, draw(world, order[0]));
            add_run(comparison, order[1], taken, draw(world, order[1]));
        }
        judge_changes(comparison, &plan.criteria);
    } while (taken < most && !judge_is_settled(comparison, &plan.criteria));

    struct event_change change = comparison->changes.items[0];

    comparison_free(comparison);
    return change;
}

static void check_coverage(enum result_kind kind, size_t first, size_t most)
{
    for (enum noise noise = 0; noise < NOISE_KINDS; noise++) {
        for (int percent = 0; percent <= 10; percent += 10) {
            struct world world = {random_from_seed(first, noise), noise, percent / 100.0, 0};
            int misses = 0;

            for (int trial = 0; trial < TRIALS; trial++) {
                struct interval interval = simulate(&world, kind, first, most).estimate.interval;

                misses += !(interval.low <= world.change && world.change <= interval.high);
            }
            print_message("noise %d, change %d%%: %d misses\n", noise, percent, misses);
            assert_in_range(misses, noise == NOISE_NORMAL && first == most ? 29 : 0, MOST_MISSES);
        }
    }
}

static void intervals_cover_at_a_fixed_number(void **state)
{
    (void)state;
    check_coverage(RESULT_EXACT, 12, 12);
    check_coverage(RESULT_NATIVE, 30, 30);
}

static void intervals_cover_however_sampling_stops(void **state)
{
    (void)state;
    check_coverage(RESULT_EXACT, FIRST_SEEDS, DEFAULT_MOST_SEEDS);
    check_coverage(RESULT_NATIVE, 10, 80);
}

static void a_tenth_is_found_in_any_noise(void **state)
{
    (void)state;
    for (enum noise noise = 0; noise < NOISE_KINDS; noise++) {
        struct world world = {random_from_seed(1, noise), noise, 0.1, 0};

        for (int trial = 0; trial < 50; trial++)
            assert_int_equal(simulate(&world, RESULT_NATIVE, 10, 1280).verdict, VERDICT_SLOWER);
    }
}

static struct event_change judge_constant(double before, double after, double limit)
{
    struct criteria criteria = {.limit = limit, .tolerance = NAN, .chances = 1};
    struct comparison *comparison = create(RESULT_EXACT);

    for (uint64_t seed = 0; seed < FIRST_SEEDS; seed++) {
        add_run(comparison, SIDE_A, seed, before);
        add_run(comparison, SIDE_B, seed, after);
    }
    judge_changes(comparison, &criteria);
    assert_true(judge_is_settled(comparison, &criteria));

    struct event_change change = comparison->changes.items[0];

    comparison_free(comparison);
    return change;
}

static void limits_and_zeroes(void **state)
{
    (void)state;
    assert_false(judge_constant(1e6, 1.01e6, 0.01).over_limit);
    assert_true(judge_constant(1e6, 1.01e6 + 1, 0.01).over_limit);
    assert_int_equal(judge_constant(1e9, 1e9 + 1, NAN).verdict, VERDICT_SAME);
    assert_int_equal(judge_constant(1e9, 1e9 + 1, 0).verdict, VERDICT_SLOWER);
    assert_true(judge_constant(1e9, 1e9 + 1, 0).over_limit);
    assert_int_equal(judge_constant(0, 0, 0).verdict, VERDICT_SAME);
    assert_true(judge_constant(0, 5, 0.01).over_limit);
    assert_int_equal(judge_constant(5, 0, 0.01).verdict, VERDICT_FASTER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_cover_at_a_fixed_number),
        cmocka_unit_test(intervals_cover_however_sampling_stops),
        cmocka_unit_test(a_tenth_is_found_in_any_noise),
        cmocka_unit_test(limits_and_zeroes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
