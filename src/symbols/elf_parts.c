#include "symbols/elf_parts.h"

#include <string.h>

Elf_Scn *elf_part_named(Elf *elf, const char *name)
{
    size_t names = 0;
    GElf_Shdr header;

    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) &&
            strcmp(elf_strptr(elf, names, header.sh_name) ?: "", name) == 0)
            return section;
    return NULL;
}

Elf_Data *elf_part_data(Elf_Scn *section)
{
    Elf_Data *data = elf_getdata(section, NULL);

    return data && data->d_buf ? data : NULL;
}

bool elf_is_program(Elf *elf)
{
    Elf_Data *dynamic = elf_part_data(elf_part_named(elf, ".dynamic"));
    GElf_Ehdr header;
    GElf_Dyn entry;

    for (int i = 0; dynamic && gelf_getdyn(dynamic, i, &entry); i++)
        if (entry.d_tag == DT_FLAGS_1 && entry.d_un.d_val & DF_1_PIE)
            return true;
    return gelf_getehdr(elf, &header) && header.e_type == ET_EXEC;
}

bool elf_has_interpreter(Elf *elf)
{
    GElf_Phdr segment;

    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP)
            return true;
    return false;
}
