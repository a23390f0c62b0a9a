/* Go's testing package, in a program that `go test` has built. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness/harness.h"

/* Go matches each level of a name by a pattern of its own. */
static void choose(struct harness_setup *setup)
{
    char *escaped = setup_escape(setup->chosen, REGEX_SPECIAL), *rest = escaped;
    char *pattern = xcalloc(3 * strlen(escaped) + 3, 1), *end = pattern;

    while (rest) {
        const char *level = strsep(&rest, "/");

        end += sprintf(end, "^%s$%s", level, rest ? "/" : "");
    }
    setup_pass_text(setup, "-test.bench=", pattern);
    free(pattern);
    free(escaped);
}

static void set_up(struct harness_setup *setup)
{
    if (!words_have(setup->words, "?(-)-test.run?(=*)"))
        setup_pass(setup, "'-test.run=^$'");
    if (!words_have(setup->words, "?(-)-test.benchtime?(=*)"))
        setup_pass(setup, setup->chosen ? "-test.benchtime=100ms" : "-test.benchtime=20ms");
    if (setup->chosen)
        choose(setup);
    else if (!words_have(setup->words, "?(-)-test.bench?(=*)"))
        setup_pass(setup, "-test.bench=.");
}

/* The number before the unit, or NAN. */
static double value_in(const char *line, const char *unit)
{
    const char *end = strstr(line, unit), *start = end;
    char *stop = NULL;

    while (start && start > line && !strchr(" \t", start[-1]))
        start--;

    double value = start ? strtod(start, &stop) : NAN;

    return start < end && stop == end ? value : NAN;
}

static bool starts_with_name(const char *line)
{
    const char *end = line + strcspn(line, " \t");

    return strncmp(line, "Benchmark", strlen("Benchmark")) == 0 && end[strspn(end, " ")] == '\t';
}

/* A name comes before the benchmark runs, so what that prints can part it from its result. */
static char *read_report(const struct harness_report *report, struct figures *figures)
{
    char *text = xcalloc(report->length + 1, 1), *rest = text, *name = NULL;
    char *suffix = xasprintf("-%u", report->cores);
    bool has_suffix = report->cores > 1 && !words_have(report->words, "?(-)-test.cpu?(=*)");
    bool wants_memory = words_have(report->words, "?(-)-test.benchmem?(=true)");

    for (size_t i = 0; i < report->length; i++)
        text[i] = report->text[i] ?: ' ';
    while (rest) {
        char *line = strsep(&rest, "\n");

        if (starts_with_name(line)) {
            name = strsep(&line, " \t");

            char *last = strrchr(name, '-');

            if (has_suffix && last && strcmp(last, suffix) == 0)
                *last = '\0';
        }
        if (name && strchr(line, '\t') && !isnan(value_in(line, " ns/op"))) {
            figures_add(figures, name, value_in(line, " ns/op"),
                        wants_memory ? value_in(line, " allocs/op") : NAN);
            name = NULL;
        }
    }
    free(suffix);
    free(text);
    return NULL;
}

const struct harness go_harness = {
    .name = "go",
    .texts_in_program = {"test.benchtime"},
    .output_pattern = "[0-9]\t *[0-9.]+ ns/op",
    .set_up = set_up,
    .read = read_report,
};
