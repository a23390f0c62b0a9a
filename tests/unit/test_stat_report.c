/* The layouts of `steady stat`, on made-up numbers. */
#include "unit.h"

#include <stdlib.h>
#include <string.h>

#include "report/stat/stat.h"
#include "result/result_file.h"

static struct result result;
static char text[4096];
static FILE *stream;

static int set_up(void **state)
{
    (void)state;
    result = result_load(SAMPLES "/result-v1.json");
    stream = fmemopen(text, sizeof text, "w");
    return setvbuf(stream, NULL, _IONBF, 0);
}

static int tear_down(void **state)
{
    (void)state;
    result_free(&result);
    return fclose(stream);
}

static void text_with_processes(void **state)
{
    (void)state;
    stat_write_text(stream, &result, (struct stat_style){STAT_PER_PROCESS, .repeated = true});
    assert_string_equal(
        text, "\n"
              " Performance counter stats for 'sh -c 'make | tail'' (2 runs):\n"
              "\n"
              "      instructions            cycles     branch-misses     pid  program\n"
              "               993   <not supported>                10       2  sh\n"
              "9,007,199,254,740,000   <not supported>                80       3  =a,b\n"
              "\n"
              "9,007,199,254,740,993      instructions                            ( +-  0.00% )\n"
              "   <not supported>      cycles\n"
              "               100      branch-misses             # simulated   ( +- 10.00% )\n"
              "\n"
              "       2.500000000 seconds on the virtual clock\n"
              "          2.000000 +- 1.000000 seconds time elapsed  ( +- 50.00% )\n"
              "\n"
              " Not repeatable: the program used the real network\n"
              " Not repeatable: the 2 runs differ (branch-misses from 90 to 110); "
              "'steady verify' finds the cause\n"
              " Only a native run has these: steady time -e cycles\n"
              "\n");
}

static void csv_has_the_spread_fourth(void **state)
{
    (void)state;
    stat_write_csv(stream, &result, (struct stat_style){.repeated = true}, ";");
    assert_string_equal(text, "9007199254740993;;instructions;0.00%;2500000000;100.00;;\n"
                              "<not supported>;;cycles;0.00%;0;100.00;;\n"
                              "100;;branch-misses;10.00%;2500000000;100.00;;\n");
}

static void a_name_stays_one_harmless_cell(void **state)
{
    (void)state;
    stat_write_csv(stream, &result, (struct stat_style){.rows = STAT_PER_THREAD}, ",");
    assert_non_null(strstr(text, "sh-2,993,,instructions,2500000000,100.00,,\n"
                                 "_a_b-3,9007199254000000,,instructions,2500000000,100.00,,\n"
                                 "w_1-4,740000,,instructions,2500000000,100.00,,\n"));
}

static void json_quotes_names(void **state)
{
    (void)state;
    stat_write_json(stream, &result, (struct stat_style){.rows = STAT_PER_THREAD});
    assert_non_null(strstr(text,
                           "{\"thread\" : \"w\\\"1-4\", \"counter-value\" : \"740000.000000\", "
                           "\"unit\" : \"\", \"event\" : \"instructions\", "
                           "\"event-runtime\" : 2500000000, \"pcnt-running\" : 100.00, "
                           "\"metric-value\" : \"0.000000\", \"metric-unit\" : \"\"}\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(text_with_processes, set_up, tear_down),
        cmocka_unit_test_setup_teardown(csv_has_the_spread_fourth, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_name_stays_one_harmless_cell, set_up, tear_down),
        cmocka_unit_test_setup_teardown(json_quotes_names, set_up, tear_down),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
