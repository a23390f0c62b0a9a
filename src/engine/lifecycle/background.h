/* The processes that outlast the first one. They run on until they have ended, or all wait, or
 * their time is up: so what is still in a pipe arrives, and a daemon does not hold up the run. */
#pragma once

/* When the first process has ended. */
void background_begin(int wait_status);

/* Ends the run, and names what is left. */
_Noreturn void background_cut_off(void);
