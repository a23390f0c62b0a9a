/* Small questions about an ELF file as a whole. */
#pragma once

#include <gelf.h>
#include <stdbool.h>

/* The section, or null. */
Elf_Scn *elf_part_named(Elf *elf, const char *name);

/* Its bytes; or null, also for a null section. */
Elf_Data *elf_part_data(Elf_Scn *section);

/* As opposed to a library. */
bool elf_is_program(Elf *elf);
bool elf_has_interpreter(Elf *elf);
