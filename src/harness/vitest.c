/* `vitest bench`, versions 1 to 4. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/embed.h"
#include "base/macros.h"
#include "harness/harness.h"

EMBED_TEXT(vitest_preload, "harness/steady_vitest.js");

static bool is_called_by(char *const *words)
{
    return words_have(words, "?(*/)vitest?(.mjs)");
}

static void set_up(struct harness_setup *setup)
{
    setup_add_file(setup, "steady_vitest.mjs", vitest_preload);
    setup_export(setup, "NODE_OPTIONS=\"${NODE_OPTIONS-} --import=$report/steady_vitest.mjs\"");
    setup_pass(setup, "--run --outputJson $report/report.json");
    if (!setup->chosen)
        return;

    /* The name is the file's, then those of the groups and the benchmark. */
    const char *rest = strstr(setup->chosen, " > ") ?: strchr(setup->chosen, '\0');
    char *file = xasprintf("%.*s", (int)(rest - setup->chosen), setup->chosen);

    setup_pass_text(setup, "", file);
    setup->marks_chosen = true;
    free(file);
}

/* A time is a difference of two readings in floating point, which blurs the whole nanoseconds. */
static double member_ns(const json_t *benchmark, const char *key)
{
    return round(member_number(benchmark, key) * NS_PER_MS * 2) / 2;
}

static void read_group(json_t *group, struct figures *figures)
{
    json_t *benchmark = NULL;
    size_t index = 0;

    json_array_foreach(json_object_get(group, "benchmarks"), index, benchmark) {
        char *name =
            xasprintf("%s > %s", member_text(group, "fullName"), member_text(benchmark, "name"));
        double median = member_ns(benchmark, "median");
        double unmarked = member_ns(benchmark, "unmarkedMedian");

        if (isnan(unmarked))
            figures_add(figures, name, median, NAN);
        else
            figures_add_both(figures, name, unmarked, median);
        free(name);
    }
}

static void read_document(json_t *document, struct figures *figures, void *context)
{
    json_t *file = NULL, *group = NULL;
    size_t file_index = 0, group_index = 0;

    (void)context;
    json_array_foreach(json_object_get(document, "files"), file_index, file)
        json_array_foreach(json_object_get(file, "groups"), group_index, group)
            read_group(group, figures);
}

static char *read_report(const struct harness_report *report, struct figures *figures)
{
    return figures_read_json(report, figures, read_document, NULL);
}

const struct harness vitest_harness = {
    .name = "vitest",
    .is_called_by = is_called_by,
    .output_pattern = " hz .* p99.* rme.* samples",
    .has_jit = true,
    .times_twice = true,
    .set_up = set_up,
    .report_files = "$report/report.json",
    .read = read_report,
};
