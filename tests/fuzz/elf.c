#include "engine/loader/elf.h"

#include <string.h>

#include "fuzz.h"

/* Checks what `elf_map` relies on. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct elf elf;

    if (elf_read(fuzz_file(bytes, length), &elf))
        return 0;
    CHECK(memchr(elf.interpreter, 0, sizeof elf.interpreter), "the interpreter has no end");
    for (int i = 0; i < elf.header.e_phnum; i++) {
        const Elf64_Phdr *segment = &elf.segments[i];

        if (segment->p_type != PT_LOAD)
            continue;
        CHECK(segment->p_vaddr + segment->p_memsz >= segment->p_vaddr, "a segment wraps around");
        CHECK(segment->p_filesz <= segment->p_memsz, "a segment overflows its memory");
        CHECK(!segment->p_filesz ||
                  (segment->p_offset <= length && segment->p_filesz <= length - segment->p_offset),
              "a segment lies beyond the file");
    }
    return 0;
}
