/* Caveats that follow from the shape of a series of times. */
#pragma once

#include "result/result.h"

/* Adds a caveat, with its cure, for each sign of trouble in the wall times: a cold first run,
 * drift, two modes or outliers. */
void native_add_warnings(struct result *result);
