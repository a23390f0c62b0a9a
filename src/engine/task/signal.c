/* Sending signals and taking them from their queues. As in Linux, a signal for a process is offered
 * to one thread, whose `attention` is set; if that thread blocks it or exits, it is offered again.
 */
#include "engine/task/signal.h"

#include <errno.h>
#include <string.h>

#include "engine/machine/model.h"
#include "engine/memory/shared.h"
#include "engine/task/family.h"
#include "engine/task/job_control.h"

#define STOP_SIGNALS                                                                               \
    (SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))
#define IGNORED_SIGNALS                                                                            \
    (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))
#define FAULT_SIGNALS                                                                              \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGTRAP) |         \
     SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGSYS))

static RUN_SHARED rlim_t reserved_entries;

siginfo_t signal_info(int number, int code)
{
    siginfo_t info;

    memset(&info, 0, sizeof info);
    info.si_signo = number;
    info.si_code = code;
    return info;
}

siginfo_t signal_info_from(const struct process *sender, int number, int code)
{
    siginfo_t info = signal_info(number, code);

    info.si_pid = sender->pid;
    info.si_uid = sender->credentials.uid;
    return info;
}

enum signal_default signal_default_action(int number)
{
    if (SIGNAL_BIT(number) & STOP_SIGNALS)
        return DEFAULT_STOP;
    return SIGNAL_BIT(number) & IGNORED_SIGNALS ? DEFAULT_IGNORE : DEFAULT_TERMINATE;
}

static guest_addr handler_of(const struct process *process, int number)
{
    return process->signals.handlers->actions[number].handler;
}

static bool is_ignored(const struct process *process, int number)
{
    guest_addr handler = handler_of(process, number);

    return handler == HANDLER_IGNORE ||
           (handler == HANDLER_DEFAULT && signal_default_action(number) == DEFAULT_IGNORE);
}

bool signal_reserve_entry(const struct process *process)
{
    if (reserved_entries >=
        MIN(process->limits[RLIMIT_SIGPENDING].rlim_cur, MODEL_QUEUED_SIGNAL_LIMIT))
        return false;
    reserved_entries++;
    return true;
}

void signal_unreserve_entry(void)
{
    reserved_entries--;
}

void signal_entry_withdraw(struct signal_entry *entry)
{
    struct signal_queue *queue = entry->queue;
    int number = entry->info.si_signo;

    if (!queue)
        return;
    entry->queue = NULL;
    list_remove(&entry->node);
    LIST_FOR_EACH(struct signal_entry, other, &queue->entries, node)
        if (other->info.si_signo == number)
            return;
    queue->mask &= ~SIGNAL_BIT(number);
}

static void take_entry(struct signal_entry *entry, siginfo_t *info)
{
    signal_entry_withdraw(entry);
    if (entry->taken)
        entry->taken(entry);
    *info = entry->info;
    if (!entry->taken) {
        signal_unreserve_entry();
        shared_free(entry);
    }
}

void signal_queue_discard(struct signal_queue *queue, uint64_t mask)
{
    siginfo_t discarded;

    LIST_FOR_EACH(struct signal_entry, entry, &queue->entries, node)
        if (SIGNAL_BIT(entry->info.si_signo) & mask)
            take_entry(entry, &discarded);
}

static void discard_everywhere(struct process *process, uint64_t mask)
{
    signal_queue_discard(&process->signals.pending, mask);
    LIST_FOR_EACH(struct thread, thread, &process->threads, in_process)
        signal_queue_discard(&thread->signals.pending, mask);
}

static bool accepts(const struct thread *thread, int number)
{
    const struct thread_signals *signals = &thread->signals;

    return !thread->schedule.dying && !(signals->blocked & ~signals->awaited & SIGNAL_BIT(number));
}

/* An idle thread if there is one: a busy one might block the signal before it gets to it. */
static struct thread *choose_thread(struct thread *preferred, int number)
{
    struct thread *busy = NULL;

    if (accepts(preferred, number) && (!preferred->schedule.attention || preferred == current))
        return preferred;
    LIST_FOR_EACH(struct thread, thread, &preferred->process->threads, in_process) {
        if (!accepts(thread, number))
            continue;
        if (!thread->schedule.attention)
            return thread;
        busy = busy ? busy : thread;
    }
    return busy;
}

static void offer(struct thread *thread, int number)
{
    struct process *process = thread->process;

    if (handler_of(process, number) == HANDLER_DEFAULT && !job_must_stop(process) &&
        signal_default_action(number) == DEFAULT_TERMINATE &&
        !(thread->signals.blocked & SIGNAL_BIT(number))) {
        process_kill(process, number);
        return;
    }
    thread->schedule.attention = true;
    scheduler_interrupt(thread, false);
}

/* Does what happens as a signal is sent, whatever its action. Returns whether to queue it. */
static bool prepare(struct thread *thread, const struct signal_queue *queue, const siginfo_t *info)
{
    struct process *process = thread->process;
    int number = info->si_signo;
    uint64_t bit = SIGNAL_BIT(number);

    if (number == SIGKILL)
        process_kill(process, SIGKILL);
    if (process->exiting || process_has_ended(process))
        return false;
    if (bit & STOP_SIGNALS)
        discard_everywhere(process, SIGNAL_BIT(SIGCONT));
    if (number == SIGCONT) {
        discard_everywhere(process, STOP_SIGNALS);
        job_continue(process);
    }
    if (thread->exited || (is_ignored(process, number) && !(thread->signals.blocked & bit)))
        return false;
    return !(queue->mask & bit) || number >= SIGNAL_FIRST_REALTIME || info->si_code == SI_TIMER;
}

