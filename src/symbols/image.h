/* An ELF file as it lies in memory: its sections, variables and relocations, by address. */
#pragma once

#include <gelf.h>
#include <stdbool.h>

#include "base/alloc.h"

struct image_section {
    uint64_t start, end;
    const char *name;
    const uint8_t *bytes; /* null if it starts as zeroes */
    uint64_t file_offset;
    bool is_writable;
    enum {
        SECTION_CODE,
        SECTION_DATA,  /* the program's own */
        SECTION_SLOTS, /* the global offset table */
        SECTION_TABLE, /* what the linker writes about the rest */
    } kind;
};

struct image_variable {
    uint64_t start, end;
    const char *name;
};

struct image_relocation {
    uint64_t address;
    const char *symbol; /* null if the addend is an address in this file */
    uint64_t addend;
};

/* Each list is sorted, and its texts belong to the `Elf`. */
struct image {
    bool is_fixed;    /* so that any number may be an address */
    bool has_symbols; /* of local variables too */
    bool binds_now;
    VECTOR(struct image_section) sections;
    VECTOR(struct image_variable) variables;
    VECTOR(struct image_relocation) relocations;
};

struct image image_read(Elf *elf);
void image_free(struct image *image);

/* Each gives what lies at the address, or null. A section includes the address of its end. */
const struct image_section *image_section_at(const struct image *image, uint64_t address);
const struct image_variable *image_variable_at(const struct image *image, uint64_t address);
const struct image_relocation *image_relocation_at(const struct image *image, uint64_t address);
