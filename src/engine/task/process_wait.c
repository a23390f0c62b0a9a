/* What a parent hears of its children. Those with something to report stand in its `news`, so that
 * a wait does not look through the rest. */
#include <errno.h>
#include <sys/wait.h>

#include "engine/machine/model.h"
#include "engine/task/family.h"
#include "engine/task/job_control.h"
#include "engine/task/signal.h"

static siginfo_t describe(const struct process *child, int signal)
{
    int status = child->wait_status;
    siginfo_t info = signal_info_from(child, signal, CLD_KILLED);

    info.si_status = WTERMSIG(status);
    if (WIFCONTINUED(status)) {
        info.si_code = CLD_CONTINUED;
        info.si_status = SIGCONT;
    } else if (!WIFSIGNALED(status)) {
        info.si_code = WIFSTOPPED(status) ? CLD_STOPPED : CLD_EXITED;
        info.si_status = WEXITSTATUS(status);
    }
    return info;
}

static void signal_parent(const struct process *child, int signal)
{
    struct usage usage = process_usage(child);
    siginfo_t info = describe(child, signal);

    info.si_utime = usage_clock_ticks(usage.user_ns);
    info.si_stime = usage_clock_ticks(usage.system_ns);
    signal_send_preferring(child->parent_thread, &info);
}

void process_report(struct process *child, int wait_status)
{
    struct process *parent = child->parent;
    bool ended = child->state == PROCESS_ZOMBIE;

    child->wait_status = wait_status;
    if (!parent) {
        if (ended)
            process_reap(child);
        return;
    }
    const struct signal_action *action = &parent->signals.handlers->actions[SIGCHLD];
    int signal = ended ? child->exit_signal : SIGCHLD;
    bool ignored = signal == SIGCHLD && action->handler == HANDLER_IGNORE;
    bool unwanted = ended && signal == SIGCHLD && (ignored || (action->flags & SA_NOCLDWAIT));

    list_remove(&child->in_parent_news);
    list_append(&parent->news, &child->in_parent_news);
    wait_wake_all(&parent->child_events, 0);
    if (signal && !ignored && (ended || !(action->flags & SA_NOCLDSTOP)))
        signal_parent(child, signal);
    if (unwanted)
        process_reap(child);
}

static bool is_asked_for(const struct process *child, const struct child_request *request)
{
    bool is_clone = child->exit_signal != SIGCHLD;

    if (request->kind == P_PGID && child->group_id != request->id)
        return false;
    if ((request->options & __WNOTHREAD) && child->parent_thread != current)
        return false;
    return (request->options & __WALL) || is_clone == !!(request->options & __WCLONE);
}

static bool has_news(const struct process *child, int options)
{
    if (!child->in_parent_news.list)
        return false;
    if (child->state == PROCESS_ZOMBIE)
        return options & WEXITED;
    return options & (WIFCONTINUED(child->wait_status) ? WCONTINUED : WSTOPPED);
}

/* Without WEXITED, a zombie is not waited for. */
static bool is_awaited(const struct process *child, const struct child_request *request)
{
    return is_asked_for(child, request) &&
           (child->state != PROCESS_ZOMBIE || (request->options & WEXITED));
}

/* A child with news if there is one, or else any that the request could wait for. */
static struct process *find_child(const struct child_request *request)
{
    struct process *parent = current->process;

    if (request->kind == P_PID) {
        struct process *child = process_find(request->id);

        return child && child->parent == parent && is_awaited(child, request) ? child : NULL;
    }
    LIST_FOR_EACH(struct process, child, &parent->news, in_parent_news)
        if (is_asked_for(child, request) && has_news(child, request->options))
            return child;
    LIST_FOR_EACH(struct process, child, &parent->children, in_parent)
        if (is_awaited(child, request))
            return child;
    return NULL;
}

static int collect(struct process *child, int options, struct child_report *report)
{
    int pid = child->pid;

    report->wait_status = child->wait_status;
    report->info = describe(child, SIGCHLD);
    report->usage = process_usage(child);
    usage_add(&report->usage, child->children_usage);
    if (options & WNOWAIT)
        return pid;
    list_remove(&child->in_parent_news);
    if (child->state == PROCESS_ZOMBIE) {
        usage_add(&current->process->children_usage, report->usage);
        process_reap(child);
    }
    return pid;
}

long process_wait(const struct child_request *request, struct child_report *report)
{
    for (;;) {
        struct process *child = find_child(request);

        if (!child)
            return -ECHILD;
        if (has_news(child, request->options))
            return collect(child, request->options, report);
        if (request->options & WNOHANG)
            return 0;
        long error = wait_on(&current->process->child_events, NO_DEADLINE, "a child process");

        if (error)
            return error;
    }
}
