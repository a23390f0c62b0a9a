#include "compare/native_sweep.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/monotonic.h"
#include "base/nameless_file.h"
#include "base/terminal.h"
#include "compare/output_print.h"
#include "exact/environment.h"
#include "native/error_log.h"
#include "native/native.h"
#include "stats/order.h"

struct native_session {
    const struct plan *plan;
    const struct native_plan *native;
    struct comparison *comparison;
    struct native_settings settings;
    struct command_line commands[SIDES];
    struct native_subject *subjects[SIDES];
    struct last_build last_build;
    uint64_t rounds;
    int status;
};

static bool is_going(const struct native_session *session)
{
    return !session->comparison->failure && !interrupt_signal();
}

static bool is_measured(const struct native_session *session, enum side side)
{
    return session->plan->sides[side].command &&
           (side == SIDE_B || !session->comparison->earlier_failure);
}

/* A native command inherits its directory and variables from us, so we take them on for one run. */
static struct native_outcome run_in_place(struct native_session *session, enum side side,
                                          uint64_t seed, bool is_kept)
{
    const struct plan *plan = session->plan;
    struct exact_options inheriting = plan->exact;
    int here = open(".", O_PATH | O_CLOEXEC);
    char **own = environ;

    inheriting.portable = false;
    if (plan->directory && chdir(plan->directory) != 0)
        die_errno("cannot enter '%s'", plan->directory);
    if (plan->directory)
        environ = exact_environment(&inheriting, ".");

    char *program = path_search(session->commands[side].argv[0]);
    struct native_outcome outcome = {NATIVE_EXITED, EXIT_NOT_FOUND};

    /* One missing program must not end a whole suite. */
    if (!plan->directory || (program && access(program, X_OK) == 0))
        outcome = (is_kept ? native_take_sample : native_warm_up)(session->subjects[side], seed);
    if (environ != own)
        exact_environment_free(environ);
    environ = own;
    if (plan->directory && fchdir(here) != 0)
        die_errno("cannot return to the working directory");
    close(here);
    free(program);
    return outcome;
}

static void keep_output(struct native_session *session, enum side side, struct captured *output,
                        bool is_kept)
{
    struct measurement *measurement = &session->comparison->sides[side];
    char *problem = metrics_take(&session->plan->metrics, output, &(struct captured){0},
                                 is_kept ? &measurement->result : NULL);

    if (problem)
        comparison_fail(session->comparison, "%s", problem);
    else
        output_print_add(&measurement->output, output);
    free(problem);
}

/* Writing to a file takes time, so a timed run's output is kept only if it holds metrics. */
static void run_once(struct native_session *session, enum side side, uint64_t seed, bool is_kept)
{
    const struct plan *plan = session->plan;
    struct comparison *comparison = session->comparison;
    const char *who = comparison->name ? "the command" : side == SIDE_A ? "A" : "B";
    const char *text = plan->sides[side].command;

    if (!is_going(session) || !is_measured(session, side))
        return;
    if (!plan_get_ready(plan, side, seed, &session->last_build, comparison)) {
        comparison_blame_side(comparison, side);
        return;
    }
    command_line_free(&session->commands[side]);
    session->commands[side] = plan_command(plan, side, seed);

    bool keeps_output = comparison->name && (!is_kept || plan->metrics.count);
    int fd = keeps_output ? nameless_file_open("a command's output") : -1;
    char path[32];

    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    session->settings.output_path = path;
    session->settings.output = keeps_output         ? NATIVE_OUTPUT_FILE
                               : plan->shows_output ? NATIVE_OUTPUT_INHERIT
                                                    : NATIVE_OUTPUT_NULL;

    struct native_outcome outcome = run_in_place(session, side, seed, is_kept);
    struct captured output = keeps_output ? capture_close(fd) : (struct captured){0};

    session->settings.output_path = NULL;
    if (outcome.end == NATIVE_TIMED_OUT) {
        comparison_fail(comparison, "%s timed out: %s", who, text);
        session->status = EXIT_TIMED_OUT;
    } else if (outcome.exit_status) {
        char *lines = error_log_last_lines();

        comparison_fail(comparison, "%s failed with status %d: %s%s", who, outcome.exit_status,
                        text, *lines || plan->shows_output ? lines : "; --show-output shows why");
        free(lines);
    } else if (keeps_output && outcome.end == NATIVE_EXITED) {
        keep_output(session, side, &output, is_kept);
    }
    if (comparison->failure)
        comparison_blame_side(comparison, side);
    free(output.tail);
}

