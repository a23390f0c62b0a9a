#include "compare/history.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/fingerprint.h"
#include "base/macros.h"
#include "base/output_file.h"
#include "base/user_cache.h"
#include "compare/baseline.h"
#include "compare/conclude.h"
#include "compare/git.h"
#include "compare/sweep.h"
#include "compare/yaml_file.h"

/* A benchmark that is followed through the commits: an entry, or a row of its harness. */
struct track {
    char *name;
    struct criteria criteria; /* it owns its events */
};

struct walk {
    const struct history_request *request;
    struct benchmarks benchmarks;
    struct history history;
    VECTOR(struct track) tracks; /* in the order in which they are met */
    struct index_map track_names;
    char *store;
};

static void add_commits(struct history *history, char *log)
{
    for (char *rest = log, *line; (line = strsep(&rest, "\n")) && *line;) {
        const char *id = strsep(&line, " "), *date = strsep(&line, " ");

        VECTOR_PUSH(&history->commits, (struct history_commit){xstrdup(id), xstrdup(date ?: ""),
                                                               .subject = xstrdup(line ?: "")});
    }
    free(log);
}

/* A is the first point. A merged branch counts as its merge commit. */
static void list_commits(struct history *history, const char *root, const char *range)
{
    const char *dots = strstr(range, "..") ?: strchr(range, '\0');
    char *start = xasprintf("%.*s", (int)(dots - range), range);

    if (!*start || strstr(range, "..."))
        die("the range should be OLD..NEW, such as HEAD~20..HEAD, not '%s'", range);

    char *first = git_commit(root, start);
    char *last = git_commit(root, *dots && dots[2] ? dots + 2 : "HEAD");

    add_commits(history,
                GIT(root, "log", "--no-show-signature", "--format=%H %cs %s", "-1", first, "--"));
    add_commits(history, GIT(root, "log", "--no-show-signature", "--format=%H %cs %s",
                             "--first-parent", "--reverse", last, "--not", first, "--"));
    if (history->commits.count < 2)
        die("there are no commits in '%s'; the older end comes first", range);
    free(start);
    free(first);
    free(last);
}

/* Counts follow the toolchain, so those of an earlier one must not be taken up again. */
static uint64_t add_toolchain(uint64_t key)
{
    static const char *const variables[] = {"CC",       "CXX",     "CFLAGS",    "CXXFLAGS",
                                            "CPPFLAGS", "LDFLAGS", "RUSTFLAGS", "GOFLAGS"};
    static const char *const tools[] = {"cc", "c++",     "clang", "ld",   "rustc",
                                        "go", "python3", "java",  "node", "/etc/ld.so.cache"};

    for (size_t i = 0; i < COUNT_OF(variables); i++)
        key = fingerprint_add_text(key, getenv(variables[i]) ?: "");
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        char *path = path_search(tools[i]);
        struct stat status;

        if (path && stat(path, &status) == 0)
            key = fingerprint_add(key, &status.st_mtim, sizeof status.st_mtim);
        free(path);
    }
    return key;
}

static char *choose_store(const struct benchmarks *benchmarks)
{
    const struct workspace *workspace = benchmarks->workspace;
    uint64_t key = fingerprint_add_text(ENGINE_MODEL, benchmarks->suite.setup ?: "");

    key = add_toolchain(fingerprint_add_text(key, workspace->directory + strlen(workspace->tree)));
    for (size_t i = 0; i < benchmarks->plans.count; i++) {
        const struct benchmark_plan *benchmark = &benchmarks->plans.items[i];
        const text_list *variables = &benchmark->plan.exact.variables;

        key = fingerprint_add(key, &benchmark->fingerprint, sizeof benchmark->fingerprint);
        if (benchmark->plan.has_harness)
            key = fingerprint_add_text(key, benchmark->plan.filter ?: "");
        for (size_t j = 0; j < variables->count; j++)
            key = fingerprint_add_text(key, getenv(variables->items[j]) ?: variables->items[j]);
    }

    char *name = xasprintf("history/%016" PRIx64, key), *store = user_cache_directory(name);

    free(name);
    return store;
}

