#pragma once

/* Makes the call that the current thread has stopped at, and acts on signals. */
void syscall_run(void);

/* Null for a call with no row. */
const char *syscall_name(int number);
