#include "engine/sched/context.h"

#include <sys/mman.h>

#include "engine/cpu/stack_switch.h"

/* A guard page, the stack, and the context on top. */
#define MAPPING_BYTES MIB

static struct list in_use, spare;
static struct thread_context *running;

static struct thread_context *allocate(void)
{
    char *mapping = mmap(NULL, MAPPING_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);

    if (mapping == MAP_FAILED)
        return NULL;
    if (mprotect(mapping, PAGE_BYTES, PROT_NONE)) {
        munmap(mapping, MAPPING_BYTES);
        return NULL;
    }
    return (struct thread_context *)(mapping + MAPPING_BYTES) - 1;
}

struct thread_context *context_create(void (*entry)(void))
{
    struct thread_context *context = LIST_ITEM(spare.last, struct thread_context, in_process);

    if (!context && !(context = allocate()))
        return NULL;
    list_remove(&context->in_process);
    list_append(&in_use, &context->in_process);
    context->resume = stack_prepare(context, entry);
    return context;
}

void context_destroy(struct thread_context *context)
{
    list_remove(&context->in_process);
    list_append(&spare, &context->in_process);
}

void context_destroy_all_but(const struct thread_context *kept)
{
    LIST_FOR_EACH(struct thread_context, context, &in_use, in_process)
        if (context != kept)
            context_destroy(context);
}

void context_switch(struct thread_context *next)
{
    struct thread_context *previous = running;
    void *abandoned;

    if (next == previous)
        return;
    running = next;
    stack_switch(previous ? &previous->resume : &abandoned, next->resume);
}
