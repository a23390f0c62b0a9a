#include <stdlib.h>

#include "base/macros.h"
#include "base/random.h"
#include "host/cpus.h"
#include "unit.h"

static void test_spellings(void **state)
{
    static const char *const bad[] = {"-1",  "1-", "2-1",  "1,",           ",1",
                                      "1 2", "a",  "1024", "0-99999999999"};
    cpu_set_t cpus;

    (void)state;
    assert_true(cpus_parse_list("8,0-3,32", &cpus));

    char *list = cpus_format_list(&cpus), *mask = cpus_format_mask(&cpus);

    assert_string_equal(list, "0-3,8,32");
    assert_string_equal(mask, "1,0000010f");
    free(list);
    free(mask);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(cpus_parse_list(bad[i], &cpus));
}

static void test_round_trips(void **state)
{
    struct random random = random_from_seed(1, 0);

    (void)state;
    for (int size = 0; size < 2 * CPU_SETSIZE; size += 7) {
        cpu_set_t cpus, parsed;

        CPU_ZERO(&cpus);
        for (int i = 0; i < size; i++)
            CPU_SET(random_below(&random, CPU_SETSIZE), &cpus);

        char *list = cpus_format_list(&cpus), *mask = cpus_format_mask(&cpus);

        assert_true(cpus_parse_list(list, &parsed) && CPU_EQUAL(&cpus, &parsed));
        assert_true(cpus_parse_mask(mask, &parsed) && CPU_EQUAL(&cpus, &parsed));
        free(list);
        free(mask);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_spellings),
                                       cmocka_unit_test(test_round_trips)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
