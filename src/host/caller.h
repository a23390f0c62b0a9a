/* The user behind sudo, doas or pkexec, as whom `quiet` runs its command. */
#pragma once

/* Gives up root for good, if it was lent; and takes that user's HOME, USER and LOGNAME. Failure is
 * fatal, so that nothing runs as root by mistake. */
void caller_become(void);
