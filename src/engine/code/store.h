/* Keeps a snapshot of each command's translations, so that its next run need not make them again.
 * Whatever goes wrong here only costs that time. */
#pragma once

/* In the supervisor: before the first fork, and after a run that came to its own end. */
void snapshots_restore(void);
void snapshots_update(void);
