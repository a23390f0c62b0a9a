#include "unit.h"

#include <stdlib.h>
#include <string.h>

#include "result/result_file.h"

#define SAMPLE SAMPLES "/result-v1.json"

static void version_1_reads_and_writes_the_same(void **state)
{
    struct result result = result_load(SAMPLE);
    json_t *original = json_load_file(SAMPLE, 0, NULL), *written = result_to_json(&result);

    (void)state;
    assert_int_equal(result.runs.items[1].values[0].count, 9007199254740993);
    assert_int_equal(result.runs.items[1].values[1].state, VALUE_NOT_SUPPORTED);
    assert_string_equal(result_find_fact(&result.inputs, "env:HOME"), "c04e7712");
    assert_false(result_runs_agree(&result));
    json_object_set(written, "steady", json_object_get(original, "steady"));
    assert_true(json_equal(original, written));
    json_decref(original);
    json_decref(written);
    result_free(&result);
}

/* Reads the sample with one key replaced. `expected` is part of the complaint, or null. */
static void expect_problem(const char *key, const char *value, const char *expected)
{
    json_t *document = json_load_file(SAMPLE, 0, NULL);
    struct result result;

    json_object_set_new(document, key, json_loads(value, JSON_DECODE_ANY, NULL));

    char *problem = result_from_json(&result, document);

    if (expected ? !problem || !strstr(problem, expected) : problem != NULL)
        fail_msg("%s = %s gave: %s", key, value, problem ? problem : "no complaint");
    free(problem);
    result_free(&result);
    json_decref(document);
}

static void damage_is_named(void **state)
{
    (void)state;
    expect_problem("from_the_future", "[1]", NULL);
    expect_problem("format", "\"other\"", "not a result");
    expect_problem("version", "2", "newer steady");
    expect_problem("kind", "\"guess\"", "guess");
    expect_problem("runs", "[]", "no counts");
    expect_problem("runs", "7", "'runs' is not a list");
    expect_problem("runs",
                   "[{\"seed\": 0, \"exit_status\": 0, \"counts\": {\"instructions\": -1}}]",
                   "runs[0]: no count of 'instructions'");
    expect_problem("events", "[{}]", "events[0]");
    expect_problem("inputs", "{\"a\": 1}", "'a' is not a string");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_1_reads_and_writes_the_same),
        cmocka_unit_test(damage_is_named),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
