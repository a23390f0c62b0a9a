/* The run's settings, and what the front end will be told of it. */
#pragma once

#include "base/error.h"
#include "protocol/engine.h"

extern const struct engine_settings *settings;
extern struct engine_outcome *outcome;

/* Says that the count may vary, and the way out. `kind` is a stable name such as
 * "terminal-input". The same text is kept once. */
void caveat(const char *kind, const char *format, ...) PRINTF_LIKE(2);

/* Adds to the outcome's message. */
void outcome_explain(const char *format, ...) PRINTF_LIKE(1);

/* Ends the whole run, from any process. */
_Noreturn void outcome_end(enum engine_end end, int wait_status);

/* Ends it with END_FAILED: steady cannot measure this program. */
_Noreturn void outcome_refuse(const char *format, ...) PRINTF_LIKE(1);