static void measure_commit(const struct walk *walk, size_t index, const char *path)
{
    const struct history_commit *commit = &walk->history.commits.items[index];
    size_t count = walk->benchmarks.plans.count;
    struct sweep *sweeps = xcalloc(count, sizeof *sweeps);
    struct output_file *file = output_file_open(path);
    measured_list measured = {0};
    struct baseline point = {ENGINE_MODEL, 1, 1, .plan = xstrdup(basename(walk->store))};

    warn_user("%zu/%zu: measuring %.10s", index + 1, walk->history.commits.count, commit->id);
    workspace_fill(walk->benchmarks.workspace, SIDE_B, commit->id);
    point.failure = benchmarks_set_up(&walk->benchmarks);
    count = point.failure ? 0 : count;
    for (size_t i = 0; i < count; i++) {
        sweeps[i] = (struct sweep){&walk->benchmarks.plans.items[i].plan,
                                   xcalloc(1, sizeof(struct comparison)), .goal = SWEEP_BASELINE};
        sweeps[i].comparison->name = xstrdup(walk->benchmarks.plans.items[i].name);
    }
    sweep_run_all(sweeps, count, walk->request->suite.jobs);
    for (size_t i = 0; i < count; i++)
        sweep_finish(&sweeps[i], &measured);
    for (size_t i = 0; i < measured.count; i++) {
        struct comparison *comparison = measured.items[i].comparison;

        VECTOR_PUSH(&point.entries, (struct baseline_entry){comparison->name, comparison->failure,
                                                            comparison->sides[SIDE_B], NULL});
        comparison->name = comparison->failure = NULL;
        comparison->sides[SIDE_B] = (struct measurement){0};
        comparison_free(comparison);
        harness_criteria_free(&measured.items[i].criteria);
    }
    free(measured.items);
    baseline_write(&point, file->stream);
    output_file_commit(file);
    baseline_free(&point);
    free(sweeps);
}

/* Gives whether the store has the commit, whole. */
static bool read_point(const char *path, struct baseline *point)
{
    size_t length = 0;

    if (access(path, F_OK) != 0)
        return false;

    char *text = yaml_slurp(path, "history", BASELINE_MOST_BYTES, &length);
    char *problem = baseline_parse(point, SHARD_FORMAT, text, length);
    bool is_whole = !problem;

    free(problem);
    free(text);
    return is_whole;
}

static void add_track(struct walk *walk, const char *name, struct criteria criteria)
{
    struct track track = {.criteria = criteria};

    if (index_map_intern(&walk->track_names, fingerprint_add_text(0, name), 0) < walk->tracks.count)
        return;
    track.name = xstrdup(name);
    track.criteria.events = (string_list){0};
    for (size_t i = 0; i < criteria.events.count; i++)
        VECTOR_PUSH(&track.criteria.events, xstrdup(criteria.events.items[i]));
    VECTOR_PUSH(&walk->tracks, track);
}

static void add_tracks(struct walk *walk, const struct plan *plan, const struct baseline *point)
{
    if (!plan->has_harness)
        add_track(walk, plan->name, plan->criteria);
    for (size_t i = 0; plan->has_harness && i < point->entries.count; i++) {
        const struct baseline_entry *entry = &point->entries.items[i];

        if (!harness_rows_own(plan, entry))
            continue;

        struct criteria criteria =
            harness_criteria(plan, &entry->measurement.result, point->entries.count);

        add_track(walk, entry->name, criteria);
        harness_criteria_free(&criteria);
    }
}

static struct baseline visit(struct walk *walk, size_t index)
{
    struct history_commit *commit = &walk->history.commits.items[index];
    char *path = xasprintf("%s/%s.yaml", walk->store, commit->id);
    struct baseline point = {0};

    if ((walk->request->is_fresh && !commit->is_visited) || !read_point(path, &point)) {
        measure_commit(walk, index, path);
        if (!read_point(path, &point))
            die("cannot read '%s' back", path);
    }
    for (size_t i = 0; i < walk->benchmarks.plans.count; i++)
        add_tracks(walk, &walk->benchmarks.plans.items[i].plan, &point);
    commit->is_visited = true;
    commit->is_broken = point.failure;
    if (!commit->failure && point.failure)
        commit->failure = xstrdup(point.failure);
    for (size_t i = 0; !commit->failure && i < point.entries.count; i++)
        if (point.entries.items[i].failure)
            commit->failure =
                xasprintf("%s: %s", point.entries.items[i].name, point.entries.items[i].failure);
    free(path);
    return point;
}

