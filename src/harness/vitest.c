/* `vitest bench`, versions 1 to 5. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/embed.h"
#include "base/macros.h"
#include "harness/harness.h"

EMBED_TEXT(vitest_preload, "harness/steady_vitest.js");
EMBED_TEXT(vitest_reporter, "harness/steady_vitest_reporter.js");

#define SEPARATOR " > "

static bool is_called_by(char *const *words)
{
    return words_have(words, "?(*/)vitest?(.mjs)");
}

/* A name is the file's, then those of the groups and the benchmark. What -t is matched against has
 * no file, is joined by spaces, and from version 5 ends before the benchmark. */
static void choose(struct harness_setup *setup)
{
    char *names = setup_escape(setup->chosen, REGEX_SPECIAL), *pattern = NULL;
    char *name = strstr(names, SEPARATOR), *file = xstrdup(setup->chosen);
    size_t size = 0;
    FILE *stream = open_memstream(&pattern, &size);

    *(strstr(file, SEPARATOR) ?: strchr(file, '\0')) = '\0';
    for (bool is_first = true; name; is_first = false) {
        const char *start = name + strlen(SEPARATOR);

        name = strstr(start, SEPARATOR);

        int length = (int)(name ? (size_t)(name - start) : strlen(start));

        fprintf(stream, "(%s%.*s)%s", is_first ? "" : " (> )?", length, start,
                is_first || name ? "" : "?");
    }
    fputc('$', stream);
    fclose(stream);
    setup_pass_text(setup, "", file);
    if (!words_have(setup->words, "@(-t|--testNamePattern|--test-name-pattern)?(=*)"))
        setup_pass_text(setup, "-t ", pattern);
    setup_export(setup, "NODE_OPTIONS=\"$NODE_OPTIONS --perf-basic-prof\""); /* for names */
    setup->marks_chosen = true;
    free(pattern);
    free(file);
    free(names);
}

static void set_up(struct harness_setup *setup)
{
    setup_add_file(setup, "steady_vitest.mjs", vitest_preload);
    setup_add_file(setup, "steady_vitest_reporter.mjs", vitest_reporter);
    setup_export(setup, "NODE_OPTIONS=\"${NODE_OPTIONS-} --import=$report/steady_vitest.mjs\"");
    setup_pass(setup, "--run --outputJson $report/report.json");
    if (setup->chosen)
        choose(setup);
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
        char *name = xasprintf("%s" SEPARATOR "%s", member_text(group, "fullName"),
                               member_text(benchmark, "name"));
        /* Version 1 has no median. */
        double median =
            member_ns(benchmark, json_object_get(benchmark, "median") ? "median" : "p75");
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
