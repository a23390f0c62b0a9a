#include "native/timing.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/monotonic.h"
#include "base/terminal.h"
#include "native/error_log.h"
#include "native/warnings.h"
#include "stats/order.h"

#define REDRAW_NS (100 * NS_PER_MS)
#define SAVE_NS (500 * NS_PER_MS)

enum {
    BAR_CELLS = 24,
    RUNNING_PER_SAVING = 50, /* so that saving, which takes ever longer, stays a small part */
    STATUS_INTERRUPTED = 130,
};

const char *const hook_options[HOOK_COUNT] = {"--setup", "--prepare", "--conclude", "--cleanup"};

/* Benchmarks that are interleaved. */
struct group {
    const struct timing_plan *plan;
    struct benchmark *benchmarks;
    size_t count, groups_left;
    bool warming_up;
    uint64_t runs_done; /* in this phase, by all of them */
    int64_t start_ns, drawn_ns;
};

static void show_last_errors(void)
{
    char *lines = error_log_last_lines(), *rest = lines + (*lines != '\0');

    while (*lines && rest) {
        fputs("  ", stderr);
        terminal_put_text(stderr, strsep(&rest, "\n"));
        fputc('\n', stderr);
    }
    free(lines);
}

static void save_if_due(const struct timing_plan *plan)
{
    static int64_t due_ns;
    int64_t start_ns = monotonic_ns();

    if (plan->save && due_ns && start_ns >= due_ns)
        plan->save(plan->context);
    if (start_ns >= due_ns)
        due_ns = start_ns + MAX(SAVE_NS, RUNNING_PER_SAVING * (monotonic_ns() - start_ns));
}

static int run_hook(const struct benchmark *benchmark, enum hook hook)
{
    const struct command_line *command = &benchmark->hooks[hook];

    if (!command->argv)
        return 0;

    struct native_outcome outcome = native_run_hook(&benchmark->settings, command);

    if (outcome.end == NATIVE_INTERRUPTED)
        return STATUS_INTERRUPTED;
    if (outcome.exit_status == 0)
        return 0;
    progress_clear();
    warn_user("the %s command failed with status %d: %s; add '|| true' to it if that is no matter, "
              "or use --show-output to see why",
              hook_options[hook], outcome.exit_status, command->text);
    show_last_errors();
    return EXIT_FAILURE;
}

static double expected_runs(const struct group *group, double ns_per_run)
{
    const struct timing_plan *plan = group->plan;
    double rounds = MIN(MAX((double)plan->target_ns / ns_per_run, (double)plan->min_runs),
                        (double)plan->max_runs);

    return (group->warming_up ? (double)plan->warmups : rounds) * (double)group->count;
}

/* Only between runs, so that drawing disturbs none. */
static void draw_progress(struct group *group)
{
    int64_t now_ns = monotonic_ns();
    const char *phase = group->warming_up ? "warming up" : "timing";

    if (!group->plan->shows_progress ||
        (group->runs_done > 1 && now_ns - group->drawn_ns < REDRAW_NS))
        return;
    group->drawn_ns = now_ns;
    if (group->runs_done == 0) {
        progress_show("%s: first run", phase);
        return;
    }

    double done = (double)group->runs_done, ns_per_run = (double)(now_ns - group->start_ns) / done;
    double expected = MAX(expected_runs(group, ns_per_run), done + 1);
    long long left_s = (long long)((expected - done) * ns_per_run / NS_PER_SECOND) + 1;
    char bar[BAR_CELLS * sizeof "█"], *end = bar;

    for (int cell = 0; cell < BAR_CELLS; cell++)
        end += sprintf(end, "%s", cell < BAR_CELLS * done / expected ? "█" : "░");
    progress_show("%s %s %.0f/%.0f runs, %lld:%02lld left%s", phase, bar, done, expected,
                  left_s / 60, left_s % 60, group->groups_left ? " for this command" : "");
}

static int judge_run(const struct group *group, struct benchmark *benchmark,
                     struct native_outcome outcome)
{
    struct result *result = &benchmark->result;

