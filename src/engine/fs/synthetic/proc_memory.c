/* What /proc says of an address space. Which pages are resident is the host's business, so each
 * process is given a fixed amount. */
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "engine/fs/synthetic/tables.h"
#include "engine/machine/model.h"
#include "engine/memory/space.h"
#include "engine/task/remote.h"

enum {
    NAME_COLUMN = 73,
};

uint64_t memory_virtual_bytes(const struct thread *thread)
{
    uint64_t bytes =
        remote_thread(thread->process) ? remote_total_bytes(remote_thread(thread->process)) : 0;

    return MAX(bytes, MODEL_RESIDENT_BYTES);
}

static void print_there(FILE *out, const struct subject *subject, void (*print)(FILE *out))
{
    const struct thread *thread = subject_thread(subject);

    if (thread && remote_thread(thread->process))
        remote_print(remote_thread(thread->process), print, out);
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

static void print_own_maps(FILE *out)
{
    for (const struct mapping *next = space_next(0); next; next = space_next(next->end))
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

static void print_own_smaps(FILE *out)
{
    uint64_t left = MODEL_RESIDENT_BYTES;

    for (const struct mapping *next = space_next(0); next; next = space_next(next->end)) {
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

void print_maps(FILE *out, const struct subject *subject)
{
    print_there(out, subject, print_own_maps);
}

void print_smaps(FILE *out, const struct subject *subject)
{
    print_there(out, subject, print_own_smaps);
}

void print_smaps_rollup(FILE *out, const struct subject *subject)
{
    (void)subject;
    fprintf(out, "%-*s[rollup]\n", NAME_COLUMN, "00010000-7ffffffff000 ---p 00000000 00:00 0");
    print_residence(out, MODEL_RESIDENT_BYTES);
}
