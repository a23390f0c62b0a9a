/* The corpus on which the processor model is fitted and judged: `corpus --list`, `corpus NAME
 * [WAY]`.
 *
 * A pair does one job in two ways, 0 and 1. A program has one way, and is built by several
 * compilers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

/* Keeps the compiler from reasoning about a value, or about memory. */
#define OPAQUE(value) __asm__ volatile("" : "+r"(value))
#define CLOBBER() __asm__ volatile("" ::: "memory")

struct entry {
    const char *kind, *name;
    uint64_t (*run)(bool way);
};

void add_entry(struct entry entry);

#define ENTRY(kind, name)                                                                          \
    static uint64_t name(bool way);                                                                \
    __attribute__((constructor)) static void add_##name(void)                                      \
    {                                                                                              \
        add_entry((struct entry){kind, #name, name});                                              \
    }                                                                                              \
    static uint64_t name(__attribute__((unused)) bool way)

#define PAIR(name) ENTRY("pair", name)
#define PROGRAM(name) ENTRY("program", name)

uint32_t next_random(void);

/* The memory lasts until the program ends. */
void *allocate(size_t bytes);
uint32_t *random_words(size_t count, uint32_t limit);

/* One cycle through all the indexes, in random order. */
uint32_t *random_cycle(size_t count);
int compare_words(const void *one, const void *other);
