/* The counters of `perf_event_open`, which count the run's own threads exactly.
 *
 * An event has a *tap* on each thread that it counts: its target, and those that have inherited it.
 * A tap only remembers where the thread's own totals stood when it began to count, so counting
 * costs nothing. Nothing here depends on what steady itself was told to count. */
#pragma once

#include <linux/perf_event.h>

#include "engine/io/file.h"
#include "engine/task/process.h"

/* `leader` may be null. Returns 0 or a negative errno. */
long perf_event_create(const struct perf_event_attr *attributes, struct thread *target,
                       struct file *leader, struct file **created);

/* For the current thread. */
void perf_events_inherit(struct thread *child);
void perf_events_exec(void);
void perf_events_exit(void);

/* Enables or disables the events that the current thread has opened. */
void perf_events_switch_own(bool is_enabled);

/* For `rdpmc`. Gives false if the thread has no counter of that number. */
bool perf_events_read_counter(const struct thread *thread, uint32_t number, uint64_t *value);
