#include "compare/sweep.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <paths.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/terminal.h"
#include "compare/capture.h"
#include "exact/exact.h"
#include "exact/profile.h"

/* A count that falls by more than this at half speed, and by more than the seeds move it, is set by
 * the clock. */
#define CLOCK_DROP 0.05

struct sweep_task {
    struct sweep *sweep;
    enum side side;
    uint64_t seed;
    struct command_line command;
    int capture_fd;
};

struct pool {
    struct sweep *sweeps;
    size_t count, first_unfinished;
    size_t running;
    bool is_exclusive; /* the one running task must stay alone */
    int null_fd;
};

static void add_tasks(struct sweep *sweep, uint64_t seed)
{
    for (enum side side = SIDE_A; side < SIDES; side++) {
        if (!sweep->plan->sides[side].command)
            continue;

        struct sweep_task *task = xcalloc(1, sizeof *task);

        *task = (struct sweep_task){sweep, side, seed, plan_command(sweep->plan, side, seed), -1};
        VECTOR_PUSH(&sweep->tasks, task);
    }
}

static void clear_tasks(struct sweep *sweep)
{
    for (size_t i = 0; i < sweep->tasks.count; i++) {
        command_line_free(&sweep->tasks.items[i]->command);
        free(sweep->tasks.items[i]);
    }
    sweep->tasks.count = sweep->started = 0;
}

static void open_input(struct sweep *sweep)
{
    const struct plan *plan = sweep->plan;
    const char *name = plan->input ?: _PATH_DEVNULL;
    char *path = *name == '/' ? xstrdup(name) : xasprintf("%s/%s", plan->directory ?: ".", name);

    sweep->input_fd = open(path, O_RDONLY | O_CLOEXEC);
    if (sweep->input_fd < 0)
        comparison_fail(sweep->comparison, "cannot read the input '%s': %s", name, strerror(errno));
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

        if (sweep->plan->sides[side].command)
            qsort(result->runs.items, result->runs.count, sizeof *result->runs.items,
                  order_by_seed);
    }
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
    while (sweep->samples < look)
        add_tasks(sweep, plan->exact.seed + sweep->samples++);
}

static void warn_of_clock(struct sweep *sweep, enum side side)
{
    struct result *result = &sweep->comparison->sides[side].result;
    double slowed = (double)sweep->half_speed_count[side];

    if (!sweep->half_speed_count[side])
        return;

    struct summary usual = result_summarise(result, 0);

    if (slowed < usual.min * (1 - CLOCK_DROP) - (usual.max - usual.min))
        result_add_caveat(result, CAVEAT_CLOCK_SIZED,
                          "the program sizes its work by the clock (it does less on a slower "
                          "machine), so a change of speed would not show in its count; give it a "
                          "fixed amount of work");
}

static bool needs_profile(const struct sweep *sweep)
{
    enum verdict verdict = sweep->comparison->changes.items[0].verdict;

    if (sweep->plan->exact.events.items[0].counter == COUNTER_CONTEXT_SWITCHES)
        return false;
    return sweep->always_profiles || sweep->goal == SWEEP_BASELINE || verdict == VERDICT_SLOWER ||
           verdict == VERDICT_FASTER;
}

/* A baseline holds the profile of its first seed. */
static void add_profiles(struct sweep *sweep)
{
    sweep->stage = STAGE_PROFILE;
    warn_of_clock(sweep, SIDE_A);
    warn_of_clock(sweep, SIDE_B);
    if (!sweep->comparison->failure && needs_profile(sweep))
        add_tasks(sweep, sweep->goal == SWEEP_COMPARE ? judge_typical_seed(sweep->comparison)
                                                      : sweep->plan->exact.seed);
}