    if (outcome.end == NATIVE_INTERRUPTED)
        return STATUS_INTERRUPTED;
    if (outcome.end == NATIVE_TIMED_OUT) {
        progress_clear();
        warn_user("timed out after %g s: %s",
                  (double)benchmark->settings.timeout_ns / NS_PER_SECOND, benchmark->command.text);
        show_last_errors();
        return EXIT_TIMED_OUT;
    }
    if (outcome.exit_status && group->plan->ignored_statuses[outcome.exit_status]) {
        if (!group->warming_up)
            result_add_caveat(result, CAVEAT_FAILED, "runs that failed with status %d are included",
                              outcome.exit_status);
    } else if (outcome.exit_status) {
        if (!group->warming_up)
            free(result->runs.items[--result->runs.count].values);
        progress_clear();
        warn_user("the command failed with status %d: %s; use -i to ignore that, or --show-output "
                  "to see why",
                  outcome.exit_status, benchmark->command.text);
        show_last_errors();
        return EXIT_FAILURE;
    }
    return 0;
}

static int run_once(struct group *group, struct benchmark *benchmark, uint64_t round)
{
    const struct timing_plan *plan = group->plan;
    uint64_t seed = plan->seed + (plan->layouts ? round % plan->layouts : 0);

    draw_progress(group);
    save_if_due(plan);

    int status = run_hook(benchmark, HOOK_PREPARE);

    if (status)
        return status;
    status = judge_run(group, benchmark,
                       group->warming_up ? native_warm_up(benchmark->subject, seed)
                                         : native_take_sample(benchmark->subject, seed));
    group->runs_done++;
    return status ? status : run_hook(benchmark, HOOK_CONCLUDE);
}

static bool needs_round(const struct group *group, uint64_t round)
{
    const struct timing_plan *plan = group->plan;

    if (group->warming_up)
        return round < plan->warmups;
    return round < plan->min_runs ||
           (round < plan->max_runs &&
            (monotonic_ns() - group->start_ns) / (int64_t)group->count < plan->target_ns);
}

/* glibc keeps every value that `setenv` was given, so the variable has one buffer instead. */
static void publish_iteration(const char *prefix, uint64_t round)
{
    static char variable[64];

    snprintf(variable, sizeof variable, "HYPERFINE_ITERATION=%s%" PRIu64, prefix, round);
    putenv(variable);
}

static int run_phase(struct group *group, bool warming_up)
{
    size_t *order = xcalloc(group->count, sizeof *order);
    int status = 0;

    group->warming_up = warming_up;
    group->runs_done = 0;
    group->start_ns = monotonic_ns();
    for (uint64_t round = 0; !status && needs_round(group, round); round++) {
        publish_iteration(warming_up ? "warmup-" : "", round);
        stats_balanced_order(group->plan->seed, round, group->count, order);
        for (size_t i = 0; !status && i < group->count; i++)
            status = run_once(group, &group->benchmarks[order[i]], round);
    }
    unsetenv("HYPERFINE_ITERATION");
    free(order);
    return status;
}

/* A group with a set-up or clean-up hook has one member. What was set up is cleaned up, even after
 * a failure. */
static int run_group(struct group *group)
{
    int status = run_hook(group->benchmarks, HOOK_SETUP);

    if (status)
        return status;
    status = run_phase(group, true);
    if (!status)
        status = run_phase(group, false);
    for (size_t i = 0; i < group->count; i++) {
        struct result *result = &group->benchmarks[i].result;

        if (status)
            result_add_caveat(result, CAVEAT_INCOMPLETE, "%s, so these are the runs so far",
                              status == STATUS_INTERRUPTED ? "interrupted"
                                                           : "stopped by a failure");
        native_add_warnings(result);
    }

    int cleanup_status = run_hook(group->benchmarks, HOOK_CLEANUP);

    return status ? status : cleanup_status;
}

int timing_run(const struct timing_plan *plan, struct benchmark *benchmarks, size_t count)
{
    bool apart = plan->sequential;
    int status = 0;

    for (size_t i = 0; i < count; i++)
        apart |= benchmarks[i].hooks[HOOK_SETUP].argv || benchmarks[i].hooks[HOOK_CLEANUP].argv;

    size_t size = apart ? 1 : count;

    for (size_t first = 0; !status && first < count; first += size)
        status = run_group(&(struct group){
            .plan = plan,
            .benchmarks = benchmarks + first,
            .count = size,
            .groups_left = count - first - size,
        });
    progress_clear();
    return status;
}
