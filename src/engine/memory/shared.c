/* Blocks come in sizes a quarter of a power of two apart, each with its own free list. */
#include "engine/memory/shared.h"

#include <string.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/macros.h"
#include "engine/memory/guest.h"
#include "engine/memory/reserve.h"
#include "engine/memory/shared_lock.h"

#define HEAP_BYTES (64 * GIB)
#define RETURN_TO_HOST_BYTES (256 * KIB)

enum {
    SIZE_CLASSES = 4 * 64,
    SMALLEST_BYTES = 64
};

struct block {
    size_t size; /* with this header */
    struct block *next_free;
};

extern char run_shared_start[], run_shared_end[];

static RUN_SHARED struct shared_lock heap_lock;
static RUN_SHARED char *heap_next, *heap_end;
static RUN_SHARED struct block *free_blocks[SIZE_CLASSES];

void shared_init(void)
{
    reserve_memory((uintptr_t)run_shared_start,
                   (uintptr_t)run_shared_end - (uintptr_t)run_shared_start, PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_FIXED, GUARD_HIDDEN);
    heap_next = reserve_memory(0, HEAP_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, GUARD_HIDDEN);
    heap_end = heap_next + HEAP_BYTES;
}

static int quarter_shift(size_t size)
{
    return 61 - __builtin_clzl(size);
}

static struct block **free_list(size_t size)
{
    int shift = quarter_shift(size);

    return &free_blocks[(size_t)shift * 4 + (size >> shift & 3)];
}

static void clear(char *start, size_t size)
{
    char *first_page = (char *)ALIGN_UP((uintptr_t)start, PAGE_BYTES);
    char *last_page = (char *)ALIGN_DOWN((uintptr_t)start + size, PAGE_BYTES);

    if (size < RETURN_TO_HOST_BYTES || madvise(first_page, last_page - first_page, MADV_REMOVE)) {
        memset(start, 0, size);
        return;
    }
    memset(start, 0, first_page - start);
    memset(last_page, 0, start + size - last_page);
}

void *shared_alloc(size_t size)
{
    CHECK(size < HEAP_BYTES, "a shared block of %zu bytes", size);

    size_t whole = MAX(size + sizeof(struct block), SMALLEST_BYTES);
    whole = ALIGN_UP(whole, 1UL << quarter_shift(whole));

    shared_lock_take(&heap_lock);

    struct block **list = free_list(whole), *block = *list;
    if (block) {
        *list = block->next_free;
        shared_lock_release(&heap_lock);
        if (whole < RETURN_TO_HOST_BYTES)
            clear((char *)(block + 1), whole - sizeof *block);
        return block + 1;
    }
    if (whole > (size_t)(heap_end - heap_next))
        die("the run's kernel objects and buffers outgrew %llu GiB", HEAP_BYTES / GIB);
    block = (struct block *)heap_next;
    heap_next += whole;
    shared_lock_release(&heap_lock);
    block->size = whole;
    return block + 1;
}

void shared_free(void *memory)
{
    if (!memory)
        return;

    struct block *block = (struct block *)memory - 1, **list = free_list(block->size);
    if (block->size >= RETURN_TO_HOST_BYTES)
        clear(memory, block->size - sizeof *block);
    shared_lock_take(&heap_lock);
    block->next_free = *list;
    *list = block;
    shared_lock_release(&heap_lock);
}

void *shared_realloc(void *old, size_t size)
{
    size_t old_size = old ? ((struct block *)old - 1)->size - sizeof(struct block) : 0;

    if (old && size <= old_size)
        return old;

    void *memory = shared_alloc(size);
    if (old)
        memcpy(memory, old, old_size);
    shared_free(old);
    return memory;
}

void *shared_copy(const void *data, size_t size)
{
    void *copy = shared_alloc(size);

    return size ? memcpy(copy, data, size) : copy;
}

char *shared_strdup(const char *text)
{
    return shared_copy(text, strlen(text) + 1);
}
