/* The functions and source lines of one ELF file, by offset in the file.
 *
 * Names come from the symbol table, of a separate debug file if there is one. Where there is no
 * symbol, the unwind table still tells functions apart. */
#pragma once

#include <libelf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct symbol_file;

/* A function, or a gap between two. It lasts until the next; the first starts at offset 0. */
struct function_range {
    uint64_t offset;
    const char *symbol; /* mangled; null if there is none */
    bool is_stub;       /* a procedure linkage table */
    bool matches;       /* one of its names matches the pattern given to `symbol_file_open` */
};

struct source_line {
    const char *file; /* null if unknown; lasts as long as the symbol file */
    unsigned line;
};

/* Null if it is no ELF file. The file may then be deleted. `pattern` may be null. */
struct symbol_file *symbol_file_open(const char *path, const char *pattern);
void symbol_file_close(struct symbol_file *file);

Elf *symbol_file_elf(const struct symbol_file *file);

/* As `fingerprint_version`, of the file when it was opened. */
uint64_t symbol_file_version(const struct symbol_file *file);

const struct function_range *symbol_file_ranges(const struct symbol_file *file, size_t *count);
const struct function_range *symbol_file_find(const struct symbol_file *file, uint64_t offset);

/* The address that objdump and addr2line use for `offset`. */
uint64_t symbol_file_address(const struct symbol_file *file, uint64_t offset);

struct source_line symbol_file_line(struct symbol_file *file, uint64_t offset);
