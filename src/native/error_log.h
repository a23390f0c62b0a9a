/* What a timed command writes to standard error, kept in case it fails. */
#pragma once

#include <stdbool.h>

/* A descriptor for one run, which also ends the last one's log. */
int error_log_open(void);

/* Gives back all but the end of it, so that an endless writer fills no disk. */
void error_log_trim(void);

/* Whether the run wrote so much that keeping it would cost more time than /dev/null. */
bool error_log_is_long(void);

/* Each after a newline; allocated. It is empty if there is no log, and it ends the log. */
char *error_log_last_lines(void);
void error_log_close(void);