/* Or null, if the benchmark did not run there. */
static struct measurement *measurement_at(struct baseline *point, const char *name)
{
    struct baseline_entry *entry = baseline_find(point, name);

    return entry && !entry->failure ? &entry->measurement : NULL;
}

/* The comparison only borrows the two, until `release`. */
static struct comparison *judge_step(const struct track *benchmark, const struct measurement *a,
                                     const struct measurement *b)
{
    struct comparison *comparison = xcalloc(1, sizeof *comparison);

    *comparison = (struct comparison){.name = xstrdup(benchmark->name), .sides = {*a, *b}};
    conclude_comparison(comparison, &benchmark->criteria);
    return comparison;
}

static void release(struct comparison *comparison)
{
    memset(comparison->sides, 0, sizeof comparison->sides);
    comparison_free(comparison);
}

enum quality {
    QUALITY_GOOD,
    QUALITY_UNKNOWN,
    QUALITY_BAD,
};

/* Beside the first commit. Only the benchmarks in `watched` count; with `narrows`, those that are
 * not bad here leave it. */
static enum quality assess(struct walk *walk, struct baseline *first, size_t index, bool *watched,
                           size_t watched_count, bool narrows)
{
    struct baseline point = visit(walk, index);
    enum quality worst = QUALITY_GOOD;

    for (size_t i = 0; i < watched_count; i++) {
        const struct track *benchmark = &walk->tracks.items[i];
        const struct measurement *a = measurement_at(first, benchmark->name);
        const struct measurement *b = measurement_at(&point, benchmark->name);
        struct comparison *step = a && b && watched[i] ? judge_step(benchmark, a, b) : NULL;
        enum quality quality = watched[i] ? QUALITY_UNKNOWN : QUALITY_GOOD;

        if (step && comparison_is_over_limit(step))
            quality = QUALITY_BAD;
        else if (step && !(step->doubts & DOUBT_UNCLEAR))
            quality = QUALITY_GOOD;
        if (step)
            release(step);
        watched[i] &= !narrows || quality == QUALITY_BAD;
        worst = MAX(worst, quality);
    }
    baseline_free(&point);
    return worst;
}

/* The unvisited commit that is nearest the middle, or 0. */
static size_t next_probe(const struct history *history)
{
    size_t best = 0, twice_middle = history->last_good + history->first_bad;

    for (size_t i = history->last_good + 1; i < history->first_bad; i++)
        if (!history->commits.items[i].is_visited &&
            (!best || labs((long)(2 * i - twice_middle)) < labs((long)(2 * best - twice_middle))))
            best = i;
    return best;
}

static void bisect(struct walk *walk)
{
    struct history *history = &walk->history;
    size_t last = history->commits.count - 1;
    struct baseline first = visit(walk, 0);
    size_t count = walk->tracks.count;
    bool *watched = xcalloc(count + 1, sizeof *watched);

    memset(watched, true, count * sizeof *watched);
    history->first_bad =
        !first.failure && assess(walk, &first, last, watched, count, true) == QUALITY_BAD ? last
                                                                                          : 0;
    for (size_t end = 0; !history->first_bad && end <= last; end += last)
        if (history->commits.items[end].failure)
            die("a bisection needs counts at both ends, and %.10s has none: %s",
                history->commits.items[end].id, history->commits.items[end].failure);
    for (size_t probe; (probe = next_probe(history));) {
        enum quality quality = assess(walk, &first, probe, watched, count, false);

        if (quality != QUALITY_UNKNOWN)
            *(quality == QUALITY_BAD ? &history->first_bad : &history->last_good) = probe;
    }
    baseline_free(&first);
    free(watched);
}

/* The functions go with the move of their own event, or else with the step's first. */
static void hand_over_functions(struct history *history, size_t first_move, struct comparison *step)
{
    size_t chosen = first_move;

    if (!step->functions.event || first_move == history->moves.count)
        return;
    for (size_t i = first_move; i < history->moves.count; i++)
        if (strcmp(step->functions.event, history->moves.items[i].event) == 0)
            chosen = i;
    history->moves.items[chosen].functions = step->functions;
    step->functions = (struct function_changes){0};
}

