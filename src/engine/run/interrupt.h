/* Passes Ctrl-C and its kin on to a program that writes real files, so that it can leave them
 * whole. */
#pragma once

/* In the supervisor: before any fork, and when a signal has come. */
void interrupt_init(void);
void interrupt_post(int signal);

/* For the holder of the baton, once the scheduler has been told. */
void interrupt_deliver(void);
