#pragma once

#include "base/error.h"
#include "result/result.h"

/* `result_add_caveat`, with the text as a printf format. */
void native_caveat(struct result *result, const char *kind, const char *format, ...) PRINTF_LIKE(3);
