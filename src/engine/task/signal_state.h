/* What threads and processes hold about signals. A mask has bit N-1 for signal N. */
#pragma once

#include <signal.h>

#include "engine/memory/guest.h"
#include "engine/sched/wait.h"

enum {
    SIGNAL_COUNT = 64,
    SIGNAL_FIRST_REALTIME = 32,
    HANDLER_DEFAULT = 0,
    HANDLER_IGNORE = 1,
};

#define SIGNAL_BIT(number) (1ULL << ((number)-1))
#define SIGNALS_UNBLOCKABLE (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))

/* Laid out as for rt_sigaction. */
struct signal_action {
    guest_addr handler;
    uint64_t flags;
    guest_addr restorer;
    uint64_t mask;
};

/* What CLONE_SIGHAND shares. */
struct signal_handlers {
    int references;
    struct signal_action actions[SIGNAL_COUNT + 1]; /* by number */
};

struct signal_queue {
    uint64_t mask;
    struct list entries;
};

struct signal_entry {
    struct list_node node;
    struct signal_queue *queue;
    siginfo_t info;
    /* For an entry that its sender owns: runs as it leaves the queue, and may change `info`. */
    void (*taken)(struct signal_entry *entry);
};

/* Laid out as stack_t, with no hidden padding. */
struct signal_stack {
    guest_addr base;
    uint32_t flags, unused;
    uint64_t size;
};

struct thread_signals {
    uint64_t blocked;
    uint64_t awaited; /* by sigtimedwait */
    bool restore_mask;
    uint64_t saved_mask;
    struct signal_queue pending;
    struct signal_stack stack;
    bool restarted; /* the next call is the last one again */
    int64_t kept_deadline_ns;
    uint64_t trap_number, error_code; /* of the last fault: every frame shows them */
    guest_addr fault_address;
};

struct process_signals {
    struct signal_handlers *handlers;
    struct signal_queue pending;
    struct wait_queue arrivals;
};
