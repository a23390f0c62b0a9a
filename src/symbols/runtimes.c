#include "symbols/runtimes.h"

#include <fnmatch.h>
#include <string.h>

#include "base/macros.h"
#include "symbols/elf_parts.h"

/* A prefix counts only in a file that has it on both malloc and free: others use `mi_` too. */
enum prefix {
    PREFIX_MIMALLOC,
    PREFIX_TCMALLOC,
    PREFIX_JEMALLOC,
    PREFIX_RUST_JEMALLOC,
    PREFIX_LIBC,
    PREFIX_NONE,
    PREFIX_ANY,
};

static const char *const prefixes[] = {"mi_", "tc_", "je_", "_rjem_", "__libc_", ""};

#define CPP_TAGS "?(St11align_val_t)?(RKSt9nothrow_t)?(12__hot_cold_t)"
#define ALIGNED "?(_aligned?(_at))"

static const struct {
    enum prefix prefix;
    enum allocator allocator;
    const char *pattern;
} allocators[] = {
    {PREFIX_ANY, ALLOCATOR_MALLOC, "@(malloc?(x)|?(p)valloc)"},
    {PREFIX_ANY, ALLOCATOR_MEMALIGN, "@(memalign|aligned_alloc)"},
    {PREFIX_ANY, ALLOCATOR_CALLOC, "calloc"},
    {PREFIX_ANY, ALLOCATOR_POSIX_MEMALIGN, "posix_memalign"},
    {PREFIX_ANY, ALLOCATOR_REALLOC, "@(realloc?(f)|rallocx)"},
    {PREFIX_ANY, ALLOCATOR_REALLOCARRAY, "reallocarray"},
    {PREFIX_ANY, ALLOCATOR_FREE, "@(?(c)free|free_?(aligned_)sized|?(s)dallocx)"},
    {PREFIX_NONE, ALLOCATOR_MALLOC, "_Zn[wa]m" CPP_TAGS},
    {PREFIX_NONE, ALLOCATOR_FREE, "_Zd[la]Pv?(m)" CPP_TAGS},
    {PREFIX_TCMALLOC, ALLOCATOR_MALLOC, "new?(array)?(_aligned)?(_nothrow)"},
    {PREFIX_TCMALLOC, ALLOCATOR_FREE, "delete?(array)?(_sized)?(_aligned)?(_nothrow)"},
    {PREFIX_MIMALLOC, ALLOCATOR_MALLOC,
     "@([mz]alloc?(_small)" ALIGNED "|new?(_aligned)?(_nothrow))"},
    {PREFIX_MIMALLOC, ALLOCATOR_CALLOC, "@(calloc" ALIGNED "|mallocn|new_n)"},
    {PREFIX_MIMALLOC, ALLOCATOR_MEMALIGN, "heap_@([mz]alloc?(_small)" ALIGNED "|alloc_new)"},
    {PREFIX_MIMALLOC, ALLOCATOR_HEAP_CALLOC, "heap_@(calloc" ALIGNED "|mallocn|alloc_new_n)"},
    {PREFIX_MIMALLOC, ALLOCATOR_REALLOC, "?(new_)re?(z)alloc" ALIGNED},
    {PREFIX_MIMALLOC, ALLOCATOR_REALLOCARRAY, "@(?(new_)reallocn|recalloc" ALIGNED ")"},
    {PREFIX_MIMALLOC, ALLOCATOR_HEAP_REALLOC, "heap_re?(z)alloc?(f)" ALIGNED},
    {PREFIX_MIMALLOC, ALLOCATOR_STRDUP, "?(heap_)str?(n)dup"},
    {PREFIX_MIMALLOC, ALLOCATOR_FREE, "free?(_size)?(_aligned)"},
};

static const char *const own_heap_symbols[] = {"",
#define OWN_HEAP_SYMBOL(id, symbol, name, way_out) symbol,
                                               OWN_HEAPS(OWN_HEAP_SYMBOL)};

static enum prefix prefix_of(const char *symbol)
{
    enum prefix prefix = 0;

    while (strncmp(symbol, prefixes[prefix], strlen(prefixes[prefix])) != 0)
        prefix++;
    return prefix;
}

void runtime_note_symbol(struct runtime_clues *clues, const char *symbol)
{
    enum prefix prefix = prefix_of(symbol);
    const char *rest = symbol + strlen(prefixes[prefix]);

    /* A linker drops the functions that a program does not use. */
    if (*rest && strchr("mczr", *rest) && strstr(rest, "alloc"))
        clues->with_malloc |= 1U << prefix;
    if (strcmp(rest, "free") == 0 || strcmp(rest, "sdallocx") == 0)
        clues->with_free |= 1U << prefix;
    for (enum own_heap heap = OWN_HEAP_GO; heap < OWN_HEAP_COUNT; heap++)
        if (*symbol == *own_heap_symbols[heap] && strcmp(symbol, own_heap_symbols[heap]) == 0)
            clues->own_heap = heap;
}

/* By the start of its messages. */
static bool holds_allocator(Elf *elf)
{
    static const char *const marks[] = {"<jemalloc>: ", "mimalloc: warning: "};
    const Elf_Data *texts = elf_part_data(elf_part_named(elf, ".rodata"));

    for (size_t i = 0; texts && i < COUNT_OF(marks); i++)
        if (memmem(texts->d_buf, texts->d_size, marks[i], strlen(marks[i])))
            return true;
    return false;
}

void runtime_note_file(struct runtime_clues *clues, Elf *elf, bool is_stripped)
{
    if (elf_part_named(elf, ".go.buildinfo"))
        clues->own_heap = OWN_HEAP_GO;
    else if (is_stripped && !clues->own_heap && !(clues->with_malloc & clues->with_free) &&
             ((elf_is_program(elf) && !elf_has_interpreter(elf)) || holds_allocator(elf)))
        clues->own_heap = OWN_HEAP_STRIPPED;
}

enum allocator runtime_allocator(const struct runtime_clues *clues, const char *symbol)
{
    unsigned known = (clues->with_malloc & clues->with_free) | 1U << PREFIX_NONE;
    enum prefix prefix = prefix_of(symbol);
    const char *rest = symbol + strlen(prefixes[prefix]);

    /* mimalloc's does not go through malloc. */
    if (known & 1U << PREFIX_MIMALLOC && fnmatch("str?(n)dup", symbol, FNM_EXTMATCH) == 0)
        return ALLOCATOR_STRDUP;
    if (!(known & 1U << prefix) || (strncmp(rest, "_Z", 2) == 0 && !strchr("nd", rest[2])))
        return ALLOCATOR_NONE;
    for (size_t i = 0; i < COUNT_OF(allocators); i++)
        if ((allocators[i].prefix == prefix || allocators[i].prefix == PREFIX_ANY) &&
            fnmatch(allocators[i].pattern, rest, FNM_EXTMATCH) == 0)
            return allocators[i].allocator;
    return ALLOCATOR_NONE;
}

void runtime_mark_switches(const char *symbol, struct function_traits *traits)
{
    traits->resumes_goroutine |= strcmp(symbol, "gogo") == 0;
    traits->leaves_goroutine |=
        strncmp(symbol, "runtime.m", strlen("runtime.m")) == 0 &&
        fnmatch("runtime.@(mcall|morestack)?(.abi0)", symbol, FNM_EXTMATCH) == 0;
}
