/* The way from a thread that has stopped at a system call to that call's handler. */
#pragma once

#include <stdbool.h>

struct thread;

/* Makes the call that the current thread has stopped at, and acts on signals. */
void syscall_run(void);

/* Null for a call with no row. */
const char *syscall_name(int number);

/* For a thread of this address space that has stopped at one: see sched/quantum.h. */
bool syscall_is_local(const struct thread *thread);
