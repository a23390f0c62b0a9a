/* What the front end will be told of the run: its counts, its caveats and how it ended. The outcome
 * lies in memory that the front end shares, so nothing is lost when a process dies. */
#pragma once

#include "base/error.h"
#include "protocol/engine.h"

extern struct engine_outcome *outcome;

/* Says that the count may vary. The text tells what happened and the way out; the same text is kept
 * once. */
void caveat(enum caveat_kind kind, const char *format, ...) PRINTF_LIKE(2);

/* Adds to the outcome's message. */
void outcome_explain(const char *format, ...) PRINTF_LIKE(1);

/* Ends the whole run, from any process. */
_Noreturn void outcome_end(enum engine_end end, int wait_status);

/* Ends it with END_FAILED: steady cannot measure this program. */
_Noreturn void outcome_refuse(const char *format, ...) PRINTF_LIKE(1);
