/* The last level of cache. The first levels run apart from each other, and list their misses here;
 * these are then put back in program order, an instruction's fetch ahead of its accesses. */
#pragma once

#include "engine/probes/caches/cache.h"
#include "engine/probes/stretch.h"

void last_level_init(void);

/* Each kind comes in order. `slot` is the instruction's. */
void last_level_add_fetch(size_t slot, const struct stretch *stretch, bool is_crossing);
void last_level_add_access(size_t slot, cache_key key, unsigned bytes, bool loads);

/* All fetches up to the last access must have been added. */
void last_level_run_accesses(void);

/* At the end of a span. */
void last_level_run_all(void);
