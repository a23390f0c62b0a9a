/* Reading an executable's headers, and mapping it. */
#pragma once

#include <elf.h>
#include <limits.h>

#include "engine/memory/space.h"

enum {
    ELF_MOST_SEGMENTS = 128
};

struct elf {
    Elf64_Ehdr header;
    Elf64_Phdr segments[ELF_MOST_SEGMENTS];
    char interpreter[PATH_MAX]; /* or empty */
};

/* Where a mapped executable lies. */
struct elf_image {
    guest_addr bias, entry, segments, code_start, code_end;
    bool wants_executable_stack;
};

extern const char ELF_IS_32_BIT[];

/* Returns null, or what is wrong with the file, which may hold anything. */
const char *elf_read(int host_fd, struct elf *elf);

/* Maps an executable that was read without fault; `hint` is for a position-independent one. */
bool elf_map(const struct elf *elf, const struct map_source *source, guest_addr hint,
             struct elf_image *image);

/* The name of the sanitizer that a mapped program was built with, if it needs most of the address
 * space for itself, or null. */
const char *elf_find_sanitizer(const struct elf *elf, const struct elf_image *image);
