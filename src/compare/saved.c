#include "compare/saved.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/command_line.h"
#include "base/macros.h"
#include "compare/arbiter.h"
#include "compare/baseline.h"
#include "compare/conclude.h"
#include "compare/yaml_file.h"
#include "harness/harness.h"
#include "result/result_file.h"

bool saved_is_named(const char *operand)
{
    struct stat status;
    bool is_json = fnmatch("*.@(json|yaml)", operand, FNM_EXTMATCH) == 0;

    if (stat(operand, &status) != 0)
        return is_json && !strpbrk(operand, " \t<>|;&");
    return is_json || S_ISFIFO(status.st_mode) ||
           (S_ISREG(status.st_mode) && access(operand, X_OK) != 0);
}

static void fail_if_unsound(struct comparison *comparison, const struct result *result,
                            const char *path)
{
    for (size_t i = 0; i < result->caveats.count; i++)
        if (strcmp(result->caveats.items[i].kind, "unfinished") == 0)
            comparison_fail(comparison, "'%s' holds a run that did not finish", path);
    for (size_t i = 0; i < result->runs.count; i++)
        if (result->runs.items[i].exit_status)
            comparison_fail(comparison, "'%s' holds a run that failed with status %d: %s", path,
                            result->runs.items[i].exit_status, result->command);
}

/* Runs of one seed become one sample, which would hide that they differ. */
static void warn_if_unrepeated(struct result *result)
{
    const struct result_run *runs = result->runs.items;

    if (result->kind == RESULT_EXACT && runs[0].seed == runs[result->runs.count - 1].seed &&
        !result_runs_agree(result))
        result_add_caveat(result, CAVEAT_UNREPEATED,
                          "the saved runs differ, so something changes between runs; 'steady "
                          "verify' names it");
}

/* What it printed is gone, so this goes by the command. Only a flag such as -benchtime=1000x fixes
 * a harness's work, and most of those programs can also run mere tests. */
static void warn_if_harness(struct result *result)
{
    struct command_line command = {.argv = command_line_split(result->command)};
    const struct harness *harness = harness_of_command(command.argv, NULL);

    if (harness && !words_have(command.argv, "?(*=)+([0-9])x") &&
        (harness == &google_benchmark_harness || strcasestr(result->command, "bench")))
        result_add_caveat(result, CAVEAT_CLOCK_SIZED,
                          "this is a harness (%s), which sizes its work by the clock, so a change "
                          "of speed would not show in its total; use 'steady bench'",
                          harness->name);
    command_line_free(&command);
}

static bool can_be_heard(const struct result *result)
{
    return result_find_event(result, "instructions") >= 0 && arbiter_find_time(result) >= 0;
}

static void compare_results(FILE *const *files, const char *const *paths, struct criteria criteria,
                            struct comparison *comparison)
{
    for (enum side side = SIDE_A; side < SIDES; side++) {
        comparison->sides[side].result = result_read(files[side], paths[side]);
        fail_if_unsound(comparison, &comparison->sides[side].result, paths[side]);
        warn_if_unrepeated(&comparison->sides[side].result);
        warn_if_harness(&comparison->sides[side].result);
    }
    if (comparison->sides[SIDE_A].result.kind != comparison->sides[SIDE_B].result.kind)
        comparison_fail(comparison,
                        "one of '%s' and '%s' holds exact counts, and the other timings",
                        paths[SIDE_A], paths[SIDE_B]);

    const struct result *b = &comparison->sides[SIDE_B].result;
    char *heard[] = {"instructions", NULL};

    criteria.hears_time = !criteria.events.count && can_be_heard(b) &&
                          can_be_heard(&comparison->sides[SIDE_A].result);
    if (criteria.hears_time) {
        heard[1] = b->events.items[arbiter_find_time(b)].name;
        criteria.events = (string_list){heard, COUNT_OF(heard), COUNT_OF(heard)};
    }
    criteria.chances = MAX(criteria.events.count, 1);
    conclude_comparison(comparison, &criteria);
}

