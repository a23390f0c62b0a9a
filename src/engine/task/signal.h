/* Signals between guests. They go through the engine, never the host. A mask has bit N-1 for
 * signal N. Sending never blocks or touches guest memory, so an alarm or a watcher may send. */
#pragma once

#include <signal.h>

#include "engine/task/process.h"

/* These return 0, or -EAGAIN if the queue is full. */
long signal_send_to_thread(struct thread *thread, const siginfo_t *info);
long signal_send_to_process(struct process *process, const siginfo_t *info);
long signal_send_to_group(int group_id, const siginfo_t *info);

/* Sends the current thread a signal for its own call, as for SIGPIPE or SIGXFSZ. */
void signal_raise(int number);

/* Whether the thread has a signal to act on, or has to stop or die. Called after every system
 * call, so it has to be cheap. */
bool signal_interrupts(const struct thread *thread);
bool signal_is_dying(const struct thread *thread);

/* For ppoll and its kin: `mask` holds until the current call returns, and until the handler is
 * entered if the call returns -EINTR or a restart code. */
void signal_mask_during_call(uint64_t mask);

/* For a call with a relative timeout that returns -ERESTARTNOHAND: gives `deadline_ns`, or the
 * earlier deadline if this call is a restart, as after a stop. */
int64_t signal_keep_deadline(int64_t deadline_ns);

/* For /proc. */
uint64_t signal_ignored_mask(const struct process *process);
uint64_t signal_caught_mask(const struct process *process);

/* For signalfd and sigtimedwait. The queue is woken for each signal sent to the process or one of
 * its threads. `signal_take` returns false if none of `mask` is pending for the current thread. */
uint64_t signal_pending(const struct thread *thread);
bool signal_take(uint64_t mask, siginfo_t *info);
struct wait_queue *signal_arrivals(struct process *process);

/* Zeroed but for these fields; the second also names a sender. */
siginfo_t signal_info(int number, int code);
siginfo_t signal_info_from(const struct process *sender, int number, int code);

/* Sends to the thread's process, offering the signal to that thread first. */
long signal_send_preferring(struct thread *thread, const siginfo_t *info);

/* Queues an entry that the caller owns, for `thread`, or for its process with that thread
 * preferred. Returns false if the signal was dropped: it is ignored, or merged with one that is
 * pending. */
bool signal_send_entry(struct thread *thread, bool to_process, struct signal_entry *entry);

/* Takes an entry out of its queue, if any, without calling `taken`. */
void signal_entry_withdraw(struct signal_entry *entry);
void signal_queue_discard(struct signal_queue *queue, uint64_t mask);

/* Takes or returns a place among the queued signals that RLIMIT_SIGPENDING allows. */
bool signal_reserve_entry(const struct process *process);
void signal_unreserve_entry(void);

/* Sends the current thread a signal that it can neither block nor ignore. */
void signal_force(const siginfo_t *info);

void signal_set_mask(uint64_t mask);
void signal_set_action(int number, const struct signal_action *action);

/* Looks again at whether the current thread has anything to act on. */
void signal_update_attention(void);

enum signal_default {
    DEFAULT_TERMINATE,
    DEFAULT_IGNORE,
    DEFAULT_STOP,
};

enum signal_default signal_default_action(int number);

/* Null gives default actions. A reset keeps only what is ignored. */
struct signal_handlers *signal_handlers_copy(const struct signal_handlers *handlers);
void signal_handlers_reset(struct signal_handlers *handlers);
void signal_handlers_release(struct signal_handlers *handlers);
void signal_exec(void);
