#include "engine/run/supervisor.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/monotonic.h"
#include "engine/code/store.h"
#include "engine/fs/fs.h"
#include "engine/io/digest.h"
#include "engine/linux/syscall.h"
#include "engine/machine/outcome.h"
#include "engine/machine/settings.h"
#include "engine/probes/probes.h"
#include "engine/run/interrupt.h"
#include "engine/run/perf_maps.h"
#include "engine/sched/host_process.h"

enum {
    MOST_THREADS_SHOWN = 100
};

static sigset_t awaited;

/* What the supervisor saw, kept apart from the outcome while a guest may still write that. */
struct ending {
    enum engine_end end;
    int wait_status;
};

void supervisor_init(void)
{
    static const int AWAITED[] = {SIGCHLD, ENGINE_SIGNAL_TIMEOUT, SIGTERM};
    static const int FROM_TERMINAL[] = {SIGINT, SIGHUP, SIGQUIT};
    struct sigaction inherited;

    sigemptyset(&awaited);
    for (size_t i = 0; i < COUNT_OF(AWAITED); i++)
        sigaddset(&awaited, AWAITED[i]);
    /* What nohup or a shell has chosen to ignore would be delivered, once blocked. */
    for (size_t i = 0; i < COUNT_OF(FROM_TERMINAL); i++)
        if (sigaction(FROM_TERMINAL[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaddset(&awaited, FROM_TERMINAL[i]);
    sigprocmask(SIG_SETMASK, &awaited, NULL);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static struct ending reap(void)
{
    int status;

    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        hosts_forget(pid);
        if (status != 0)
            return (struct ending){END_FAILED, status};
    }
    return (struct ending){outcome->end, 0};
}

/* A program that writes real files is told to stop, and has some time to do so. `request` is what
 * ended the run, once that is not the program's own doing. */
static struct ending await_end(struct ending *request)
{
    struct pollfd events[] = {{signalfd(-1, &awaited, SFD_CLOEXEC), POLLIN, 0},
                              {hosts_order_fd(), POLLIN, 0}};
    struct ending ending = {END_UNFINISHED, 0};
    struct signalfd_siginfo received;
    int64_t deadline_ns = 0;

    if (events[0].fd < 0)
        die_errno("cannot wait for signals");
    while (ending.end == END_UNFINISHED) {
        if (poll(events, COUNT_OF(events),
                 deadline_ns ? (int)MAX((deadline_ns - monotonic_ns()) / NS_PER_MS, 0) : -1) == 0)
            break;
        if (events[1].revents)
            hosts_fill_order();
        if (!events[0].revents || read(events[0].fd, &received, sizeof received) < 0)
            continue;

        int number = (int)received.ssi_signo;

        if (number == SIGCHLD) {
            ending = reap();
        } else if (!deadline_ns) {
            *request = number == ENGINE_SIGNAL_TIMEOUT ? (struct ending){END_TIMED_OUT, 0}
                                                       : (struct ending){END_INTERRUPTED, number};
            if (!settings->real_trees[0])
                break;
            interrupt_post(number == ENGINE_SIGNAL_TIMEOUT ? SIGTERM : number);
            deadline_ns = monotonic_ns() + ENGINE_STOP_GRACE_S * NS_PER_SECOND;
        }
    }
    return request->end ? *request : ending;
}

/* A process may fork as it is killed, so this goes round until no child is left. */
static void stop_everything(void)
{
    pid_t pid;

    do {
        hosts_kill_all();
        for (int flags = 0; (pid = waitpid(-1, NULL, flags)) > 0; flags = WNOHANG)
            hosts_forget(pid);
    } while (pid == 0);
}

static void explain_thread(const struct thread *thread)
{
    const char *call = syscall_name(thread->schedule.syscall_number);

    outcome_explain("\n  process %d, thread %d (%s) ", thread->process->pid, thread->tid,
                    thread->name[0] ? thread->name : "starting");
    if (thread->schedule.waits_for)
        outcome_explain("waits for %s, in %s", thread->schedule.waits_for,
                        call ? call : "no system call");
    else
        outcome_explain(thread->schedule.core ? "is running" : "is ready to run");
}

static void explain_threads(void)
{
    int shown = 0;

    LIST_FOR_EACH(struct process, process, process_list(), in_run) {
        LIST_FOR_EACH(struct thread, thread, &process->threads, in_process) {
            if (shown++ == MOST_THREADS_SHOWN) {
                outcome_explain("\n  and %d more", thread_total() - MOST_THREADS_SHOWN);
                return;
            }
            explain_thread(thread);
        }
    }
}

static void explain_lost_process(int status)
{
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        outcome_explain(
            "a process of the run was killed from outside (SIGKILL), perhaps for lack of memory");
    else if (WIFSIGNALED(status))
        outcome_explain(
            "a process of the engine died of SIG%s, which is a bug in steady unless the "
            "signal was sent from outside",
            sigabbrev_np(WTERMSIG(status)));
    else
        outcome_explain("a process of the engine exited with status %d", WEXITSTATUS(status));
}

static void finish_threads(void)
{
    scheduler_finish();
    if (outcome->end != END_EXITED) /* a process may have been killed halfway through a change */
        return;
    LIST_FOR_EACH(struct process, process, process_list(), in_run)
        LIST_FOR_EACH(struct thread, thread, &process->threads, in_process)
            scheduler_finish_thread(thread);
}

int supervisor_run(void)
{
    struct ending request = {END_UNFINISHED, 0}, ending = await_end(&request);

    stop_everything();
    if (request.end && settings->real_trees[0])
        outcome->end = END_UNFINISHED; /* even if the program then ended in good order */
    finish_threads();
    perf_maps_send();
    fs_finish();
    probes_finish();
    digest_finish();
    outcome->virtual_ns = clock_elapsed_ns();
    if (outcome->end == END_UNFINISHED) {
        if (ending.end == END_FAILED && ending.wait_status == W_EXITCODE(EXIT_CANNOT_MEASURE, 0))
            return EXIT_CANNOT_MEASURE; /* it has said why */
        outcome->end = ending.end;
        outcome->wait_status = ending.wait_status;
        if (ending.end == END_FAILED)
            explain_lost_process(ending.wait_status);
        if (ending.end == END_TIMED_OUT)
            outcome_explain("timed out");
    }
    if (outcome->end == END_EXITED)
        store_update();
    if (outcome->end == END_DEADLOCK || outcome->end == END_TIMED_OUT)
        explain_threads();
    return 0;
}
