/* Ctrl-C and its kin. While they are caught, the first one stops the run that is going, and every
 * run started afterwards. */
#pragma once

#include <signal.h>

/* Calls nest. A command can hold them caught between its runs, too. */
void interrupt_catch(void);
void interrupt_release(void);

/* The signal that was caught, or 0. */
int interrupt_signal(void);

/* The signals that wake a wait: those above, and SIGCHLD. */
sigset_t interrupt_waking_signals(void);

/* If a signal was caught, dies of it, which is what makes a shell's loop stop. */
void interrupt_reraise(void);

/* Has `clean_up` run before that death. A later call replaces it, and null takes it away. */
void interrupt_before_death(void (*clean_up)(void));
