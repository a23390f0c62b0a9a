#include "compare/sweep.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/terminal.h"

/* A count that falls by more than this at half speed, and by more than the seeds move it, is set by
 * the clock. */
#define CLOCK_DROP 0.05

/* A harness that runs as a plain command is taken to do fixed work only if it stays within this. */
#define HARNESS_DRIFT 0.001

/* How far beyond the running benchmarks to look for work on the side that is in place. */
#define LOOKAHEAD_PER_JOB 4

/* Without -j, runs may take spare cores, but so few and so small that they cannot exhaust memory.
 */
#define MOST_SPARE_JOBS 4
#define SMALL_RUN_BYTES (512 * MIB)

struct pool {
    struct sweep *sweeps;
    size_t count, first_unfinished;
    size_t jobs, running;
    bool is_unasked;   /* no number of jobs was given */
    bool is_exclusive; /* the one running task must stay alone */
};

static bool is_measured(const struct sweep *sweep, enum side side)
{
    return sweep->plan->sides[side].command &&
           (side == SIDE_B || !sweep->comparison->earlier_failure);
}

static void add_tasks(struct sweep *sweep, enum sample_kind kind, uint64_t seed)
{
    for (enum side side = SIDE_A; side < SIDES; side++)
        if (is_measured(sweep, side))
            VECTOR_PUSH(&sweep->tasks, (struct sample){
                                           .plan = sweep->plan,
                                           .comparison = sweep->comparison,
                                           .kind = kind,
                                           .side = side,
                                           .seed = seed,
                                           .annotation = sweep->annotation,
                                           .keeps_profile = sweep->always_profiles,
                                           .is_for_storage = sweep->goal == SWEEP_BASELINE,
                                           .rows = sweep->plan->has_harness ? &sweep->rows : NULL,
                                           .context = sweep,
                                       });
}

static void open_input(struct sweep *sweep)
{
    const struct plan *plan = sweep->plan;
    char *path = plan_input_path(plan);

    sweep->input_fd = open(path, O_RDONLY | O_CLOEXEC);
    if (sweep->input_fd < 0)
        comparison_fail(sweep->comparison, "cannot read the input '%s': %s", plan->input,
                        strerror(errno));
    else
        sweep->input = exact_input_create(sweep->input_fd);
    free(path);
}

static void close_input(struct sweep *sweep)
{
    if (sweep->input_fd <= 0)
        return;
    exact_input_free(sweep->input);
    close(sweep->input_fd);
    sweep->input = NULL;
    sweep->input_fd = 0;
}

static int order_by_seed(const void *left, const void *right)
{
    const struct result_run *one = left, *other = right;

    return (one->seed > other->seed) - (one->seed < other->seed);
}

static bool needs_more_seeds(struct sweep *sweep)
{
    struct comparison *comparison = sweep->comparison;
    const struct criteria *criteria = &sweep->plan->criteria;

    for (enum side side = SIDE_A; side < SIDES; side++) {
        struct result *result = &comparison->sides[side].result;

        if (is_measured(sweep, side))
            qsort(result->runs.items, result->runs.count, sizeof *result->runs.items,
                  order_by_seed);
    }
    if (sweep->plan->has_harness)
        return sweep->samples < sweep->plan->most_samples &&
               harness_rows_need_seeds(&sweep->rows, sweep->plan, sweep->goal == SWEEP_BASELINE);
    judge_changes(comparison, criteria);
    if (sweep->samples == sweep->plan->most_samples)
        return false;
    return sweep->goal == SWEEP_BASELINE
               ? !judge_is_enough_for_baseline(&comparison->sides[SIDE_B].result, criteria)
               : !judge_is_settled(comparison, criteria);
}

static void add_seeds(struct sweep *sweep)
{
    const struct plan *plan = sweep->plan;
    size_t look = stats_next_look(sweep->samples, plan->first_samples, plan->most_samples);

    sweep->stage = STAGE_SEEDS;
    for (; sweep->samples < look; sweep->samples++) {
        add_tasks(sweep, SAMPLE_COUNTS, plan->exact.seed + sweep->samples);
        if (plan->has_harness && !plan->harness_clock)
            add_tasks(sweep, SAMPLE_FORECAST, plan->exact.seed + sweep->samples);
    }
}

static void warn_of_clock(struct sweep *sweep, enum side side)
{
    struct result *result = &sweep->comparison->sides[side].result;
    double slowed = (double)sweep->half_speed_count[side];
    const struct harness *harness = sweep->printed_by[side];

    if (!(slowed || harness) || !is_measured(sweep, side))
        return;

    struct summary usual = result_summarise(result, 0);

    if (harness &&
        (slowed < usual.min * (1 - HARNESS_DRIFT) || slowed > usual.max * (1 + HARNESS_DRIFT)))
        result_add_caveat(result, CAVEAT_CLOCK_SIZED,
                          "this is a harness (%s), which sizes its work by the clock, so a change "
                          "of speed would not show in its count; use 'harness: auto' in a suite, "
                          "or 'steady bench'",
                          harness->name);
    else if (harness && side == SIDE_B)
        VECTOR_PUSH(&sweep->comparison->warnings,
                    xasprintf("this is a harness (%s), and the count is of all that it does; "
                              "'harness: auto' or 'steady bench' judges each benchmark",
                              harness->name));
    else if (!harness && slowed < usual.min * (1 - CLOCK_DROP) - (usual.max - usual.min))
        result_add_caveat(result, CAVEAT_CLOCK_SIZED,
                          "the program sizes its work by the clock (it does less on a slower "
                          "machine), so a change of speed would not show in its count; give it a "
                          "fixed amount of work");
}