static void next_stage(struct sweep *sweep)
{
    clear_tasks(sweep);
    if (sweep->comparison->failure || sweep->stage == STAGE_PROFILE) {
        sweep->stage = STAGE_DONE;
        close_input(sweep);
        free(sweep->tasks.items);
    } else if (sweep->stage == STAGE_NEW) {
        sweep->stage = STAGE_TRIAL;
        add_tasks(sweep, sweep->plan->exact.seed);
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

/* The sweep whose next task may start now, or null. */
static struct sweep *next_ready(struct pool *pool)
{
    for (size_t i = pool->first_unfinished; !pool->is_exclusive && i < pool->count; i++) {
        struct sweep *sweep = &pool->sweeps[i];

        while (sweep->stage != STAGE_DONE && !sweep->running && !has_task(sweep))
            next_stage(sweep);
        if (sweep->stage == STAGE_DONE) {
            pool->first_unfinished += i == pool->first_unfinished;
        } else if (has_task(sweep) && (!sweep->running || sweep->goal == SWEEP_COMPARE)) {
            return has_hooks(sweep->plan) && pool->running ? NULL : sweep;
        }
    }
    return NULL;
}

static void halve_speed(struct engine_settings *settings, void *task)
{
    (void)task;
    settings->half_speed = true;
}

static void show_progress(const struct pool *pool, const struct sweep_task *task)
{
    const struct sweep *sweep = task->sweep;
    const char *label = sweep->comparison->name ?: task->side == SIDE_A ? "A" : "B";

    if (sweep->plan->shows_output)
        return;
    if (pool->count > 1)
        progress_show("%zu/%zu %s: seed %" PRIu64, (size_t)(sweep - pool->sweeps) + 1, pool->count,
                      label, task->seed);
    else
        progress_show("%s: seed %" PRIu64, label, task->seed);
}

static void start_task(struct pool *pool, struct sweep *sweep)
{
    const struct plan *plan = sweep->plan;
    struct sweep_task *task = sweep->tasks.items[sweep->started++];

    show_progress(pool, task);
    if (!plan_get_ready(plan, task->side, task->seed, &sweep->last_build, sweep->comparison))
        return;
    /* A hook may have replaced a file. A pipe cannot be read again, so its recording stays. */
    if (has_hooks(plan) && lseek(sweep->input_fd, 0, SEEK_CUR) >= 0)
        close_input(sweep);
    if (!sweep->input)
        open_input(sweep);
    if (!sweep->input)
        return;
    task->capture_fd = capture_open();

    struct exact_job job = {
        .options = plan->exact,
        .command = &task->command,
        .directory = plan->directory,
        .input = sweep->input,
        .output_fd = plan->shows_output ? STDERR_FILENO : pool->null_fd,
        .error_fd = plan->shows_output ? 0 : task->capture_fd,
        .adjust = sweep->stage == STAGE_TRIAL ? halve_speed : NULL,
        .context = task,
    };

    job.options.seed = task->seed;
    if (sweep->stage == STAGE_PROFILE) {
        job.options.events.count = 1;
        job.profile =
            sweep->always_profiles && sweep->goal == SWEEP_COMPARE ? PROFILE_CALLS : PROFILE_FLAT;
    }
    exact_start(&job);
    sweep->running++;
    pool->running++;
    pool->is_exclusive = has_hooks(plan);
}

static void fail_task(const struct sweep_task *task, const struct exact_run *run)
{
    struct sweep *sweep = task->sweep;
    const char *who = sweep->comparison->name ? "the command" : task->side == SIDE_A ? "A" : "B";
    const char *message = run->record->outcome.message;
    char *output = capture_last_lines(task->capture_fd);
    int length = (int)strnlen(message, sizeof run->record->outcome.message);

    length -= length && message[length - 1] == '\n';
    if (!sweep->comparison->failure && !exact_finished(run))
        sweep->failure_status = exact_exit_status(run);
    if (exact_finished(run))
        comparison_fail(sweep->comparison, "%s failed with status %d at seed %" PRIu64 ": %s%s",
                        who, exact_exit_status(run), task->seed, task->command.text, output);
    else
        comparison_fail(sweep->comparison, "%s did not finish at seed %" PRIu64 ": %s\n%.*s%s", who,
                        task->seed, task->command.text, length, message, output);
    free(output);
}

static void keep_trial(const struct sweep_task *task, const struct exact_run *run)
{
    struct result trial = exact_result_create(&run->job);

    task->sweep->half_speed_count[task->side] = exact_result_add(&trial, run)->values[0].count;
    result_free(&trial);
}

static void keep_sample(const struct sweep_task *task, const struct exact_run *run)
{
    struct result *result = &task->sweep->comparison->sides[task->side].result;

    if (!result->command) {
        *result = exact_result_create(&run->job);
        exact_result_describe_inputs(result, &run->job);
    }
    exact_result_add(result, run);
}

/* The profile is a second run of its seed, and so a test that counts repeat. */
static void keep_profile(const struct sweep_task *task, const struct exact_run *run)
{
    struct measurement *side = &task->sweep->comparison->sides[task->side];
    const struct result_run *first =
        &side->result.runs.items[task->seed - task->sweep->plan->exact.seed];

    side->profile = exact_profile(run, false);
    if (profile_total(side->profile, 0) != first->values[0].count)
        result_add_caveat(&side->result, CAVEAT_UNREPEATED,
                          "a second run of one seed gave another count, so something changes "
                          "between runs; 'steady verify' names it");
}

static void finish_task(struct pool *pool, struct exact_run *run)
{
    struct sweep_task *task = run->job.context;
    struct sweep *sweep = task->sweep;
    bool succeeded = exact_finished(run) && exact_exit_status(run) == 0;

    /* A program with deadlines of its own may fail only at half speed. */
    if (!succeeded && sweep->stage != STAGE_TRIAL)
        fail_task(task, run);
    else if (succeeded && sweep->stage == STAGE_TRIAL)
        keep_trial(task, run);
    else if (succeeded && sweep->stage == STAGE_SEEDS)
        keep_sample(task, run);
    else if (succeeded)
        keep_profile(task, run);
    close(task->capture_fd);
    exact_run_free(run);
    sweep->running--;
    pool->running--;
    pool->is_exclusive = false;
}

void sweep_run_all(struct sweep *sweeps, size_t count, size_t jobs)
{
    struct pool pool = {sweeps, count, .null_fd = open(_PATH_DEVNULL, O_WRONLY | O_CLOEXEC)};

    if (pool.null_fd < 0)
        die_errno("cannot open " _PATH_DEVNULL);
    interrupt_catch();
    for (;;) {
        struct sweep *ready = pool.running < jobs && !interrupt_signal() ? next_ready(&pool) : NULL;

        if (ready)
            start_task(&pool, ready);
        else if (pool.running)
            finish_task(&pool, exact_wait());
        else
            break;
    }
    progress_clear();
    interrupt_reraise();
    interrupt_release();
    close(pool.null_fd);
}
