#include "compare/check.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <libgen.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/fingerprint.h"
#include "base/macros.h"
#include "base/output_file.h"
#include "compare/baseline.h"
#include "compare/explain.h"
#include "compare/shards.h"
#include "compare/suite_plan.h"
#include "compare/sweep.h"
#include "compare/yaml_file.h"

struct check {
    const struct check_request *request;
    struct suite suite;
    struct baseline baseline; /* entries lose their measurements to the comparisons */
    char *directory;
    VECTOR(struct benchmark_plan) plans; /* of all shards */
    VECTOR(const char *) names;          /* likewise */
    VECTOR(struct sweep) sweeps;         /* of this one */
    uint64_t fingerprint;
};

char *check_default_baseline(const char *suite_path)
{
    const char *dot = strrchr(suite_path, '.');
    bool is_yaml = dot && (strcmp(dot, ".yaml") == 0 || strcmp(dot, ".yml") == 0);

    return xasprintf("%.*s.baseline.yaml",
                     (int)(is_yaml ? (size_t)(dot - suite_path) : strlen(suite_path)), suite_path);
}

static bool is_chosen(const struct check_request *request, const char *name)
{
    return !request->filter || fnmatch(request->filter, name, FNM_EXTMATCH) == 0;
}

/* A whole update replaces a baseline of no more use, but never some other file. */
static void load_baseline(struct check *check)
{
    const char *path = check->request->baseline_path;
    bool replaces_all = check->request->updates && !check->request->filter;
    size_t length = 0;

    if (access(path, F_OK) != 0 && errno == ENOENT) {
        if (check->request->updates)
            return;
        die("there is no baseline '%s' yet; 'steady check --update' writes it", path);
    }

    char *text = yaml_slurp(path, "baseline", BASELINE_MOST_BYTES, &length);
    char *problem = baseline_parse(&check->baseline, BASELINE_FORMAT, text, length);
    bool is_ours = !length || memmem(text, length, BASELINE_FORMAT, strlen(BASELINE_FORMAT));

    if (problem && !(replaces_all && is_ours))
        die("%s: %s%s", path, problem,
            is_ours ? "; restore it, or write it anew with 'steady check --update'" : "");
    if (problem)
        warn_user("%s: %s; it will be replaced", path, problem);
    else if (check->baseline.model != ENGINE_MODEL && !replaces_all)
        die("'%s' holds counts of model %u, which cannot be compared with this release's model %d; "
            "run 'steady check --update' on a commit that passed, and commit the new baseline",
            path, check->baseline.model, ENGINE_MODEL);
    else if (check->baseline.model != ENGINE_MODEL)
        baseline_free(&check->baseline);
    free(problem);
    free(text);
}

/* Shards may have other line endings in their checkouts, so this goes by what the files mean. */
static void add_to_fingerprint(struct check *check, const struct benchmark_plan *plan,
                               const struct baseline_entry *entry)
{
    const struct result *result = entry ? &entry->measurement.result : &(struct result){0};

    check->fingerprint = fingerprint_add(check->fingerprint, &plan->fingerprint, sizeof(uint64_t));
    for (size_t i = 0; !check->request->updates && i < result->runs.count; i++)
        for (size_t event = 0; event < result->events.count; event++)
            check->fingerprint = fingerprint_add(
                check->fingerprint, &result->runs.items[i].values[event].count, sizeof(uint64_t));
}

static void make_plans(struct check *check)
{
    const struct check_request *request = check->request;

    for (size_t i = 0; i < check->suite.benchmarks.count; i++) {
        const char *name = check->suite.benchmarks.items[i].name;

        if (!is_chosen(request, name))
            continue;
        VECTOR_PUSH(&check->plans,
                    suite_plan(request->suite_path, &check->suite, i, &request->settings));
        VECTOR_PUSH(&check->names, name);
    }
    if (!check->plans.count)
        die("--filter: no benchmark's name matches '%s'", request->filter);
}

