/* A process's table of signal actions. */
#include "engine/memory/shared.h"
#include "engine/task/signal.h"

struct signal_handlers *signal_handlers_copy(const struct signal_handlers *handlers)
{
    struct signal_handlers *copy =
        handlers ? shared_copy(handlers, sizeof *handlers) : shared_alloc(sizeof *copy);

    copy->references = 1;
    return copy;
}

void signal_handlers_reset(struct signal_handlers *handlers)
{
    for (int number = 1; number <= SIGNAL_COUNT; number++) {
        struct signal_action *action = &handlers->actions[number];
        bool ignored = action->handler == HANDLER_IGNORE;

        *action = (struct signal_action){.handler = ignored ? HANDLER_IGNORE : HANDLER_DEFAULT};
    }
}

void signal_handlers_release(struct signal_handlers *handlers)
{
    if (--handlers->references == 0)
        shared_free(handlers);
}

void signal_exec(void)
{
    struct process_signals *signals = &current->process->signals;

    if (signals->handlers->references > 1) {
        signals->handlers->references--;
        signals->handlers = signal_handlers_copy(signals->handlers);
    }
    signal_handlers_reset(signals->handlers);
    current->signals.stack = (struct signal_stack){.flags = SS_DISABLE};
}

static uint64_t mask_of_handlers(const struct process *process, guest_addr least, guest_addr most)
{
    uint64_t mask = 0;

    for (int number = 1; number <= SIGNAL_COUNT; number++) {
        guest_addr handler = process->signals.handlers->actions[number].handler;

        if (handler >= least && handler <= most)
            mask |= SIGNAL_BIT(number);
    }
    return mask;
}

uint64_t signal_ignored_mask(const struct process *process)
{
    return mask_of_handlers(process, HANDLER_IGNORE, HANDLER_IGNORE);
}

uint64_t signal_caught_mask(const struct process *process)
{
    return mask_of_handlers(process, HANDLER_IGNORE + 1, UINT64_MAX);
}
