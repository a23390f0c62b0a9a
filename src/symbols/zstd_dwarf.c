#include "symbols/zstd_dwarf.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <unistd.h>
#include <zstd.h>

#include "symbols/elf_parts.h"

#define COMPRESSED_BY_ZSTD 2

/* In this process's copy of the file, which then looks as if the section had never been compressed.
 */
static void expand(struct zstd_dwarf *expanded, Elf_Scn *section)
{
    GElf_Chdr compression;
    GElf_Shdr header;

    if (!gelf_getchdr(section, &compression) || compression.ch_type != COMPRESSED_BY_ZSTD)
        return;

    Elf_Data *data = elf_part_data(section);
    void *bytes = malloc(compression.ch_size); /* which a damaged file may make impossible */

    if (!data || !bytes || !gelf_getshdr(section, &header) ||
        ZSTD_decompress(bytes, compression.ch_size, (char *)data->d_buf + sizeof compression,
                        data->d_size - sizeof compression) != compression.ch_size) {
        free(bytes);
        return;
    }
    VECTOR_PUSH(&expanded->sections, bytes);
    data->d_buf = bytes;
    data->d_type = ELF_T_BYTE;
    data->d_size = header.sh_size = compression.ch_size;
    header.sh_flags &= ~SHF_COMPRESSED;
    gelf_update_shdr(section, &header);
}

struct zstd_dwarf *zstd_dwarf_open(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0)
        return NULL;

    struct zstd_dwarf *expanded = xcalloc(1, sizeof *expanded);

    expanded->elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(expanded->elf, section));)
        expand(expanded, section);
    if (expanded->sections.count)
        expanded->dwarf = dwarf_begin_elf(expanded->elf, DWARF_C_READ, NULL);
    close(fd);
    if (expanded->dwarf)
        return expanded;
    zstd_dwarf_close(expanded);
    return NULL;
}

void zstd_dwarf_close(struct zstd_dwarf *expanded)
{
    if (!expanded)
        return;
    dwarf_end(expanded->dwarf);
    elf_end(expanded->elf);
    for (size_t i = 0; i < expanded->sections.count; i++)
        free(expanded->sections.items[i]);
    free(expanded->sections.items);
    free(expanded);
}
