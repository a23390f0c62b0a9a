/* Joins the files that the shards of one suite wrote. */
#pragma once

#include "compare/sweep.h"

/* Gives each sweep's comparison the side B, or the failure, that a shard recorded. `paths` end in a
 * null. It is fatal unless they are all the shards of one check, and `plan` is that check's. */
void shards_merge(char *const *paths, const char *plan, struct sweep *sweeps, size_t count);
