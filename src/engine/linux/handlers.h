/* The prototype of each handler, made from the kinds of argument in its row of syscalls.def. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "engine/memory/guest.h"

/* KIND(name, type). A narrow type ignores the upper bits of its word, as the kernel does. */
#define ARGUMENT_KINDS(KIND)                                                                       \
    KIND(INT, int)                                                                                 \
    KIND(UINT, uint32_t)                                                                           \
    KIND(LONG, int64_t)                                                                            \
    KIND(WORD, uint64_t)                                                                           \
    KIND(SIZE, size_t)                                                                             \
    KIND(FD, int)                                                                                  \
    KIND(DATA_FD, int)        /* the call's answer depends on what this file holds */              \
    KIND(ADDRESS, guest_addr) /* a place that the call does not read or write */                   \
    KIND(POINTER, guest_addr)                                                                      \
    KIND(PATH, guest_addr)                                                                         \
    KIND(STATUS_OUT, guest_addr)  /* receives what describes a file */                             \
    KIND(LISTING_OUT, guest_addr) /* receives the names in a directory */

#define KIND_TYPEDEF(name, type) typedef type argument_##name;
ARGUMENT_KINDS(KIND_TYPEDEF)

/* Makes the list `each(kind, 0), each(kind, 1)...`, or gives `none` if there are no kinds. */
#define FOR_KINDS(each, none, ...)                                                                 \
    SEVENTH(__VA_OPT__(__VA_ARGS__, ) KINDS_6, KINDS_5, KINDS_4, KINDS_3, KINDS_2, KINDS_1,        \
            KINDS_0, )                                                                             \
    (each, none, __VA_ARGS__)
#define SEVENTH(a, b, c, d, e, f, seventh, ...) seventh
#define KINDS_0(each, none, ...) none
#define KINDS_1(each, none, a) each(a, 0)
#define KINDS_2(each, none, a, b) KINDS_1(each, , a), each(b, 1)
#define KINDS_3(each, none, a, b, c) KINDS_2(each, , a, b), each(c, 2)
#define KINDS_4(each, none, a, b, c, d) KINDS_3(each, , a, b, c), each(d, 3)
#define KINDS_5(each, none, a, b, c, d, e) KINDS_4(each, , a, b, c, d), each(e, 4)
#define KINDS_6(each, none, a, b, c, d, e, f) KINDS_5(each, , a, b, c, d, e), each(f, 5)

#define PARAMETER_TYPE(kind, index) argument_##kind
#define PARAMETER_TYPES(...) FOR_KINDS(PARAMETER_TYPE, void, __VA_ARGS__)

#define FAMILY(title)
#define HOST EMULATED
#define EMULATED(name, kinds, ...) long sys_##name(PARAMETER_TYPES kinds);
#define REFUSED(name, error, note)
#define UNSUPPORTED(name, note)
#include "engine/linux/syscalls.def"
#undef FAMILY
#undef HOST
#undef EMULATED
#undef REFUSED
#undef UNSUPPORTED
