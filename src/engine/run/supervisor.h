/* The engine's first process. It runs no guest: it forks those that do, notices how they end, and
 * leaves nothing running. */
#pragma once

/* Before any fork, so that no host process is stopped by a signal meant for the run. */
void supervisor_init(void);

/* Returns once the run has ended and the outcome is complete, with the engine's exit status. */
int supervisor_run(void);
