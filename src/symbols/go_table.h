/* The table in which Go's runtime looks up its own functions. Stripping leaves it. */
#pragma once

#include <gelf.h>

#include "base/alloc.h"

struct go_function {
    uint64_t address;
    const char *name; /* which belongs to the `Elf` */
};

typedef VECTOR(struct go_function) go_functions;

/* Empty unless Go 1.18 or later built the file. Free `items`. */
go_functions go_table_read(Elf *elf);
