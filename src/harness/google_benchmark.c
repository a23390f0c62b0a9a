/* Google Benchmark. Its variables reach it through a script too, and give way to the user's flags.
 */
#include <math.h>
#include <string.h>

#include "harness/harness.h"

static void set_up(struct harness_setup *setup)
{
    setup_export(setup, "BENCHMARK_OUT=$report/report.json BENCHMARK_OUT_FORMAT=json");
    if (words_have(setup->words, "--benchmark_out*"))
        setup_pass(setup, "--benchmark_out=$report/report.json --benchmark_out_format=json");
    /* Without a unit, since versions before 1.8 take none. */
    setup_export(setup, setup->chosen ? "BENCHMARK_MIN_TIME=\"${BENCHMARK_MIN_TIME:-0.1}\""
                                      : "BENCHMARK_MIN_TIME=\"${BENCHMARK_MIN_TIME:-0.01}\"");
    if (setup->chosen)
        setup_pass_pattern(setup, "--benchmark_filter=", setup->chosen);
}

static double ns_per_unit(const char *unit)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};

    for (int i = 0; i < 4; i++)
        if (strcmp(unit, units[i]) == 0)
            return pow(1000, i);
    return NAN;
}

/* The mean of repetitions is all that some runs report. Where they report both, it changes nothing.
 */
static void read_document(json_t *document, struct figures *figures, void *context)
{
    json_t *run = NULL;
    size_t index = 0;

    (void)context;
    json_array_foreach(json_object_get(document, "benchmarks"), index, run) {
        const char *aggregate = member_text(run, "aggregate_name");
        const char *name = member_text(run, *aggregate ? "run_name" : "name");

        if (json_is_true(json_object_get(run, "error_occurred")))
            figures_fail(figures, name, member_text(run, "error_message"));
        else if (!json_is_true(json_object_get(run, "skipped")) &&
                 (!*aggregate || strcmp(aggregate, "mean") == 0))
            figures_add(
                figures, name,
                member_number(run, "real_time") * ns_per_unit(member_text(run, "time_unit")), NAN);
    }
}

static char *read_report(const struct harness_report *report, struct figures *figures)
{
    return figures_read_json(report, figures, read_document, NULL);
}

const struct harness google_benchmark_harness = {
    .name = "google-benchmark",
    .texts_in_program = {"libbenchmark.so", "libbenchmark_main.so", "benchmark_min_time"},
    .output_pattern = "^Benchmark +Time +CPU +Iterations|\"real_time\":|,iterations,real_time,",
    .set_up = set_up,
    .report_files = "$report/report.json",
    .read = read_report,
};
