/* Keeps a guest's wild pointers out of the engine's memory, where the host has protection keys. On
 * other hosts only their distance from the guest's memory does. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* What translated code may do with some memory. It can always execute it. */
enum guard {
    GUARD_HIDDEN,
    GUARD_READABLE,
    GUARD_OPEN,
};

/* Two bits a key, as the processor takes them, for while translated code runs; 0 without keys. */
extern uint32_t guard_rights;

void guard_init(void);
void guard_memory(void *start, size_t size, int protection, enum guard guard);
