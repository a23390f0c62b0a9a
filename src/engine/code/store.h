/* The store on disk that keeps each command's saved translations, so that its next run need not
 * make them again. Whatever goes wrong here only costs that time. */
#pragma once

/* In the supervisor: before the first fork, and after a run that came to its own end. */
void store_restore(void);
void store_update(void);
