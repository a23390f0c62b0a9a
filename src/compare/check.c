#include "compare/check.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <math.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/fingerprint.h"
#include "base/macros.h"
#include "base/output_file.h"
#include "base/terminal.h"
#include "compare/baseline.h"
#include "compare/conclude.h"
#include "compare/git.h"
#include "compare/native_sweep.h"
#include "compare/shards.h"
#include "compare/sweep.h"
#include "compare/yaml_file.h"
#include "exact/paths.h"

enum {
    STORED_NATIVE_RUNS = 30,
    /* Each one's output is kept, to learn which parts of it vary. */
    NATIVE_WARMUPS = 3,
};

struct check {
    const struct check_request *request;
    struct benchmarks benchmarks; /* of all shards */
    struct baseline baseline;     /* entries lose their measurements to the comparisons */
    VECTOR(struct sweep) sweeps;  /* of this shard */
    measured_list measured;       /* what those came to */
    uint64_t fingerprint;
};

char *check_default_baseline(const struct suite_request *suite)
{
    const char *path = suite->path, *dot = strrchr(path, '.');
    bool is_yaml = dot && (strcmp(dot, ".yaml") == 0 || strcmp(dot, ".yml") == 0);

    return xasprintf("%.*s%s.baseline.yaml", (int)(is_yaml ? (size_t)(dot - path) : strlen(path)),
                     path, suite->is_native ? ".native" : "");
}

/* A whole update replaces a baseline of no more use, but never some other file. */
static struct baseline load_baseline(const struct check_request *request)
{
    const char *path = request->baseline_path;
    bool replaces_all = request->updates && !request->suite.filter;
    struct baseline baseline = {0};
    size_t length = 0;

    if (access(path, F_OK) != 0 && errno == ENOENT) {
        if (request->updates)
            return baseline;
        if (!request->suite.path)
            die("there is no baseline '%s'; 'steady bench --save' writes one", path);
        die("there is no baseline '%s' yet; 'steady check%s --update' writes it, and '--against "
            "REVISION' needs none",
            path, request->suite.is_native ? " --native" : "");
    }

    char *text = yaml_slurp(path, "baseline", BASELINE_MOST_BYTES, &length);
    char *problem = baseline_parse(&baseline, BASELINE_FORMAT, text, length);
    bool is_ours = !length || memmem(text, length, BASELINE_FORMAT, strlen(BASELINE_FORMAT));
    bool is_of_other_model = !baseline.is_native && baseline.model != ENGINE_MODEL;

