/* Small macros and units that any file may use. */
#pragma once

#include <stddef.h>
#include <sys/param.h> /* MIN and MAX */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

#define DISTANCE(one, other) (MAX(one, other) - MIN(one, other))

/* `unit` is a power of two. */
#define ALIGN_DOWN(value, unit) ((value) & ~((__typeof__((value) + 0))(unit)-1))
#define ALIGN_UP(value, unit) ALIGN_DOWN((value) + (unit)-1, unit)

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))

#define KIB 1024ULL
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)
#define TIB (1024 * GIB)

#define NS_PER_US 1000LL
#define NS_PER_MS 1000000LL
#define NS_PER_SECOND 1000000000LL
