/* Allocation that ends the program when memory runs out. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* libiberty, which demangles for us, defines three of these names, so the linker gets others. */
void *xcalloc(size_t count, size_t size) __asm__("steady_xcalloc");
void *xreallocarray(void *old, size_t count, size_t size);
char *xstrdup(const char *text) __asm__("steady_xstrdup");
char *xasprintf(const char *format, ...) __asm__("steady_xasprintf") PRINTF_LIKE(1);

/* A growable array: `VECTOR(int) numbers = {0}; VECTOR_PUSH(&numbers, 7); free(numbers.items);` */
#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

#define VECTOR_PUSH(vector, ...)                                                                   \
    do {                                                                                           \
        if ((vector)->count == (vector)->capacity) {                                               \
            (vector)->capacity = (vector)->capacity * 2 + 1;                                       \
            (vector)->items = xreallocarray((vector)->items, (vector)->capacity,                   \
                                            sizeof(__typeof__(*(vector)->items)));                 \
        }                                                                                          \
        (vector)->items[(vector)->count++] = (__VA_ARGS__);                                        \
    } while (0)

/* Keeps the first so many items, and gives the memory of the rest back. */
#define VECTOR_SHRINK(vector, kept)                                                                \
    ((vector)->count = (kept), (vector)->capacity = (vector)->count + 1,                           \
     (vector)->items =                                                                             \
         xreallocarray((vector)->items, (vector)->capacity, sizeof *(vector)->items))

/* The texts belong to someone else. */
typedef VECTOR(const char *) text_list;
