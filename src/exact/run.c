/* The life of a run. One loop serves all that are going: it enforces their
 * deadlines, passes on interrupts and shows progress. */
#include "exact/exact.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/interrupt.h"
#include "base/monotonic.h"
#include "base/terminal.h"
#include "exact/launch.h"
#include "exact/probe_link.h"

#define NEVER INT64_MAX
/* How long an engine has to tidy up, once told to stop. */
#define STOP_GRACE_NS ((ENGINE_STOP_GRACE_S + 2) * NS_PER_SECOND)
#define PROGRESS_DELAY_NS NS_PER_SECOND
#define PROGRESS_INTERVAL_NS (250 * NS_PER_MS)

static struct list runs; /* started, and not yet given back by `exact_wait` */

struct exact_run *exact_start(const struct exact_job *job)
{
    struct exact_run *run = xcalloc(1, sizeof *run);

    interrupt_catch();
    run->job = *job;
    run->start_ns = monotonic_ns();
    run->deadline_ns = job->options.timeout_ns ? run->start_ns + job->options.timeout_ns : NEVER;
    launch_engine(run);
    list_append(&runs, &run->node);
    return run;
}

static void stop(struct exact_run *run, int signal_number)
{
    kill(run->engine_pid, signal_number);
    if (!run->stop_signal)
        run->stop_signal = signal_number;
    run->deadline_ns = monotonic_ns() + STOP_GRACE_NS;
}

static bool any_row_is_selected(const struct engine_outcome *outcome)
{
    for (uint32_t i = 0; i < outcome->row_count; i++)
        if (outcome->rows[i].selected)
            return true;
    return false;
}

static bool region_was_entered(const struct engine_outcome *outcome, const char *name)
{
    for (uint32_t i = 0; i < outcome->region_count; i++)
        if (strcmp(outcome->regions[i].name, name) == 0)
            return outcome->regions[i].entries > 0;
    return false;
}

/* A count of 0 would look like a measurement. */
static void refuse_empty_choice(struct exact_run *run)
{
    const struct engine_outcome *outcome = &run->record->outcome;
    const struct exact_options *options = &run->job.options;
    const char *function = options->probes.function, *region = run->record->settings.probes.region;
    const char *where =
        options->first_process_only ? " by the first process, which -i keeps to" : "";

    if (options->only && !any_row_is_selected(outcome) && options->first_process_only)
        launch_set_end(run, END_FAILED, "-i leaves nothing: the first process did not run '%s'",
                       options->only);
    else if (options->only && !any_row_is_selected(outcome))
        launch_set_end(
            run, END_FAILED,
            "--only: no process ran '%s'; 'steady stat --per-process' lists those that did",
            options->only);
    else if (function && !(run->link && run->link->function_exists))
        launch_set_end(run, END_FAILED,
                       "--function: no program or library of the run has a function '%s'; it may "
                       "be stripped, or inlined without -g, and 'steady profile' lists those that "
                       "ran",
                       function);
    else if (function && !outcome->function_ran)
        launch_set_end(run, END_FAILED,
                       "--function: '%s' was never entered%s; without -g, its calls may have been "
                       "inlined",
                       function, where);
    else if (*region && !region_was_entered(outcome, region))
        launch_set_end(run, END_FAILED,
                       "the region '%s' was never entered%s; 'steady stat' lists those that are",
                       region, where);
    else if (options->probes.window.skip && !exact_instructions(run))
        launch_set_end(run, END_FAILED, "--skip %s leaves nothing to count: the run is no longer",
                       group_digits(options->probes.window.skip).text);
}

/* The engine ended before it recorded how the run did. */
static void explain_lost_engine(struct exact_run *run, int wait_status)
{
    int interrupt = run->stop_signal ? run->stop_signal : interrupt_signal();

    if (run->stop_signal == ENGINE_SIGNAL_TIMEOUT) {
        launch_set_end(run, END_TIMED_OUT, "timed out");
    } else if (interrupt) {
        launch_set_end(run, END_INTERRUPTED, "interrupted");
        run->record->outcome.wait_status = interrupt;
    } else if (WIFSIGNALED(wait_status)) {
        launch_set_end(run, END_FAILED, "the engine was ended by signal %d (%s)",
                       WTERMSIG(wait_status), strsignal(WTERMSIG(wait_status)));
    } else if (WEXITSTATUS(wait_status) == EXIT_CANNOT_MEASURE) {
        launch_set_end(run, END_FAILED, "%s", ""); /* it has printed the cause */
    } else {
        launch_set_end(run, END_FAILED, "the engine failed with status %d",
                       WEXITSTATUS(wait_status));
    }
}

static bool has_ended(struct exact_run *run)
{
    const struct engine_outcome *outcome = &run->record->outcome;
    struct rusage usage = {0};
    int wait_status = 0;

    if (!run->engine_pid)
        return true;
    if (wait4(run->engine_pid, &wait_status, WNOHANG, &usage) == 0)
        return false;
    run->engine_pid = 0;
    run->host_peak_bytes = usage.ru_maxrss * KIB;
    run->elapsed_ns = monotonic_ns() - run->start_ns;
    if (run->link)
        exact_links->finish(run->link);
    if (wait_status != 0 || outcome->end == END_UNFINISHED)
        explain_lost_engine(run, wait_status);
    else if (outcome->end == END_EXITED)
        refuse_empty_choice(run);
    return true;
}