/* The notes go with the event that gives the verdict. */
static void add_moves(struct history *history, struct comparison *step,
                      const struct history_series *series, size_t from, size_t to)
{
    size_t first_move = history->moves.count;

    for (size_t i = 0; i < step->changes.count; i++) {
        const struct event_change *change = &step->changes.items[i];
        bool is_leading = i == step->leading;
        struct history_move move = {from,
                                    to,
                                    series[i].benchmark,
                                    series[i].event,
                                    change->is_undecided ? "unclear"
                                                         : verdict_name(change->verdict),
                                    change->over_limit,
                                    .change = change->estimate.change};

        if (!change->over_limit && !change->beats_limit && !(is_leading && step->doubts))
            continue;
        if (is_leading) {
            move.differences = step->differences;
            move.advice = step->advice;
            step->differences = step->advice = (string_list){0};
        }
        VECTOR_PUSH(&history->moves, move);
    }
    hand_over_functions(history, first_move, step);
}

/* The latest counts of one benchmark. */
struct trail {
    struct measurement measurement;
    size_t commit, first_series;
};

static void extend_trail(struct walk *walk, const struct track *benchmark, struct trail *trail,
                         struct measurement *measurement, size_t commit)
{
    struct history_series *series = &walk->history.series.items[trail->first_series];

    for (size_t i = 0; i < benchmark->criteria.events.count; i++) {
        int event = result_find_event(&measurement->result, series[i].event);

        if (event < 0)
            continue;
        series[i].values[commit] = result_summarise(&measurement->result, event).mean;
        series[i].is_metric = measurement->result.events.items[event].is_metric;
    }
    if (trail->measurement.result.runs.count) {
        struct comparison *step = judge_step(benchmark, &trail->measurement, measurement);

        add_moves(&walk->history, step, series, trail->commit, commit);
        release(step);
    }
    measurement_free(&trail->measurement);
    trail->measurement = *measurement;
    trail->commit = commit;
    *measurement = (struct measurement){0};
}

static void add_series(struct history *history, const struct track *benchmark)
{
    for (size_t i = 0; i < benchmark->criteria.events.count; i++) {
        double *values = xcalloc(history->commits.count, sizeof *values);

        for (size_t commit = 0; commit < history->commits.count; commit++)
            values[commit] = NAN;
        VECTOR_PUSH(&history->series,
                    (struct history_series){xstrdup(benchmark->name),
                                            xstrdup(benchmark->criteria.events.items[i]),
                                            .values = values});
    }
}

static void follow_counts(struct walk *walk)
{
    VECTOR(struct trail) trails = {0};

    for (size_t commit = 0; commit < walk->history.commits.count; commit++) {
        if (walk->history.is_bisection && !walk->history.commits.items[commit].is_visited)
            continue;

        struct baseline point = visit(walk, commit);

        for (size_t i = 0; i < walk->tracks.count; i++) {
            const struct track *track = &walk->tracks.items[i];
            struct measurement *measurement = measurement_at(&point, track->name);

            if (i == trails.count) {
                VECTOR_PUSH(&trails, (struct trail){.first_series = walk->history.series.count});
                add_series(&walk->history, track);
            }
            if (measurement)
                extend_trail(walk, track, &trails.items[i], measurement, commit);
        }
        baseline_free(&point);
    }
    for (size_t i = 0; i < trails.count; i++)
        measurement_free(&trails.items[i].measurement);
    free(trails.items);
}

struct history history_run(const struct history_request *request)
{
    struct walk walk = {request, benchmarks_load(&request->suite, true),
                        .history.is_bisection = request->bisects};

    list_commits(&walk.history, walk.benchmarks.workspace->root, request->range);
    for (size_t i = 0; i < walk.benchmarks.plans.count; i++) {
        struct benchmark_plan *benchmark = &walk.benchmarks.plans.items[i];

        plan_set_samples(&benchmark->plan, benchmark->seeds, FIRST_SEEDS, benchmark->most_seeds, 1);
        /* Each step is looked at once, and all of them share the false alarms. */
        benchmark->plan.criteria.chances =
            walk.benchmarks.intervals * (walk.history.commits.count - 1);
    }
    walk.store = choose_store(&walk.benchmarks);
    if (request->bisects)
        bisect(&walk);
    follow_counts(&walk);
    benchmarks_free(&walk.benchmarks);
    for (size_t i = 0; i < walk.tracks.count; i++) {
        free(walk.tracks.items[i].name);
        string_list_free(&walk.tracks.items[i].criteria.events);
    }
    free(walk.tracks.items);
    index_map_free(&walk.track_names);
    free(walk.store);
    return walk.history;
}
