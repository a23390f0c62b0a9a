#include "symbols/go_table.h"

#include <stdbool.h>
#include <string.h>

#include "symbols/elf_parts.h"

/* Go 1.20 set the lowest bit, for a change that does not matter here. */
#define MAGIC 0xfffffff0

/* The offsets are from the header's start. */
struct header {
    uint32_t magic, sizes;
    uint64_t function_count, file_count, text_start;
    uint64_t names, units, files, programs, functions;
};

static bool read_at(const Elf_Data *table, uint64_t offset, void *value, size_t bytes)
{
    if (offset > table->d_size || bytes > table->d_size - offset)
        return false;
    memcpy(value, (const char *)table->d_buf + offset, bytes);
    return true;
}

go_functions go_table_read(Elf *elf)
{
    const Elf_Data *table = elf_part_data(elf_part_named(elf, ".gopclntab")
                                              ?: elf_part_named(elf, ".data.rel.ro.gopclntab"));
    go_functions functions = {0};
    struct header header;
    GElf_Shdr text;

    if (!table || !read_at(table, 0, &header, sizeof header) || (header.magic & ~1U) != MAGIC ||
        !gelf_getshdr(elf_part_named(elf, ".text"), &text))
        return functions;
    for (uint64_t i = 0; i < header.function_count; i++) {
        struct {
            uint32_t start, details;
        } entry;
        struct {
            uint32_t start, name;
        } details;

        if (!read_at(table, header.functions + i * sizeof entry, &entry, sizeof entry) ||
            !read_at(table, header.functions + entry.details, &details, sizeof details) ||
            header.names + details.name >= table->d_size)
            break;

        uint64_t at = header.names + details.name;
        const char *name = (const char *)table->d_buf + at;

        if (memchr(name, 0, table->d_size - at))
            VECTOR_PUSH(&functions, (struct go_function){
                                        (header.text_start ?: text.sh_addr) + entry.start, name});
    }
    return functions;
}
