/* Maps an ELF file's segments into the guest. */
#include "engine/loader/elf.h"

#include <string.h>
#include <sys/mman.h>

#include "base/macros.h"

static int protection_of(const Elf64_Phdr *segment)
{
    return (segment->p_flags & PF_R ? PROT_READ : 0) | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
           (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

static bool is_loaded(const Elf64_Phdr *segment)
{
    return segment->p_type == PT_LOAD && segment->p_memsz > 0;
}

/* Finds where a position-independent file fits whole. */
static bool choose_bias(const struct elf *elf, guest_addr hint, guest_addr *bias)
{
    guest_addr start = UINT64_MAX, end = 0;
    uint64_t alignment = PAGE_BYTES;

    for (int i = 0; i < elf->header.e_phnum; i++) {
        const Elf64_Phdr *segment = &elf->segments[i];

        if (!is_loaded(segment))
            continue;
        start = MIN(start, ALIGN_DOWN(segment->p_vaddr, PAGE_BYTES));
        end = MAX(end, segment->p_vaddr + segment->p_memsz);
        if (powerof2(segment->p_align) && segment->p_align <= GIB)
            alignment = MAX(alignment, segment->p_align);
    }

    uint64_t size = end - start + alignment - PAGE_BYTES;
    long place = space_map(hint, size, PROT_NONE, MAP_PRIVATE | MAP_DENYWRITE, NULL, 0);
    if (place < 0)
        return false;
    space_unmap(place, size);
    *bias = ALIGN_UP(place - start, alignment);
    return true;
}

static bool map_segment(const Elf64_Phdr *segment, const struct map_source *source, guest_addr bias)
{
    static const char ZEROES[PAGE_BYTES];
    guest_addr address = segment->p_vaddr + bias, start = ALIGN_DOWN(address, PAGE_BYTES);
    guest_addr file_end = address + segment->p_filesz, end = address + segment->p_memsz;
    int protection = protection_of(segment);

    if (segment->p_filesz > 0) {
        if (space_map(start, file_end - start, protection, MAP_PRIVATE | MAP_FIXED, source,
                      ALIGN_DOWN(segment->p_offset, PAGE_BYTES)) < 0)
            return false;
        start = ALIGN_UP(file_end, PAGE_BYTES);
        if (end > file_end)
            guest_write(file_end, ZEROES, start - file_end);
    }
    return end <= start || space_map(start, end - start, protection | PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_FIXED, NULL, 0) >= 0;
}

bool elf_map(const struct elf *elf, const struct map_source *source, guest_addr hint,
             struct elf_image *image)
{
    *image = (struct elf_image){.code_start = UINT64_MAX};
    if (elf->header.e_type == ET_DYN && !choose_bias(elf, hint, &image->bias))
        return false;
    image->entry = elf->header.e_entry + image->bias;
    for (int i = 0; i < elf->header.e_phnum; i++) {
        const Elf64_Phdr *segment = &elf->segments[i];
        guest_addr address = segment->p_vaddr + image->bias;

        if (segment->p_type == PT_GNU_STACK)
            image->wants_executable_stack = segment->p_flags & PF_X;
        if (!is_loaded(segment))
            continue;
        if (!map_segment(segment, source, image->bias))
            return false;
        if (elf->header.e_phoff - segment->p_offset < segment->p_filesz)
            image->segments = address + (elf->header.e_phoff - segment->p_offset);
        if (segment->p_flags & PF_X) {
            image->code_start = MIN(image->code_start, address);
            image->code_end = MAX(image->code_end, address + segment->p_filesz);
        }
    }
    return true;
}

static uint64_t dynamic_value(const struct elf *elf, const struct elf_image *image, int64_t tag)
{
    for (int i = 0; i < elf->header.e_phnum; i++) {
        guest_addr at = elf->segments[i].p_vaddr + image->bias;
        Elf64_Dyn entry;

        if (elf->segments[i].p_type != PT_DYNAMIC)
            continue;
        for (; guest_read(at, &entry, sizeof entry) && entry.d_tag != DT_NULL; at += sizeof entry)
            if (entry.d_tag == tag)
                return entry.d_un.d_val;
    }
    return 0;
}

static bool constants_hold(const struct elf *elf, const struct elf_image *image, const char *text)
{
    for (int i = 0; i < elf->header.e_phnum; i++) {
        const Elf64_Phdr *segment = &elf->segments[i];
        guest_addr start = segment->p_vaddr + image->bias;

        if (is_loaded(segment) && !(segment->p_flags & PF_W) &&
            memmem(guest_pointer(start), guest_readable_bytes(start, segment->p_filesz), text,
                   strlen(text)))
            return true;
    }
    return false;
}

const char *elf_find_sanitizer(const struct elf *elf, const struct elf_image *image)
{
    static const struct {
        const char *name, *symbol;
        const char *message; /* GCC's static libraries export no such symbol */
    } SANITIZERS[] = {
        {"AddressSanitizer", "__asan_init", "ASan cannot proceed correctly"},
        {"ThreadSanitizer", "__tsan_init", "FATAL: ThreadSanitizer: "},
        {"MemorySanitizer", "__msan_init", "FATAL: MemorySanitizer can not"},
    };

    /* They start from the pre-initialisers, which few other programs have. */
    if (!dynamic_value(elf, image, DT_PREINIT_ARRAY))
        return NULL;

    guest_addr names = dynamic_value(elf, image, DT_STRTAB) + image->bias;
    size_t size = guest_readable_bytes(names, dynamic_value(elf, image, DT_STRSZ));
    for (size_t i = 0; i < COUNT_OF(SANITIZERS) && size > 0; i++) {
        const char *symbol = SANITIZERS[i].symbol;

        if (memmem(guest_pointer(names), size, symbol, strlen(symbol) + 1) ||
            constants_hold(elf, image, SANITIZERS[i].message))
            return SANITIZERS[i].name;
    }
    return NULL;
}
