/* The functions, inlined calls and source lines of one ELF file, by offset in the file. Texts last
 * as long as the symbol file. */
#pragma once

#include "symbols/function_table.h"
#include "symbols/scopes.h"

struct symbol_file;

/* Null if it is no ELF file. The file may then be deleted. */
struct symbol_file *symbol_file_open(const char *path, const struct symbol_wishes *wishes);
void symbol_file_close(struct symbol_file *file);

Elf *symbol_file_elf(const struct symbol_file *file);

/* As `fingerprint_version`, of the file when it was opened. */
uint64_t symbol_file_version(const struct symbol_file *file);

const struct function_range *symbol_file_ranges(const struct symbol_file *file, size_t *count);
const struct function_range *symbol_file_find(const struct symbol_file *file, uint64_t offset);

/* The address that objdump and addr2line use for `offset`. */
uint64_t symbol_file_address(const struct symbol_file *file, uint64_t offset);

/* The bytes of the instruction there, and perhaps more; or null. */
const uint8_t *symbol_file_code(const struct symbol_file *file, uint64_t offset, size_t *bytes);

/* If the instruction there calls or jumps through the linker's tables: the symbol that it asks for,
 * such as "strlen". Otherwise null. */
const char *symbol_file_import(struct symbol_file *file, uint64_t offset);

/* The rest reads the debugging information, on first use. */
bool symbol_file_has_lines(struct symbol_file *file);
struct source_line symbol_file_line(struct symbol_file *file, uint64_t offset);

/* As `scope_table_find`, in offsets. */
uint32_t symbol_file_scope(struct symbol_file *file, uint64_t offset, uint64_t *bytes);
struct scope_table *symbol_file_scopes(struct symbol_file *file);
