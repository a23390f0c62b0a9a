#include "exact/compiler.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"

#define SECTION_NAME ".comment"

enum {
    MOST_BYTES = 400
};

static bool read_at(int fd, void *bytes, size_t length, uint64_t offset)
{
    return pread(fd, bytes, length, (off_t)offset) == (ssize_t)length;
}

/* Gives the length, or 0. */
static size_t read_notes(int fd, char *notes)
{
    char name[sizeof SECTION_NAME];
    Elf64_Shdr names, section;
    Elf64_Ehdr file;

    if (!read_at(fd, &file, sizeof file, 0) || memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 ||
        !read_at(fd, &names, sizeof names, file.e_shoff + file.e_shstrndx * sizeof names))
        return 0;
    for (size_t i = 0; i < file.e_shnum; i++) {
        if (read_at(fd, &section, sizeof section, file.e_shoff + i * sizeof section) &&
            read_at(fd, name, sizeof name, names.sh_offset + section.sh_name) &&
            memcmp(name, SECTION_NAME, sizeof name) == 0) {
            size_t length = MIN(section.sh_size, MOST_BYTES);

            return read_at(fd, notes, length, section.sh_offset) ? length : 0;
        }
    }
    return 0;
}

void compiler_describe(const char *path, result_facts *inputs)
{
    char notes[MOST_BYTES + 1] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    size_t length = fd < 0 ? 0 : read_notes(fd, notes);

    for (const char *note = notes; note < notes + length; note += strlen(note) + 1) {
        const char *known = result_find_fact(inputs, "compiler") ?: "";

        if (strstr(known, note) || strlen(known) > MOST_BYTES)
            continue;

        char *joined = xasprintf("%s%s%s", known, *known ? "; " : "", note);

        result_set_fact(inputs, "compiler", joined);
        free(joined);
    }
    if (fd >= 0)
        close(fd);
}