    if (problem && !(replaces_all && is_ours))
        die("%s: %s%s", path, problem,
            is_ours ? "; restore it, or write it anew with 'steady check --update'" : "");
    if (problem)
        warn_user("%s: %s; it will be replaced", path, problem);
    else if (baseline.is_native != request->suite.is_native)
        die("'%s' is for a check %s --native", path, baseline.is_native ? "with" : "without");
    else if (is_of_other_model && !replaces_all)
        die("'%s' holds counts of model %u, which cannot be compared with this release's model %d; "
            "run 'steady check --update' on a commit that passed, and commit the new baseline",
            path, baseline.model, ENGINE_MODEL);
    else if (is_of_other_model)
        baseline_free(&baseline);
    free(problem);
    free(text);
    return baseline;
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

/* A change may bring a spread that the baseline's seeds are too few for. The present side then goes
 * on alone, if they are enough to show their own spread. */
static void choose_samples(const struct check *check, struct benchmark_plan *benchmark,
                           size_t stored)
{
    struct plan *plan = &benchmark->plan;
    size_t intervals = check->benchmarks.intervals;

    if (!check->request->suite.is_native)
        plan_set_samples(plan, MIN(benchmark->seeds, stored), FIRST_SEEDS,
                         MIN(benchmark->most_seeds, stored < FIRST_SEEDS ? stored : SIZE_MAX),
                         intervals);
    else if (check->request->against)
        plan_set_samples(plan, 0, plan_builds(plan) ? FIRST_SEEDS : FIRST_RUNS, MOST_RUNS,
                         intervals);
    else
        plan_set_samples(plan, STORED_NATIVE_RUNS, 0, 0, intervals);
}

/* So that naming one of a baseline's events does not change the machine under it. */
static void adopt_clock(struct exact_options *exact, const struct result *stored)
{
    if (!exact->clock && result_find_fact(&stored->settings, "clock"))
        exact->clock = CLOCK_BY_CYCLES;
}

/* The suite as a whole gets the 5% of false alarms, however it is sharded. */
static void add_sweeps(struct check *check)
{
    const struct check_request *request = check->request;

    check->fingerprint = request->updates;
    for (size_t i = 0; i < check->benchmarks.plans.count; i++) {
        struct benchmark_plan *benchmark = &check->benchmarks.plans.items[i];
        struct baseline_entry *entry = baseline_find(&check->baseline, benchmark->name);
        struct plan *plan = &benchmark->plan;

        add_to_fingerprint(check, benchmark, entry);
        for (size_t j = 0; plan->has_harness && j < check->baseline.entries.count; j++)
            if (harness_rows_own(plan, &check->baseline.entries.items[j]))
                add_to_fingerprint(check, benchmark, entry = &check->baseline.entries.items[j]);
        if (entry && !request->updates && !plan->has_harness)
            adopt_clock(&plan->exact, &entry->measurement.result);
        choose_samples(check, benchmark,
                       entry && !request->updates ? entry->measurement.result.runs.count
                                                  : SIZE_MAX);
        plan->criteria.has_baseline = !request->against && !request->updates;
        plan->criteria.taken_apart = !request->against;
        if (request->against)
            plan->sides[SIDE_A] = plan->sides[SIDE_B];
        if (request->shards && i % request->shards != request->shard - 1)
            continue;

        struct comparison *comparison = xcalloc(1, sizeof *comparison);

        comparison->name =
            xstrdup(*benchmark->name ? benchmark->name : plan->sides[SIDE_B].command);
        if (entry && !plan->has_harness) {
            comparison->sides[SIDE_A] = entry->measurement;
            entry->measurement = (struct measurement){0};
        }
        VECTOR_PUSH(&check->sweeps, (struct sweep){
                                        .plan = plan,
                                        .comparison = comparison,
                                        .annotation = request->annotation,
                                        .goal = request->updates   ? SWEEP_BASELINE
                                                : request->against ? SWEEP_COMPARE
                                                                   : SWEEP_CHECK,
                                    });
        if (plan->has_harness)
            harness_rows_adopt(&check->sweeps.items[check->sweeps.count - 1].rows, plan,
                               &check->baseline, SIDE_A);
    }
}

static void set_up(const struct check *check, const char *what)
{
    progress_show("building %s", what);

    char *failure = benchmarks_set_up(&check->benchmarks);

    progress_clear();
    if (failure)
        die("%s: %s", what, failure);
}

/* The present side goes first: its build is the likelier to be broken. */
static void build_sides(const struct check *check, struct comparison_report *report)
{
    struct workspace *workspace = check->benchmarks.workspace;

    report->commits[SIDE_A] = git_commit(workspace->root, check->request->against);
    workspace_fill(workspace, SIDE_B, NULL);
    set_up(check, "the working tree");
    workspace_fill(workspace, SIDE_A, report->commits[SIDE_A]);
    set_up(check, check->request->against);
}

static void measure(struct check *check)
{
    const struct suite_request *suite = &check->request->suite;

    if (!suite->is_native)
        sweep_run_all(check->sweeps.items, check->sweeps.count, suite->jobs);
    for (size_t i = 0; suite->is_native && i < check->sweeps.count; i++) {
        const struct sweep *sweep = &check->sweeps.items[i];
        const struct native_plan native = {
            .events = CONTAINER_OF(sweep->plan, struct benchmark_plan, plan)->native_events,
            .warmups = NATIVE_WARMUPS,
            .runs_per_layout = 1,
            .budget_ns = BUDGET_S * NS_PER_SECOND,
        };

        native_sweep_run(sweep->plan, &native, sweep->comparison);
    }
}

/* `stored` only borrows from the comparisons, and from `kept`. */
static void store(const struct check *check, struct baseline stored, const struct baseline *kept,
                  struct output_file *file)
{
    for (size_t i = 0; i < check->measured.count; i++) {
        const struct comparison *comparison = check->measured.items[i].comparison;

        if (comparison->state != COMPARISON_REMOVED)
            VECTOR_PUSH(&stored.entries,
                        (struct baseline_entry){comparison->name, comparison->failure,
                                                comparison->sides[SIDE_B], stored.commit});
    }
    for (size_t i = 0; i < kept->entries.count; i++)
        if (!benchmarks_are_chosen(&check->benchmarks, &kept->entries.items[i]))
            VECTOR_PUSH(&stored.entries, kept->entries.items[i]);
    baseline_write(&stored, file->stream);
    if (ftello(file->stream) > BASELINE_MOST_BYTES)
        die("'%s' would be larger than the %d MiB that can be read; split the suite", file->path,
            BASELINE_MOST_BYTES >> 20);
    output_file_commit(file);
    free(stored.entries.items);
}

/* Another update may have come in while this one measured, so what a filter leaves alone is read
 * again, under a lock. That is on the directory, since the file is replaced. */
static void update_baseline(const struct check *check, struct output_file *file)
{
    const struct check_request *request = check->request;
    char *path = xstrdup(file->final_path ?: file->path);
    char *commit = GIT_TRY(check->benchmarks.directory, "rev-parse", "--verify", "HEAD");
    int lock = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    flock(lock, LOCK_EX);

    struct baseline kept = request->suite.filter ? load_baseline(request) : (struct baseline){0};

    store(check,
          (struct baseline){ENGINE_MODEL, .is_native = request->suite.is_native, .commit = commit},
          &kept, file);
    close(lock);
    baseline_free(&kept);
    free(commit);
    free(path);
}

static struct criteria final_criteria(const struct check *check, struct criteria criteria)
{
    if (check->request->updates) {
        criteria.limit = NAN;
        criteria.limits.count = 0;
        criteria.is_strict = false;
    }
    return criteria;
}

static void advise_profile(struct comparison *comparison)
{
    const struct result *result = &comparison->sides[SIDE_B].result;
    const char *own_name = result_find_fact(&result->settings, HARNESS_ROW_SETTING);

    if (!own_name || !comparison_is_over_limit(comparison))
        return;

    char *name = shell_quote(own_name), *command = shell_quote(result->command);

    VECTOR_PUSH(
        &comparison->advice,
        xasprintf("\"steady profile --benchmark %s %s\" shows where its work goes", name, command));
    free(name);
    free(command);
}

/* Gives whether all were measured. */
static bool conclude_all(struct check *check, struct comparison_report *report)
{
    bool all_measured = true;

    for (size_t i = 0; i < check->sweeps.count; i++)
        sweep_finish(&check->sweeps.items[i], &check->measured);
    if (!check->measured.count && !check->request->shards)
        die("--filter: no benchmark's name matches '%s'", check->request->suite.filter);
    for (size_t i = 0; i < check->measured.count; i++) {
        struct comparison *comparison = check->measured.items[i].comparison;
        struct criteria criteria = final_criteria(check, check->measured.items[i].criteria);

        if (comparison->state == COMPARISON_REMOVED) {
            VECTOR_PUSH(&report->comparisons, conclude_removed(comparison->name, &criteria));
            continue;
        }
        if ((comparison->failure || comparison->earlier_failure) && check->request->against &&
            !check->benchmarks.suite.setup)
            VECTOR_PUSH(
                &comparison->advice,
                xstrdup("each side is a fresh copy without the files that git ignores; "
                        "if it needs building, give the suite a line such as 'setup: make'"));
        conclude_comparison(comparison, &criteria);
        advise_profile(comparison);
        all_measured &= !comparison->failure;
        VECTOR_PUSH(&report->comparisons, comparison);
    }
    for (size_t i = 0; !check->request->shards && i < check->baseline.entries.count; i++) {
        const struct baseline_entry *entry = &check->baseline.entries.items[i];
        struct criteria criteria =
            final_criteria(check, check->benchmarks.plans.items[0].plan.criteria);

        if (entry->measurement.result.command && benchmarks_are_chosen(&check->benchmarks, entry))
            VECTOR_PUSH(&report->comparisons, conclude_removed(entry->name, &criteria));
    }
    return all_measured;
}

/* A program that lists its directory, as Python does, must not count a baseline's arrival. */
static void hide_baselines(const struct check_request *request)
{
    for (int is_native = 0; request->suite.path && is_native < 2; is_native++) {
        char *path = check_default_baseline(
            &(struct suite_request){.path = request->suite.path, .is_native = is_native});

        exact_hide_file(path);
        free(path);
    }
    if (request->baseline_path)
        exact_hide_file(request->baseline_path);
}

void check_run(const struct check_request *request, struct comparison_report *report)
{
    struct check check = {request, benchmarks_load(&request->suite, request->against),
                          .fingerprint = 0};
    const char *path = request->save_path ?: request->updates ? request->baseline_path : NULL;
    char plan[17];

    if (!request->against && request->baseline_path)
        check.baseline = load_baseline(request);
    report->commits[SIDE_A] = check.baseline.commit ? xstrdup(check.baseline.commit) : NULL;
    hide_baselines(request);
    add_sweeps(&check);
    snprintf(plan, sizeof plan, "%016" PRIx64, check.fingerprint);

    struct output_file *file = path ? output_file_open(path) : NULL;

    if (request->against)
        build_sides(&check, report);
    else if (!request->merged_paths)
        set_up(&check, request->suite.path ?: "the benchmarks");
    if (request->merged_paths)
        shards_merge(request->merged_paths, plan, check.sweeps.items, check.sweeps.count);
    else
        measure(&check);

    bool all_measured = conclude_all(&check, report);

    if (file && request->save_path)
        store(&check,
              (struct baseline){ENGINE_MODEL, request->shard, request->shards, .plan = plan},
              &(struct baseline){0}, file);
    else if (file && all_measured)
        update_baseline(&check, file);
    else if (file)
        output_file_discard(file);
    for (size_t i = 0; i < check.measured.count; i++) {
        if (check.measured.items[i].comparison->state == COMPARISON_REMOVED)
            comparison_free(check.measured.items[i].comparison);
        harness_criteria_free(&check.measured.items[i].criteria);
    }
    free(check.measured.items);
    free(check.sweeps.items);
    baseline_free(&check.baseline);
    benchmarks_free(&check.benchmarks);
}
