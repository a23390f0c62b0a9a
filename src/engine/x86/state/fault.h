/* Faults that the engine raises itself, described as Linux describes the processor's. */
#pragma once

#include "engine/x86/state/registers.h"

enum trap_number {
    TRAP_NUMBER_DEBUG = 1,
    TRAP_NUMBER_BREAKPOINT = 3,
    TRAP_NUMBER_OVERFLOW = 4,
    TRAP_NUMBER_INVALID = 6,
    TRAP_NUMBER_PROTECTION = 13,
    TRAP_NUMBER_PAGE = 14,
};

/* As the bits of a page fault's error code. */
enum access {
    ACCESS_READ = 0,
    ACCESS_WRITE = 2,
    ACCESS_FETCH = 16
};

bool address_is_canonical(guest_addr address);

struct fault fault_protection(uint64_t error_code);
struct fault fault_invalid_instruction(guest_addr address);

/* For an access that failed at `address`. */
struct fault fault_access(guest_addr address, enum access access);
