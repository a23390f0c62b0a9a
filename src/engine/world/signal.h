/* Signals between guests. They go through the world, never the host. A mask has bit N-1 for
 * signal N. Sending never blocks or touches guest memory, so an alarm or a watcher may send. */
#pragma once

#include <signal.h>

#include "engine/world/process.h"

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