static struct baseline read_baseline(FILE *file, const char *path)
{
    size_t length = 0;
    char *text = yaml_slurp_stream(file, path, "baseline", BASELINE_MOST_BYTES, &length);
    struct baseline baseline;

    if (!memmem(text, length, BASELINE_FORMAT, strlen(BASELINE_FORMAT)))
        die("cannot read '%s': it is neither a result nor a baseline saved by steady", path);

    char *problem = baseline_parse(&baseline, BASELINE_FORMAT, text, length);

    if (problem)
        die("%s: %s", path, problem);
    free(text);
    return baseline;
}

/* Takes the entries' measurements. `before` may be null. */
static struct comparison *compare_entries(struct baseline_entry *before,
                                          struct baseline_entry *after, struct criteria criteria)
{
    struct comparison *comparison = xcalloc(1, sizeof *comparison);
    const struct result *result = &comparison->sides[SIDE_B].result;
    string_list events = {0};

    *comparison = (struct comparison){.name = xstrdup(after->name)};
    comparison->sides[SIDE_B] = after->measurement;
    after->measurement = (struct measurement){0};
    if (before) {
        comparison->sides[SIDE_A] = before->measurement;
        before->measurement = (struct measurement){0};
    }
    for (size_t i = 0; i < result->events.count; i++)
        if (result->kind == RESULT_EXACT || !i || result->events.items[i].is_metric)
            VECTOR_PUSH(&events, result->events.items[i].name);
    criteria.hears_time = !criteria.events.count;
    criteria.events = criteria.events.count ? criteria.events : events;
    conclude_comparison(comparison, &criteria);
    free(events.items);
    return comparison;
}

static void compare_baselines(FILE *const *files, const char *const *paths,
                              struct criteria criteria, struct comparison_report *report)
{
    struct baseline a = read_baseline(files[SIDE_A], paths[SIDE_A]);
    struct baseline b = read_baseline(files[SIDE_B], paths[SIDE_B]);

    if (a.is_native != b.is_native)
        die("one of '%s' and '%s' holds exact counts, and the other timings", paths[SIDE_A],
            paths[SIDE_B]);
    report->is_suite = true;
    report->is_update = !criteria_have_limit(&criteria);
    report->commits[SIDE_A] = a.commit ? xstrdup(a.commit) : NULL;
    report->commits[SIDE_B] = b.commit ? xstrdup(b.commit) : NULL;
    for (size_t i = 0; i < b.entries.count; i++)
        criteria.chances += b.entries.items[i].measurement.result.events.count;
    for (size_t i = 0; i < b.entries.count; i++)
        VECTOR_PUSH(&report->comparisons,
                    compare_entries(baseline_find(&a, b.entries.items[i].name), &b.entries.items[i],
                                    criteria));
    for (size_t i = 0; i < a.entries.count; i++)
        if (a.entries.items[i].measurement.result.command)
            VECTOR_PUSH(&report->comparisons, conclude_removed(a.entries.items[i].name, &criteria));
    baseline_free(&a);
    baseline_free(&b);
}

/* It only peeks, since the file may be a pipe. */
static bool starts_as_json(FILE *file)
{
    int first = ungetc(getc(file), file);

    return first == '{' || first == '[' || first == EOF || isspace(first);
}

void saved_compare(const char *const paths[SIDES], struct criteria criteria,
                   struct comparison_report *report)
{
    FILE *const files[] = {result_open(paths[SIDE_A]), result_open(paths[SIDE_B])};

    criteria.taken_apart = true;
    if (starts_as_json(files[SIDE_A]) || starts_as_json(files[SIDE_B])) {
        VECTOR_PUSH(&report->comparisons, xcalloc(1, sizeof(struct comparison)));
        compare_results(files, paths, criteria, report->comparisons.items[0]);
    } else {
        compare_baselines(files, paths, criteria, report);
    }
}
