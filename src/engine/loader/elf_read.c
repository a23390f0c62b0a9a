/* Reads and checks an ELF file's headers, which may be damaged. */
#include "engine/loader/elf.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/memory/layout.h"

const char ELF_IS_32_BIT[] = "it is a 32-bit program, which only `steady time` can measure";

static const char TRUNCATED[] = "the file is truncated";
static const char DAMAGED[] = "its ELF headers are damaged";

static bool read_all(int host_fd, void *buffer, size_t size, uint64_t offset)
{
    return offset <= INT64_MAX && pread(host_fd, buffer, size, (off_t)offset) == (ssize_t)size;
}

static const char *check_header(const Elf64_Ehdr *header)
{
    bool is_x86 = header->e_machine == EM_X86_64 || header->e_machine == EM_386;

    if (!is_x86 || header->e_ident[EI_DATA] != ELFDATA2LSB)
        return "it is built for another architecture, not x86-64";
    if (header->e_ident[EI_CLASS] == ELFCLASS32 || header->e_machine == EM_386)
        return ELF_IS_32_BIT;
    if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
        return "it is an ELF file, but not an executable";
    if (header->e_phentsize != sizeof(Elf64_Phdr) || header->e_phnum > ELF_MOST_SEGMENTS)
        return DAMAGED;
    return NULL;
}

static const char *check_load(const Elf64_Phdr *segment, uint64_t file_bytes)
{
    if (segment->p_filesz > segment->p_memsz || segment->p_vaddr >= LAYOUT_USER_END ||
        segment->p_memsz > LAYOUT_USER_END - segment->p_vaddr)
        return DAMAGED;
    if (segment->p_filesz == 0)
        return NULL;
    if ((segment->p_vaddr - segment->p_offset) % PAGE_BYTES)
        return DAMAGED;
    return segment->p_offset > file_bytes || segment->p_filesz > file_bytes - segment->p_offset
               ? TRUNCATED
               : NULL;
}

static const char *read_interpreter(int host_fd, const Elf64_Phdr *segment, char *path)
{
    if (segment->p_filesz < 2 || segment->p_filesz > PATH_MAX)
        return DAMAGED;
    if (!read_all(host_fd, path, segment->p_filesz, segment->p_offset))
        return TRUNCATED;
    return path[segment->p_filesz - 1] ? DAMAGED : NULL;
}

const char *elf_read(int host_fd, struct elf *elf)
{
    struct stat status;
    bool loads = false;

    elf->interpreter[0] = 0;
    if (!read_all(host_fd, &elf->header, SELFMAG, 0) ||
        memcmp(elf->header.e_ident, ELFMAG, SELFMAG) != 0)
        return "it is neither an ELF executable nor a script with a #! line";
    if (fstat(host_fd, &status) || !read_all(host_fd, &elf->header, sizeof elf->header, 0))
        return TRUNCATED;

    const char *problem = check_header(&elf->header);
    if (!problem && !read_all(host_fd, elf->segments, elf->header.e_phnum * sizeof(Elf64_Phdr),
                              elf->header.e_phoff))
        return TRUNCATED;
    for (int i = 0; !problem && i < elf->header.e_phnum; i++) {
        const Elf64_Phdr *segment = &elf->segments[i];

        if (segment->p_type == PT_LOAD) {
            problem = check_load(segment, status.st_size);
            loads |= segment->p_memsz > 0;
        } else if (segment->p_type == PT_INTERP && !elf->interpreter[0]) {
            problem = read_interpreter(host_fd, segment, elf->interpreter);
        }
    }
    return problem || loads ? problem : DAMAGED;
}
