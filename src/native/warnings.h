#pragma once

#include "result/result.h"

/* Adds a caveat, with its cure, for each sign of trouble in the wall times: a cold first run,
 * drift, two modes or outliers. */
void native_add_warnings(struct result *result);
