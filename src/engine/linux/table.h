/* The rows of syscalls.def, by number. */
#pragma once

#include "engine/cpu/cpu.h"
#include "engine/linux/handlers.h"

#define KIND_ENUMERATOR(name, type) ARGUMENT_##name,

enum argument_kind {
    ARGUMENT_NONE,
    ARGUMENT_KINDS(KIND_ENUMERATOR)
};

enum call_trait {
    CALL_ORDINARY,
    CALL_LOCAL,
    CALL_LOCAL_ON_DISK,
    CALL_FOR_LOCK,
    CALL_FOR_CHILD,
    CALL_ASLEEP,
};

struct syscall_row {
    const char *name;
    long (*handle)(const uint64_t *arguments); /* or null, with one of the next two */
    int error;
    const char *refusal;
    uint8_t kinds[CALL_ARGUMENTS];
    enum call_trait trait;
};

/* Null for a call with no row. */
const struct syscall_row *syscall_row(int number);
