/* Debugging information that is compressed by zstd, which elfutils cannot read before 0.189. */
#pragma once

#include <elfutils/libdw.h>

#include "base/alloc.h"

struct zstd_dwarf {
    Dwarf *dwarf;
    Elf *elf;
    VECTOR(void *) sections;
};

/* Null if the file has no such information. */
struct zstd_dwarf *zstd_dwarf_open(const char *path);
void zstd_dwarf_close(struct zstd_dwarf *expanded);
