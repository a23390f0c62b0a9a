/* Address space for the engine's own use. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "engine/memory/guard.h"

/* Maps anonymous memory for the engine's own use, which costs nothing until touched, or dies.
 * `address` is 0 for anywhere; `flags` has MAP_SHARED or MAP_PRIVATE. */
void *reserve_memory(uintptr_t address, size_t size, int protection, int flags, enum guard guard);
