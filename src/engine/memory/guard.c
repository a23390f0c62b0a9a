#include "engine/memory/guard.h"

#include <sys/mman.h>

#include "base/error.h"

uint32_t guard_rights;
static int keys[GUARD_OPEN];

void guard_init(void)
{
    if ((keys[GUARD_HIDDEN] = pkey_alloc(0, 0)) > 0 &&
        (keys[GUARD_READABLE] = pkey_alloc(0, 0)) > 0)
        guard_rights = (unsigned)PKEY_DISABLE_ACCESS << 2 * keys[GUARD_HIDDEN] |
                       (unsigned)PKEY_DISABLE_WRITE << 2 * keys[GUARD_READABLE];
}

void guard_memory(void *start, size_t size, int protection, enum guard guard)
{
    if (guard_rights && guard != GUARD_OPEN && pkey_mprotect(start, size, protection, keys[guard]))
        die_errno("cannot protect the engine's memory");
}
