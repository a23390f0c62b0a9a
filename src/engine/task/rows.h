/* The rows of counts that the front end reads: one for each thread and program. */
#pragma once

#include "engine/probes/probes.h"
#include "engine/task/process.h"

/* `sibling` is the row of another thread of the same process and program, or null. */
void rows_start(struct thread *thread, const struct engine_row *sibling);

/* Starts the row of a thread or process that the current thread has just made. */
void rows_inherit(struct thread *child);

/* Copies the thread's new name or id into its row. */
void rows_rename(struct thread *thread);

static inline void rows_count(struct thread *thread, enum counter counter, uint64_t amount)
{
    probes_count(thread->schedule.row, counter, amount);
}
