/* pytest-benchmark. Options in PYTEST_ADDOPTS reach it through a script too, and give way to the
 * user's. */
#include <math.h>

#include "base/embed.h"
#include "base/macros.h"
#include "harness/harness.h"

EMBED_TEXT(pytest_plugin, "harness/steady_pytest.py");

static bool is_called_by(char *const *words)
{
    return words_have(words, "?(*/)@(pytest|py.test)?(-[0-9]*)");
}

void setup_pytest(struct harness_setup *setup)
{
    setup_add_file(setup, "steady_pytest.py", pytest_plugin);
    setup_export(setup, "PYTHONPATH=\"${PYTHONPATH:+$PYTHONPATH:}$report\"");
    setup_export(setup, "PYTEST_PLUGINS=\"${PYTEST_PLUGINS:+$PYTEST_PLUGINS,}steady_pytest\"");
    setup->marks_chosen = true;
}

static void set_up(struct harness_setup *setup)
{
    setup_pytest(setup);
    fprintf(setup->preamble, "max_time=%s\n", setup->chosen ? "0.1" : "0.02");
    /* A round is long enough that reading the clock is a thousandth of it. */
    setup_export(setup, "PYTEST_ADDOPTS=\"--benchmark-enable --benchmark-max-time=$max_time "
                        "--benchmark-min-time=0.0001 ${PYTEST_ADDOPTS-} "
                        "--benchmark-json=$report/report.json\"");
    if (words_have(setup->words, "--benchmark-json*"))
        setup_pass(setup, "--benchmark-json=$report/report.json");
}

static void read_document(json_t *document, struct figures *figures, void *context)
{
    json_t *benchmark = NULL;
    size_t index = 0;

    (void)context;
    json_array_foreach(json_object_get(document, "benchmarks"), index, benchmark)
        figures_add(figures, member_text(benchmark, "fullname"),
                    member_number(json_object_get(benchmark, "stats"), "median") * NS_PER_SECOND,
                    NAN);
}

static char *read_report(const struct harness_report *report, struct figures *figures)
{
    return figures_read_json(report, figures, read_document, NULL);
}

const struct harness pytest_benchmark_harness = {
    .name = "pytest-benchmark",
    .is_called_by = is_called_by,
    .output_pattern = "-- benchmark( '.*')?: [0-9]+ tests --",
    .set_up = set_up,
    .report_files = "$report/report.json",
    .read = read_report,
};
