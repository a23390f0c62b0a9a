/* Address space for the engine's own use. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"
#include "engine/memory/guard.h"

#define HUGE_PAGE_BYTES (2 * MIB)
#define HUGE_PAGE_WORTHY_BYTES (512 * KIB)

/* Maps anonymous memory for the engine's own use, which costs nothing until touched, or dies.
 * `address` is 0 for anywhere; `flags` has MAP_SHARED or MAP_PRIVATE. */
void *reserve_memory(uintptr_t address, size_t size, int protection, int flags, enum guard guard);

/* Gets pages of shared memory that are about to be written. That is cheaper in batches, and far
 * cheaper in huge pages, which it takes where the range covers much of one. It is only for speed.
 */
void reserve_populate(void *start, size_t size);
