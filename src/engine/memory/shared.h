/* Memory that all host processes of a run share, at equal addresses.
 *
 * Every host process is a fork of the supervisor, so pointers to this memory, to functions and to
 * constants hold everywhere. Pointers to the stack, `malloc` memory or other globals do not. Only
 * the holder of the baton uses it, so it needs no locks; but for the heap and the code cache, which
 * a process in flight uses too (see sched/flight.h). */
#pragma once

#include <stddef.h>

/* Makes a zero-initialised global the same variable in every process. */
#define RUN_SHARED __attribute__((section(".bss.run_shared")))

void shared_init(void);

/* Returns zeroed memory, and never fails. Pages that are never touched cost nothing. */
void *shared_alloc(size_t size);
void *shared_realloc(void *old, size_t size);
void *shared_copy(const void *data, size_t size);
char *shared_strdup(const char *text);
void shared_free(void *memory);
