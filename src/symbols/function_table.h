/* Where the functions of one ELF file lie, by offset in the file, and what each is.
 *
 * Names come from the symbol table, of a separate debug file if there is one. Where there is no
 * symbol, the unwind table still tells functions apart. */
#pragma once

#include <elfutils/libdwfl.h>

#include "base/alloc.h"
#include "protocol/probes.h"

/* What a run needs to know of functions, beyond their names. */
struct symbol_wishes {
    const char *pattern; /* of --function, or null */
    bool finds_allocators;
};

/* A function, or a gap between two. It lasts until the next; the first starts at offset 0. Symbols
 * are mangled, and any text may be null. */
struct function_range {
    uint64_t offset;
    char *symbol;
    const char *unit; /* the source file of a static function, as the symbol table has it */
    struct function_traits traits;

    /* A compiler or linker may give several functions one copy of their code. */
    unsigned twin_count;
    const char *twin;
    const char *unchosen; /* one of them that the pattern does not match */
};

struct function_table {
    VECTOR(GElf_Phdr) segments; /* of code */
    VECTOR(struct function_range) ranges;
};

/* It lasts no longer than the module. */
struct function_table function_table_read(Dwfl_Module *module, const struct symbol_wishes *wishes);
void function_table_free(struct function_table *table);

/* These go between offsets and the addresses that objdump and addr2line use. */
uint64_t function_table_address(const struct function_table *table, uint64_t offset);
bool function_table_offset(const struct function_table *table, uint64_t address, uint64_t *offset);
