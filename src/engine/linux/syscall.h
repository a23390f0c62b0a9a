/* The way from a thread that has stopped at a system call to that call's handler. */
#pragma once

/* Makes the call that the current thread has stopped at, and acts on signals. */
void syscall_run(void);

/* Null for a call with no row. */
const char *syscall_name(int number);
