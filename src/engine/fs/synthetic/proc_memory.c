/* What /proc says of an address space. Only the current one can be seen. Which pages are resident
 * is the host's business, so each process is given a fixed amount. */
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "engine/fs/synthetic/tables.h"
#include "engine/machine/model.h"
#include "engine/machine/outcome.h"
#include "engine/memory/space.h"

enum {
    NAME_COLUMN = 73,
};

static bool is_visible(const struct thread *thread)
{
    if (thread && thread->exited)
        thread = LIST_FIRST_ITEM(&thread->process->threads, struct thread, in_process);
    return thread && scheduler_shares_memory(thread, current);
}

uint64_t memory_virtual_bytes(const struct thread *thread)
{
    uint64_t bytes = 0;

    if (is_visible(thread))
        for (const struct mapping *next = space_next(0); next; next = space_next(next->end))
            bytes += next->end - next->start;
    return MAX(bytes, MODEL_RESIDENT_BYTES);
}

static const struct mapping *first_mapping(const struct subject *subject)
{
    const struct thread *thread = subject_thread(subject);

    if (is_visible(thread))
        return space_next(0);
    if (thread && !thread->exited)
        caveat(CAVEAT_UNMODELLED_FILE,
               "the program read another process's memory map, which is shown as empty");
    return NULL;
}

static void print_mapping(FILE *out, const struct mapping *mapping)
{
    const struct backing *backing = mapping->backing;
    const char *name = backing ? backing->path ?: "/dev/zero (deleted)" : mapping->label;
    uint64_t device = backing ? backing->device : 0;
    int width = fprintf(
        out, "%08lx-%08lx %c%c%c%c %08lx %02x:%02x %lu ", mapping->start, mapping->end,
        mapping->protection & PROT_READ ? 'r' : '-', mapping->protection & PROT_WRITE ? 'w' : '-',
        mapping->protection & PROT_EXEC ? 'x' : '-', mapping->shared ? 's' : 'p',
        backing ? mapping->offset : 0, major(device), minor(device), backing ? backing->inode : 0);

    if (name)
        fprintf(out, "%*s%s", MAX(NAME_COLUMN - width, 1), "", name);
    fputc('\n', out);
}

void print_maps(FILE *out, const struct subject *subject)
{
    for (const struct mapping *next = first_mapping(subject); next; next = space_next(next->end))
        print_mapping(out, next);
}

static void print_residence(FILE *out, uint64_t bytes)
{
    static const struct {
        const char *label;
        bool counts;
    } rows[] = {
        {"Rss:", true},
        {"Pss:", true},
        {"Shared_Clean:", false},
        {"Shared_Dirty:", false},
        {"Private_Clean:", false},
        {"Private_Dirty:", true},
        {"Referenced:", true},
        {"Anonymous:", true},
        {"AnonHugePages:", false},
        {"Swap:", false},
        {"SwapPss:", false},
        {"Locked:", false},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++)
        fprintf(out, "%-16s%8llu kB\n", rows[i].label, rows[i].counts ? bytes / KIB : 0);
}

void print_smaps(FILE *out, const struct subject *subject)
{
    uint64_t left = MODEL_RESIDENT_BYTES;

    for (const struct mapping *next = first_mapping(subject); next; next = space_next(next->end)) {
        uint64_t size = next->end - next->start, resident = next->protection ? MIN(size, left) : 0;

        left -= resident;
        print_mapping(out, next);
        fprintf(out, "Size:           %8llu kB\nKernelPageSize:        4 kB\n", size / KIB);
        print_residence(out, resident);
        fprintf(out, "VmFlags:%s%s%s\n", next->protection & PROT_READ ? " rd" : "",
                next->protection & PROT_WRITE ? " wr" : "",
                next->protection & PROT_EXEC ? " ex" : "");
    }
}

void print_smaps_rollup(FILE *out, const struct subject *subject)
{
    (void)subject;
    fprintf(out, "%-*s[rollup]\n", NAME_COLUMN, "00010000-7ffffffff000 ---p 00000000 00:00 0");
    print_residence(out, MODEL_RESIDENT_BYTES);
}