static bool needs_profile(const struct sweep *sweep)
{
    for (size_t i = 0; i < sweep->comparison->changes.count; i++) {
        const struct event_change *change = &sweep->comparison->changes.items[i];

        if (change->is_undecided || (change->verdict && change->verdict != VERDICT_SAME))
            return true;
    }
    return sweep->always_profiles || annotation_is_wished(&sweep->annotation.wishes) ||
           sweep->goal == SWEEP_BASELINE;
}

/* A baseline holds the profile of its first seed. */
static void add_profiles(struct sweep *sweep)
{
    sweep->stage = STAGE_PROFILE;
    if (sweep->plan->has_harness)
        return;
    warn_of_clock(sweep, SIDE_A);
    warn_of_clock(sweep, SIDE_B);
    if (!sweep->comparison->failure && needs_profile(sweep))
        add_tasks(sweep, SAMPLE_PROFILE,
                  sweep->goal == SWEEP_COMPARE ? judge_typical_seed(sweep->comparison)
                                               : sweep->plan->exact.seed);
}

static void next_stage(struct sweep *sweep)
{
    sweep->tasks.count = sweep->started = sweep->finished = 0;
    if (sweep->comparison->failure || sweep->stage == STAGE_PROFILE) {
        sweep->stage = STAGE_DONE;
        close_input(sweep);
        free(sweep->tasks.items);
    } else if (sweep->stage == STAGE_NEW) {
        sweep->stage = STAGE_TRIAL;
        add_tasks(sweep, SAMPLE_TRIAL, sweep->plan->exact.seed);
    } else if (sweep->stage == STAGE_TRIAL || needs_more_seeds(sweep)) {
        add_seeds(sweep);
    } else {
        add_profiles(sweep);
    }
}

static bool has_task(const struct sweep *sweep)
{
    return sweep->started < sweep->tasks.count && !sweep->comparison->failure;
}

static bool has_hooks(const struct plan *plan)
{
    return plan_builds(plan) || plan->sides[SIDE_A].prepare || plan->sides[SIDE_B].prepare;
}

/* Makes a task of the side that is in place the next one, if there is any. Builds keep their order.
 */
static bool prefer_placed_side(struct sweep *sweep)
{
    struct sample *next = &sweep->tasks.items[sweep->started];

    for (size_t i = 0; sweep->started + i < sweep->tasks.count; i++) {
        struct sample task = next[i];

        if (task.side == sweep->plan->workspace->placed && (!i || !plan_builds(sweep->plan))) {
            memmove(next + 1, next, i * sizeof task);
            *next = task;
            return true;
        }
    }
    return false;
}

/* Whether its runs cannot disturb each other, a time limit or what the user sees. */
static bool is_harmless(const struct sweep *sweep)
{
    const struct plan *plan = sweep->plan;

    return !plan->exact.real_trees.count && !plan->exact.host_network && !plan->exact.timeout_ns &&
           !plan->shows_output && sweep->host_peak_bytes &&
           sweep->host_peak_bytes <= SMALL_RUN_BYTES;
}

static bool may_run_beside_itself(const struct pool *pool, const struct sweep *sweep)
{
    bool is_in_suite = sweep->plan->name && *sweep->plan->name;

    return is_harmless(sweep) || (!pool->is_unasked && !is_in_suite);
}

/* The sweep whose next task may start now, or null. */
static struct sweep *next_ready(struct pool *pool)
{
    size_t waiting = 0;

    for (size_t i = pool->first_unfinished; !pool->is_exclusive && i < pool->count; i++) {
        struct sweep *sweep = &pool->sweeps[i];

        while (sweep->stage != STAGE_DONE && !sweep->running && !has_task(sweep))
            next_stage(sweep);
        if (sweep->stage == STAGE_DONE) {
            pool->first_unfinished += i == pool->first_unfinished;
        } else if (has_task(sweep) && (!sweep->running || may_run_beside_itself(pool, sweep))) {
            if (!sweep->plan->workspace || prefer_placed_side(sweep) || !pool->running)
                return has_hooks(sweep->plan) && pool->running ? NULL : sweep;
            if (++waiting == LOOKAHEAD_PER_JOB * pool->jobs)
                break;
        }
        if (pool->is_unasked && sweep->running) /* so no other benchmark starts */
            break;
    }
    return NULL;
}