/* Two builds may write the same file, so each side takes all its runs before the other is built. */
static void take_sample(struct native_session *session, uint64_t seed, bool warms_up)
{
    const struct side_plan *sides = session->plan->sides;
    bool builds_differ =
        plan_builds(session->plan) &&
        (session->comparison->name || strcmp(sides[SIDE_A].build, sides[SIDE_B].build) != 0);
    size_t warmups = warms_up ? session->native->warmups : 0;
    size_t runs = warmups + session->native->runs_per_layout;
    size_t in_a_row = builds_differ ? runs : 1, order[SIDES];

    for (size_t first = 0; first < runs; first += in_a_row) {
        /* Warming up leaves the balance of the timed rounds alone. */
        session->rounds += first + in_a_row > warmups;
        stats_balanced_order(session->plan->exact.seed, session->rounds - 1, SIDES, order);
        for (size_t place = 0; place < SIDES; place++)
            for (size_t run = first; run < first + in_a_row; run++)
                run_once(session, order[place], seed, run >= warmups);
    }
}

static void sample_until_settled(struct native_session *session)
{
    const struct plan *plan = session->plan;
    int64_t end_ns = monotonic_ns() + session->native->budget_ns;
    size_t look = plan->first_samples;

    for (size_t taken = 1; is_going(session); taken++) {
        if (!plan->shows_output)
            progress_show("timing %s %zu", plan_builds(plan) ? "layout" : "pair", taken);
        take_sample(session, plan->exact.seed + taken - 1, taken == 1 || plan_builds(plan));

        /* An even number keeps the order balanced. */
        bool is_spent = taken >= plan->first_samples && taken % 2 == 0 && monotonic_ns() >= end_ns;

        if (!is_going(session) || (taken < look && !is_spent))
            continue;
        judge_changes(session->comparison, &plan->criteria);
        if (is_spent || taken == plan->most_samples ||
            judge_is_settled(session->comparison, &plan->criteria))
            return;
        look = stats_next_look(taken, plan->first_samples, plan->most_samples);
    }
}

int native_sweep_run(const struct plan *plan, const struct native_plan *native,
                     struct comparison *comparison)
{
    struct native_session session = {
        .plan = plan,
        .native = native,
        .comparison = comparison,
        .settings = {.events = native->events,
                     .pin = native->pin,
                     .seeded_layout = true,
                     .timeout_ns = plan->exact.timeout_ns,
                     .input_path = plan->input},
        .status = EXIT_CANNOT_MEASURE,
    };

    for (enum side side = SIDE_A; side < SIDES; side++) {
        struct result *result = &comparison->sides[side].result;

        if (!is_measured(&session, side))
            continue;
        session.commands[side] = plan_command(plan, side, plan->exact.seed);
        session.subjects[side] =
            native_subject_create(&session.settings, &session.commands[side], result);
        metrics_declare(&plan->metrics, &plan->higher_is_better, result);
        if (plan->workspace)
            workspace_place(plan->workspace, side);
        if (comparison->name && !plan->sides[side].prepare)
            plan_describe_inputs(plan, side, &result->inputs);
    }
    interrupt_catch();
    sample_until_settled(&session);
    progress_clear();
    interrupt_reraise();
    interrupt_release();
    for (enum side side = SIDE_A; side < SIDES; side++) {
        native_subject_free(session.subjects[side]);
        command_line_free(&session.commands[side]);
    }
    return comparison->failure ? session.status : 0;
}
