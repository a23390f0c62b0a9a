/* The address space of any thread of the run. Only its own host process can reach that, so these
 * send it an errand. */
#pragma once

#include <stdio.h>

#include "engine/task/process.h"

/* A thread through which the process's memory can be reached, or null if there is none. */
const struct thread *remote_thread(const struct process *process);

/* Each copies within one page. A forced one ignores the page's rights, as a debugger does. */
bool remote_read(const struct thread *thread, guest_addr from, void *to, size_t size, bool forced);
bool remote_write(const struct thread *thread, guest_addr to, const void *from, size_t size,
                  bool forced);

/* Runs `print` there, and adds what it prints to `out`. */
void remote_print(const struct thread *thread, void (*print)(FILE *out), FILE *out);

uint64_t remote_total_bytes(const struct thread *thread);

/* After the process's RLIMIT_STACK has changed. */
void remote_follow_stack_limit(struct process *process);