static void show_progress(const struct pool *pool, const struct sweep *sweep,
                          const struct sample *task)
{
    const char *label = sweep->comparison->name ?: task->side == SIDE_A ? "A" : "B";

    if (sweep->plan->shows_output)
        return;
    if (pool->count > 1)
        progress_show("%zu/%zu %s: seed %" PRIu64, (size_t)(sweep - pool->sweeps) + 1, pool->count,
                      label, task->seed);
    else
        progress_show("%s: seed %" PRIu64, label, task->seed);
}

static void find_programs(struct sweep *sweep, const struct sample *task)
{
    char *problem = harness_rows_find_programs(&sweep->rows, sweep->plan, task->side, task->seed);

    if (problem)
        comparison_fail(sweep->comparison, "%s", problem);
    free(problem);
}

/* That is known only once a harness is recognised. */
static bool is_needless(const struct sample *task)
{
    const struct harness_programs *programs = task->rows ? &task->rows->programs[task->side] : NULL;

    if (programs && task->kind == SAMPLE_TRIAL)
        return !harness_programs_gain_clock(programs);
    return programs && task->kind == SAMPLE_FORECAST &&
           (!programs->harness->read || programs->harness->times_twice);
}

static void start_task(struct pool *pool, struct sweep *sweep)
{
    const struct plan *plan = sweep->plan;
    struct sample *task = &sweep->tasks.items[sweep->started++];

    if (!is_measured(sweep, task->side))
        return;
    show_progress(pool, sweep, task);

    bool is_ready =
        plan_get_ready(plan, task->side, task->seed, &sweep->last_build, sweep->comparison);

    /* A hook may have replaced a file, and each copy has its own. A pipe cannot be read again, so
     * its recording stays. */
    if ((has_hooks(plan) || plan->workspace) && !sweep->running &&
        lseek(sweep->input_fd, 0, SEEK_CUR) >= 0)
        close_input(sweep);
    if (is_ready && !sweep->input)
        open_input(sweep);
    if (task->rows && !sweep->comparison->failure)
        find_programs(sweep, task);
    if (sweep->comparison->failure) {
        comparison_blame_side(sweep->comparison, task->side);
        return;
    }
    if (is_needless(task))
        return;
    sample_start(task, sweep->input);
    task->is_running = true;
    sweep->running++;
    pool->running++;
    pool->is_exclusive = has_hooks(plan);
}

static void finish_task(struct sweep *sweep, struct sample *task)
{
    struct exact_run *run = task->ended;

    sweep->running--;
    if (sweep->comparison->failure || !is_measured(sweep, task->side)) {
        sample_discard(task, run);
        return;
    }

    int status = exact_finished(run) ? sweep->failure_status : exact_exit_status(run);

    sweep->host_peak_bytes = MAX(sweep->host_peak_bytes, run->host_peak_bytes);

    char *failure = sample_finish(task, run, &sweep->half_speed_count[task->side]);

    sweep->printed_by[task->side] = task->printed_by ?: sweep->printed_by[task->side];
    if (failure) {
        sweep->failure_status = status;
        comparison_fail(sweep->comparison, "%s", failure);
        comparison_blame_side(sweep->comparison, task->side);
    }
    free(failure);
}

/* Runs are taken in the order of their starts, so that a report does not show which ended first. */
static void note_end(struct pool *pool, struct exact_run *run)
{
    struct sample *task = run->job.context;
    struct sweep *sweep = task->context;

    task->is_running = pool->is_exclusive = false;
    task->ended = run;
    pool->running--;
    while (sweep->finished < sweep->started && !sweep->tasks.items[sweep->finished].is_running) {
        task = &sweep->tasks.items[sweep->finished++];
        if (task->ended)
            finish_task(sweep, task);
    }
}

static size_t spare_jobs(void)
{
    cpu_set_t cores;

    return sched_getaffinity(0, sizeof cores, &cores) ? MOST_SPARE_JOBS
                                                      : MIN(CPU_COUNT(&cores), MOST_SPARE_JOBS);
}

void sweep_run_all(struct sweep *sweeps, size_t count, size_t jobs)
{
    struct pool pool = {sweeps, count, .jobs = jobs ?: spare_jobs(), .is_unasked = !jobs};

    interrupt_catch();
    for (;;) {
        struct sweep *ready =
            pool.running < pool.jobs && !interrupt_signal() ? next_ready(&pool) : NULL;

        if (ready)
            start_task(&pool, ready);
        else if (pool.running)
            note_end(&pool, exact_wait());
        else
            break;
    }
    progress_clear();
    interrupt_reraise();
    interrupt_release();
}

void sweep_finish(struct sweep *sweep, measured_list *list)
{
    if (sweep->plan->has_harness)
        harness_rows_finish(&sweep->rows, sweep->plan, sweep->comparison, list);
    else
        VECTOR_PUSH(list, (struct measured){sweep->comparison,
                                            harness_criteria_copy(&sweep->plan->criteria)});
}
