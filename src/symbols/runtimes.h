/* What the names of a file's functions tell of them: which are allocators, which switch goroutines,
 * and whether the file is a runtime with a heap of its own. */
#pragma once

#include <gelf.h>

#include "protocol/probes.h"

/* Zeroed memory has seen no symbol. */
struct runtime_clues {
    unsigned with_malloc, with_free; /* a bit for each prefix that allocators use */
    enum own_heap own_heap;
};

/* First for each function of the file, and then once for the file. */
void runtime_note_symbol(struct runtime_clues *clues, const char *symbol);
void runtime_note_file(struct runtime_clues *clues, Elf *elf, bool is_stripped);

enum allocator runtime_allocator(const struct runtime_clues *clues, const char *symbol);

/* Adds the traits of Go's scheduler. */
void runtime_mark_switches(const char *symbol, struct function_traits *traits);