/* The suite as a whole gets the 5% of false alarms, however it is sharded. */
static void add_sweeps(struct check *check)
{
    const struct check_request *request = check->request;
    size_t intervals = 0;

    check->fingerprint = request->updates;
    for (size_t i = 0; i < check->plans.count; i++)
        intervals += check->plans.items[i].plan.criteria.events.count;
    for (size_t i = 0; i < check->plans.count; i++) {
        struct benchmark_plan *benchmark = &check->plans.items[i];
        struct baseline_entry *entry = baseline_find(&check->baseline, check->names.items[i]);
        size_t stored =
            entry && !request->updates ? entry->measurement.result.runs.count : SIZE_MAX;

        add_to_fingerprint(check, benchmark, entry);
        benchmark->plan.directory = check->directory;
        benchmark->plan.shows_output = request->shows_output;
        plan_set_samples(&benchmark->plan, MIN(benchmark->seeds, stored), FIRST_SEEDS,
                         MIN(benchmark->most_seeds, stored), intervals);
        if (request->shards && i % request->shards != request->shard - 1)
            continue;

        struct comparison *comparison = xcalloc(1, sizeof *comparison);

        comparison->name = xstrdup(check->names.items[i]);
        if (entry) {
            comparison->sides[SIDE_A] = entry->measurement;
            entry->measurement = (struct measurement){0};
        }
        VECTOR_PUSH(&check->sweeps, (struct sweep){
                                        .plan = &benchmark->plan,
                                        .comparison = comparison,
                                        .goal = request->updates ? SWEEP_BASELINE : SWEEP_CHECK,
                                    });
    }
}

/* `stored` only borrows from the comparisons, and from the entries that a filter left alone. */
static void store(struct check *check, struct baseline stored, struct output_file *file)
{
    for (size_t i = 0; i < check->sweeps.count; i++) {
        const struct comparison *comparison = check->sweeps.items[i].comparison;

        VECTOR_PUSH(&stored.entries, (struct baseline_entry){comparison->name, comparison->failure,
                                                             comparison->sides[SIDE_B]});
    }
    for (size_t i = 0; !stored.shards && i < check->baseline.entries.count; i++)
        if (!is_chosen(check->request, check->baseline.entries.items[i].name))
            VECTOR_PUSH(&stored.entries, check->baseline.entries.items[i]);
    baseline_write(&stored, file->stream);
    output_file_commit(file);
    free(stored.entries.items);
}

/* Gives whether all were measured. */
static bool judge_all(struct check *check, struct comparison_report *report)
{
    bool all_measured = true;

    for (size_t i = 0; i < check->sweeps.count; i++) {
        struct comparison *comparison = check->sweeps.items[i].comparison;
        struct criteria criteria = check->sweeps.items[i].plan->criteria;

        criteria.limit = check->request->updates ? NAN : criteria.limit;
        if (!comparison->failure)
            judge_changes(comparison, &criteria);
        explain_comparison(comparison);
        all_measured &= !comparison->failure;
        VECTOR_PUSH(&report->comparisons, comparison);
    }
    return all_measured;
}

static void report_removed(struct check *check, struct comparison_report *report)
{
    for (size_t i = 0; !check->request->shards && i < check->baseline.entries.count; i++) {
        const struct baseline_entry *entry = &check->baseline.entries.items[i];

        if (!entry->measurement.result.command || !is_chosen(check->request, entry->name))
            continue;

        struct comparison *comparison = xcalloc(1, sizeof *comparison);

        comparison->name = xstrdup(entry->name);
        comparison->state = COMPARISON_REMOVED;
        VECTOR_PUSH(&report->comparisons, comparison);
    }
}

static void free_check(struct check *check)
{
    for (size_t i = 0; i < check->plans.count; i++)
        string_list_free(&check->plans.items[i].plan.criteria.events);
    free(check->plans.items);
    free(check->names.items);
    free(check->sweeps.items);
    baseline_free(&check->baseline);
    suite_free(&check->suite);
}

void check_run(const struct check_request *request, struct comparison_report *report)
{
    char *suite_path = xstrdup(request->suite_path), plan[17];
    struct check check = {
        .request = request,
        .suite = suite_load(request->suite_path),
        .directory = dirname(suite_path),
    };
    const char *path = request->save_path ?: request->updates ? request->baseline_path : NULL;

    make_plans(&check);
    load_baseline(&check);
    add_sweeps(&check);
    snprintf(plan, sizeof plan, "%016" PRIx64, check.fingerprint);

    struct output_file *file = path ? output_file_open(path) : NULL;

    if (request->merged_paths)
        shards_merge(request->merged_paths, plan, check.sweeps.items, check.sweeps.count);
    else
        sweep_run_all(check.sweeps.items, check.sweeps.count, request->jobs);

    bool all_measured = judge_all(&check, report);

    report_removed(&check, report);
    if (file && request->save_path)
        store(&check,
              (struct baseline){ENGINE_MODEL, request->shard, request->shards, .plan = plan}, file);
    else if (file && all_measured)
        store(&check, (struct baseline){.model = ENGINE_MODEL}, file);
    else if (file)
        output_file_discard(file);
    free_check(&check);
    free(suite_path);
}
