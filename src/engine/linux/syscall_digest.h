#pragma once

#include <stdint.h>

/* Adds the call that the current thread has just made to the digest. `regs` hold its arguments. */
void syscall_add_to_digest(int number, const uint64_t *regs, long result);
