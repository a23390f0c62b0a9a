#include "engine/task/remote.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/error.h"
#include "engine/memory/shared.h"
#include "engine/memory/space.h"
#include "engine/sched/host_process.h"

/* One errand runs at a time. */
static RUN_SHARED struct {
    guest_addr address;
    size_t size;
    bool writes, is_forced, succeeded;
    char bytes[PAGE_BYTES];
    void (*print)(FILE *out);
    char *text;
} errand;

const struct thread *remote_thread(const struct process *process)
{
    const struct thread *thread = LIST_FIRST_ITEM(&process->threads, struct thread, in_process);

    return thread && thread->schedule.host ? thread : NULL;
}

static void copy(void *unused)
{
    const struct mapping *mapping = space_find(errand.address);
    guest_addr page = ALIGN_DOWN(errand.address, PAGE_BYTES);
    int old = mapping ? mapping->protection : 0, needed = errand.writes ? PROT_WRITE : PROT_READ;
    bool lifts =
        errand.is_forced && mapping && !(old & needed) && !(errand.writes && mapping->shared);

    (void)unused;
    if (lifts)
        space_protect(page, PAGE_BYTES, old | needed);
    errand.succeeded = errand.writes ? guest_write(errand.address, errand.bytes, errand.size)
                                     : guest_read(errand.address, errand.bytes, errand.size);
    if (lifts)
        space_protect(page, PAGE_BYTES, old);
}

static bool copy_there(const struct thread *thread, guest_addr address, size_t size, bool writes,
                       bool forced)
{
    errand.address = address;
    errand.size = size;
    errand.writes = writes;
    errand.is_forced = forced;
    host_visit(thread->schedule.host, copy, NULL);
    return errand.succeeded;
}

bool remote_read(const struct thread *thread, guest_addr from, void *to, size_t size, bool forced)
{
    return copy_there(thread, from, size, false, forced) && memcpy(to, errand.bytes, size);
}

bool remote_write(const struct thread *thread, guest_addr to, const void *from, size_t size,
                  bool forced)
{
    memcpy(errand.bytes, from, size);
    return copy_there(thread, to, size, true, forced);
}

static void print_there(void *unused)
{
    char *text;
    FILE *out = open_memstream(&text, &errand.size);

    (void)unused;
    if (!out)
        die("out of memory");
    errand.print(out);
    fclose(out);
    errand.text = shared_copy(text, errand.size);
    free(text);
}

void remote_print(const struct thread *thread, void (*print)(FILE *out), FILE *out)
{
    errand.print = print;
    host_visit(thread->schedule.host, print_there, NULL);
    fwrite(errand.text, 1, errand.size, out);
    shared_free(errand.text);
}

static void measure(void *unused)
{
    (void)unused;
    errand.size = space_total_bytes();
}

uint64_t remote_total_bytes(const struct thread *thread)
{
    host_visit(thread->schedule.host, measure, NULL);
    return errand.size;
}

static void limit_stack(void *argument)
{
    const struct process *process = argument;

    space_limit_stack(process->limits[RLIMIT_STACK].rlim_cur,
                      cpu_stack(thread_cpu(remote_thread(process))));
}

void remote_follow_stack_limit(struct process *process)
{
    if (remote_thread(process))
        host_visit(remote_thread(process)->schedule.host, limit_stack, process);
}
