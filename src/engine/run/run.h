/* The loop of a guest thread: run translated code, and act on the reason it stopped. */
#pragma once

/* The life of the current guest thread. */
_Noreturn void run_thread(void);

/* The one whose quantum this process runs. */
extern struct thread *running_thread;

/* The first that it met in that quantum, or null. A caveat has to wait for the baton. */
extern const char *instruction_beyond_model;
