/* Each kind of trouble in made-up timings gets its own warning, and clean timings get none. */
#include <string.h>

#include "base/random.h"
#include "native/warnings.h"
#include "unit.h"

/* `shape` gives each run's time in microseconds; 0.5% of noise is added. */
static void expect_warning(unsigned (*shape)(unsigned run), const char *kind, const char *cure)
{
    for (unsigned seed = 0; seed < 20; seed++) {
        struct random random = random_from_seed(seed, 0);
        struct result result = {0};

        result_add_event(&result, "duration_time", "ns");
        for (unsigned run = 0; run < 30 + 10 * seed; run++)
            result_add_run(&result)->values[0] =
                result_counted(shape(run) * 1000 + random_below(&random, 5000));
        native_add_warnings(&result);
        assert_int_equal(result.caveats.count, kind != NULL);
        if (kind) {
            assert_string_equal(result.caveats.items[0].kind, kind);
            assert_non_null(strstr(result.caveats.items[0].text, cure));
        }
        result_free(&result);
    }
}

static unsigned level(unsigned run)
{
    return 1000 + run % 2;
}

static unsigned cold(unsigned run)
{
    return run ? 1000 : 3000;
}

static unsigned rising(unsigned run)
{
    return 1000 + 3 * run;
}

static unsigned alternating(unsigned run)
{
    return run % 2 ? 1300 : 1000;
}

static unsigned spiky(unsigned run)
{
    return run % 15 == 7 ? 2000 : 1000;
}

static void test_warnings(void **state)
{
    (void)state;
    expect_warning(level, NULL, NULL);
    expect_warning(cold, "cold-start", "--warmup");
    expect_warning(rising, "drift", "slower");
    expect_warning(alternating, "two-modes", "--pin");
    expect_warning(spiky, "outliers", "steady doctor");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_warnings)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