static void enqueue(struct thread *thread, struct signal_queue *queue, struct signal_entry *entry)
{
    int number = entry->info.si_signo;

    entry->queue = queue;
    list_append(&queue->entries, &entry->node);
    queue->mask |= SIGNAL_BIT(number);
    wait_wake_all(&thread->process->signals.arrivals, 0);
    if (queue != &thread->signals.pending)
        thread = choose_thread(thread, number);
    if (thread && accepts(thread, number))
        offer(thread, number);
}

static long send_copy(struct thread *thread, struct signal_queue *queue, const siginfo_t *info)
{
    int number = info->si_signo;

    if (!prepare(thread, queue, info))
        return 0;
    /* Beyond the limit, only what `kill` or the kernel sends gets through, and only once. */
    if (!signal_reserve_entry(thread->process)) {
        if (number >= SIGNAL_FIRST_REALTIME && info->si_code != SI_USER)
            return -EAGAIN;
        if (queue->mask & SIGNAL_BIT(number))
            return 0;
        reserved_entries++;
    }
    struct signal_entry *entry = shared_alloc(sizeof *entry);

    entry->info = *info;
    enqueue(thread, queue, entry);
    return 0;
}

long signal_send_to_thread(struct thread *thread, const siginfo_t *info)
{
    return send_copy(thread, &thread->signals.pending, info);
}

long signal_send_preferring(struct thread *thread, const siginfo_t *info)
{
    struct process *process = thread->process;

    if (thread->exited)
        thread = process_live_thread(process);
    return thread ? send_copy(thread, &process->signals.pending, info) : 0;
}

long signal_send_to_process(struct process *process, const siginfo_t *info)
{
    return process_has_ended(process) ? 0 : signal_send_preferring(process->leader, info);
}

long signal_send_to_group(int group_id, const siginfo_t *info)
{
    struct list *members = group_members(group_id);
    long result = 0;

    if (members)
        LIST_FOR_EACH(struct process, member, members, in_group)
            if (signal_send_to_process(member, info))
                result = -EAGAIN;
    return result;
}

bool signal_send_entry(struct thread *thread, bool to_process, struct signal_entry *entry)
{
    struct signal_queue *queue =
        to_process ? &thread->process->signals.pending : &thread->signals.pending;

    if (!prepare(thread, queue, &entry->info))
        return false;
    enqueue(thread, queue, entry);
    return true;
}

void signal_raise(int number)
{
    siginfo_t info = signal_info_from(current->process, number, SI_USER);

    signal_send_to_thread(current, &info);
}

void signal_force(const siginfo_t *info)
{
    struct signal_action *action = &current->process->signals.handlers->actions[info->si_signo];
    uint64_t bit = SIGNAL_BIT(info->si_signo);

    if (action->handler == HANDLER_IGNORE || (current->signals.blocked & bit)) {
        action->handler = HANDLER_DEFAULT;
        current->signals.blocked &= ~bit;
    }
    signal_send_to_thread(current, info);
    signal_update_attention();
}

bool signal_interrupts(const struct thread *thread)
{
    return thread->schedule.attention;
}

bool signal_is_dying(const struct thread *thread)
{
    return thread->schedule.dying;
}

uint64_t signal_pending(const struct thread *thread)
{
    return thread->signals.pending.mask | thread->process->signals.pending.mask;
}

struct wait_queue *signal_arrivals(struct process *process)
{
    return &process->signals.arrivals;
}

void signal_update_attention(void)
{
    struct thread_signals *signals = &current->signals;

    current->schedule.attention = current->schedule.dying || job_must_stop(current->process) ||
                                  (signal_pending(current) & ~signals->blocked);
}

static bool take_from(struct signal_queue *queue, uint64_t mask, siginfo_t *info)
{
    uint64_t ready = queue->mask & mask;
    int number = __builtin_ffsll(ready & FAULT_SIGNALS ? ready & FAULT_SIGNALS : ready);

    if (ready)
        LIST_FOR_EACH(struct signal_entry, entry, &queue->entries, node)
            if (entry->info.si_signo == number) {
                take_entry(entry, info);
                return true;
            }
    return false;
}

bool signal_take(uint64_t mask, siginfo_t *info)
{
    bool found = take_from(&current->signals.pending, mask, info) ||
                 take_from(&current->process->signals.pending, mask, info);

    signal_update_attention();
    return found;
}

void signal_set_mask(uint64_t mask)
{
    struct thread_signals *signals = &current->signals;
    uint64_t declined = current->process->signals.pending.mask & mask & ~signals->blocked;

    signals->blocked = mask & ~SIGNALS_UNBLOCKABLE;
    for (; declined; declined &= declined - 1) {
        int number = __builtin_ffsll(declined);
        struct thread *other = choose_thread(current, number);

        if (other)
            offer(other, number);
    }
    signal_update_attention();
}

void signal_mask_during_call(uint64_t mask)
{
    current->signals.saved_mask = current->signals.blocked;
    current->signals.restore_mask = true;
    signal_set_mask(mask);
}

int64_t signal_keep_deadline(int64_t deadline_ns)
{
    if (!current->signals.restarted)
        current->signals.kept_deadline_ns = deadline_ns;
    return current->signals.kept_deadline_ns;
}

void signal_set_action(int number, const struct signal_action *action)
{
    struct process *process = current->process;

    process->signals.handlers->actions[number] = *action;
    if (is_ignored(process, number))
        discard_everywhere(process, SIGNAL_BIT(number));
}