/* Acts on the clock and on interrupts. Gives the time at which to call it again. */
static int64_t supervise(struct exact_run *run, int64_t now_ns)
{
    int64_t progress_ns = run->start_ns + PROGRESS_DELAY_NS;

    if (interrupt_signal() && !run->stop_signal)
        stop(run, interrupt_signal());
    else if (now_ns >= run->deadline_ns)
        stop(run, run->stop_signal ? SIGKILL : ENGINE_SIGNAL_TIMEOUT);
    if (!run->job.progress || !progress_is_visible())
        return run->deadline_ns;
    if (now_ns >= progress_ns) {
        uint64_t count = __atomic_load_n(&run->record->outcome.instructions, __ATOMIC_RELAXED);

        progress_show_aside("%s%s instructions, %lld s", run->job.progress,
                            group_digits(count).text, (now_ns - run->start_ns) / NS_PER_SECOND);
        progress_ns = now_ns + PROGRESS_INTERVAL_NS;
    }
    return MIN(run->deadline_ns, progress_ns);
}

static void sleep_until_needed(const sigset_t *mask)
{
    int64_t now_ns = monotonic_ns(), wake_ns = NEVER;

    LIST_FOR_EACH(struct exact_run, run, &runs, node) {
        int64_t next_ns = supervise(run, now_ns);

        wake_ns = MIN(wake_ns, next_ns);
    }

    struct timespec wait = {(wake_ns - now_ns) / NS_PER_SECOND, (wake_ns - now_ns) % NS_PER_SECOND};

    if (ppoll(NULL, 0, &wait, mask) < 0 && errno != EINTR)
        die_errno("cannot wait for the engine");
}

static struct exact_run *find_ended(void)
{
    LIST_FOR_EACH(struct exact_run, run, &runs, node)
        if (has_ended(run))
            return run;
    return NULL;
}

static void retire(struct exact_run *run)
{
    list_remove(&run->node);
    if (run->job.progress)
        progress_clear();
    interrupt_release();
}

struct exact_run *exact_wait(void)
{
    sigset_t waking = interrupt_waking_signals(), own_mask, sleeping_mask;
    struct exact_run *run = NULL;

    if (list_is_empty(&runs))
        return NULL;
    /* Blocked but inside ppoll, so that none arrives between a look and the sleep. */
    sigprocmask(SIG_BLOCK, &waking, &own_mask);
    sleeping_mask = own_mask;
    sigdelset(&sleeping_mask, SIGCHLD);
    while (!(run = find_ended()))
        sleep_until_needed(&sleeping_mask);
    sigprocmask(SIG_SETMASK, &own_mask, NULL);
    retire(run);
    return run;
}

struct exact_run *exact_run_to_end(const struct exact_job *job)
{
    CHECK(list_is_empty(&runs), "another run is going");
    exact_start(job);
    return exact_wait();
}

void exact_run_free(struct exact_run *run)
{
    if (run->engine_pid) {
        kill(run->engine_pid, ENGINE_SIGNAL_TIMEOUT); /* unlike SIGTERM, never ignored by nohup */
        TEMP_FAILURE_RETRY(waitpid(run->engine_pid, NULL, 0));
    }
    if (run->node.list)
        retire(run);
    if (run->link)
        exact_links->free(run->link);
    munmap(run->record, sizeof *run->record);
    free(run);
}

uint64_t exact_instructions(const struct exact_run *run)
{
    const struct engine_outcome *outcome = &run->record->outcome;
    uint64_t count = 0;

    for (uint32_t i = 0; i < outcome->row_count; i++)
        count += outcome->rows[i].selected ? outcome->rows[i].counters[COUNTER_INSTRUCTIONS] : 0;
    return count;
}

int exact_exit_status(const struct exact_run *run)
{
    const struct engine_outcome *outcome = &run->record->outcome;

    switch (outcome->end) {
    case END_EXITED:
    case END_INTERRUPTED:
        return shell_status_from_wait(outcome->wait_status);
    case END_NOT_FOUND:
        return EXIT_NOT_FOUND;
    case END_CANNOT_RUN:
        return EXIT_CANNOT_RUN;
    case END_TIMED_OUT:
        return EXIT_TIMED_OUT;
    default:
        return EXIT_CANNOT_MEASURE;
    }
}

void exact_print_notes(const struct exact_run *run)
{
    char *notes = exact_notes(run, "steady: ");

    fputs(notes ?: "", stderr);
    free(notes);
}

int exact_explain_end(const struct exact_run *run)
{
    const struct engine_outcome *outcome = &run->record->outcome;
    int length = (int)strnlen(outcome->message, sizeof outcome->message);

    while (length > 0 && outcome->message[length - 1] == '\n')
        length--;
    /* Not warn_user: a list of who waits for what can be longer than its limit. */
    if (!exact_finished(run) && length > 0)
        fprintf(stderr, "steady: %.*s\n", length, outcome->message);
    if (outcome->end == END_TIMED_OUT && run->job.options.timeout_ns < NS_PER_SECOND)
        warn_user("the limit was %g ms; write seconds with their unit, as in --timeout 30s",
                  (double)run->job.options.timeout_ns / NS_PER_MS);
    return exact_exit_status(run);
}
