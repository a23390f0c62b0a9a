#include "engine/linux/signal_delivery.h"

#include <errno.h>
#include <sys/syscall.h>

#include "engine/lifecycle/lifecycle.h"
#include "engine/linux/signal_frame.h"
#include "engine/machine/prices.h"
#include "engine/sched/activity.h"
#include "engine/task/family.h"
#include "engine/task/job_control.h"
#include "engine/task/signal.h"
#include "engine/task/timer.h"

static void act_by_default(int number)
{
    switch (signal_default_action(number)) {
    case DEFAULT_TERMINATE:
        process_kill(current->process, number);
        break;
    case DEFAULT_STOP:
        /* No shell would continue an orphaned group, so the terminal's signals do not stop it. */
        if (number == SIGSTOP || !group_is_orphaned(current->process->group_id))
            job_begin_stop(number);
        break;
    case DEFAULT_IGNORE:
        break;
    }
}

/* Stops, dies or drops signals until one has a handler. Returns false if none is left. */
static bool take_handled_signal(siginfo_t *info, struct signal_action *action)
{
    struct process *process = current->process;

    while (signal_interrupts(current)) {
        if (signal_is_dying(current))
            thread_exit(0);
        if (job_must_stop(process)) {
            job_stop_thread();
            timer_resume_parked(process);
            continue;
        }
        if (!signal_take(~current->signals.blocked, info))
            break;
        struct signal_action *installed = &process->signals.handlers->actions[info->si_signo];

        *action = *installed;
        if (action->handler == HANDLER_DEFAULT) {
            act_by_default(info->si_signo);
        } else if (action->handler != HANDLER_IGNORE) {
            if (action->flags & SA_RESETHAND)
                installed->handler = HANDLER_DEFAULT;
            return true;
        }
    }
    return false;
}

static void enter_handler(const siginfo_t *info, const struct signal_action *action)
{
    struct thread_signals *signals = &current->signals;
    uint64_t mask = signals->restore_mask ? signals->saved_mask : signals->blocked;

    signals->restarted = false;
    activity_price(KERNEL_SIGNAL_CYCLES);
    if (signal_frame_push(action, info, mask)) {
        signals->restore_mask = false;
        signal_set_mask(signals->blocked | action->mask |
                        (action->flags & SA_NODEFER ? 0 : SIGNAL_BIT(info->si_signo)));
    } else if (info->si_signo == SIGSEGV) {
        process_kill(current->process, SIGSEGV);
    } else {
        siginfo_t fault = signal_info(SIGSEGV, SI_KERNEL);

        signal_force(&fault);
    }
}

static void restore_mask(void)
{
    if (!current->signals.restore_mask)
        return;
    current->signals.restore_mask = false;
    signal_set_mask(current->signals.saved_mask);
}

void signal_deliver_pending(void)
{
    struct signal_action action;
    siginfo_t info;

    do {
        while (take_handled_signal(&info, &action))
            enter_handler(&info, &action);
        restore_mask();
    } while (signal_interrupts(current));
}

/* What becomes of the call depends on the first handler to run, if any does. */
static void finish_interrupted(int number, long result)
{
    struct cpu *cpu = thread_cpu(current);
    struct signal_action action;
    siginfo_t info;
    bool handled = take_handled_signal(&info, &action);

    if (handled && result != -ERESTARTNOINTR &&
        (result != -ERESTARTSYS || !(action.flags & SA_RESTART))) {
        cpu_set_result(cpu, -EINTR);
    } else {
        cpu_restart_call(cpu, number);
        current->signals.restarted = true;
    }
    if (handled)
        enter_handler(&info, &action);
}

void signal_finish_syscall(int number, long result)
{
    struct thread_signals *signals = &current->signals;

    cpu_set_result(thread_cpu(current), result);
    signals->restarted = false;
    if (UNLIKELY(!list_is_empty(&current->process->parked_timers)))
        timer_resume_parked(current->process);
    if (UNLIKELY(result <= -ERESTARTSYS && result >= -ERESTARTNOHAND && number != SYS_rt_sigreturn))
        finish_interrupted(number, result);
    else if (UNLIKELY(signals->restore_mask && result != -EINTR))
        restore_mask();
    if (UNLIKELY(signal_interrupts(current) || signals->restore_mask))
        signal_deliver_pending();
}

void signal_deliver_fault(const struct fault *fault)
{
    siginfo_t info = signal_info(fault->signal, fault->code);

    info.si_addr = guest_pointer(fault->address);
    signal_frame_note_fault(fault);
    signal_force(&info);
    signal_deliver_pending();
}
