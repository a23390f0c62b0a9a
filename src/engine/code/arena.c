#include "engine/code/arena.h"

#include <sys/mman.h>

#include "engine/memory/reserve.h"
#include "engine/memory/shared.h"
#include "engine/probes/probes.h"

#define ALL_RIGHTS (PROT_READ | PROT_WRITE | PROT_EXEC)

/* Half of an arena is for code and half for exits. */
#define STEP_ARENA (LAYOUT_CACHE + MIB)
#define STEP_ARENA_BYTES (128 * KIB)
#define PRIVATE_ARENA (LAYOUT_CACHE + 2 * MIB)
#define PRIVATE_ARENA_BYTES (252 * MIB)
#define SHARED_ARENA (LAYOUT_CACHE + 256 * MIB)
#define SHARED_ARENA_BYTES (LAYOUT_EXECUTIONS - SHARED_ARENA)

#define HUGE_PAGE_BYTES (2 * MIB)
#define HUGE_PAGE_WORTHY_BYTES (512 * KIB)
#define SUPERBLOCK_ROOM_BYTES (256 * KIB)

RUN_SHARED struct arena shared_arena;
struct arena private_arena, step_arena;

static void arena_init(struct arena *arena, uintptr_t start, size_t size, int sharing)
{
    size_t site_capacity = size / 2 / sizeof(struct site);

    *arena = (struct arena){
        .code_start = (uint8_t *)start,
        .code_end = (uint8_t *)start + size / 2,
        .cold_start = (uint8_t *)start + size / 2,
        .cold_end = (uint8_t *)start + size,
        .sites = reserve_memory(0, site_capacity * sizeof(struct site), PROT_READ | PROT_WRITE,
                                sharing, GUARD_HIDDEN),
        .site_capacity = site_capacity,
    };
    arena_clear(arena);
}

void arenas_init(void)
{
    reserve_memory(LAYOUT_CACHE, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE, GUARD_OPEN);
    reserve_memory(LAYOUT_CACHE + PAGE_BYTES, SHARED_ARENA - LAYOUT_CACHE - PAGE_BYTES, ALL_RIGHTS,
                   MAP_PRIVATE, GUARD_HIDDEN);
    reserve_memory(SHARED_ARENA, SHARED_ARENA_BYTES, ALL_RIGHTS, MAP_SHARED, GUARD_HIDDEN);
    reserve_memory(LAYOUT_EXECUTIONS, LAYOUT_LOW_END - LAYOUT_EXECUTIONS,
                   probes_active ? PROT_READ | PROT_WRITE : PROT_NONE, MAP_SHARED, GUARD_OPEN);
    arena_init(&step_arena, STEP_ARENA, STEP_ARENA_BYTES, MAP_PRIVATE);
    arena_init(&private_arena, PRIVATE_ARENA, PRIVATE_ARENA_BYTES, MAP_PRIVATE);
    arena_init(&shared_arena, SHARED_ARENA, SHARED_ARENA_BYTES, MAP_SHARED);
}

bool arena_has_room(const struct arena *arena)
{
    return arena->code + SUPERBLOCK_ROOM_BYTES < arena->code_end &&
           arena->cold + SUPERBLOCK_ROOM_BYTES < arena->cold_end &&
           arena->site_count + SUPERBLOCK_ROOM_BYTES / sizeof(struct site) < arena->site_capacity;
}

static void prepare(void *start, size_t used, size_t *ready)
{
    if (used + PAGE_BYTES <= *ready)
        return;

    size_t size = MIN(ALIGN_UP(used / 4 + 1, 4 * PAGE_BYTES), SUPERBLOCK_ROOM_BYTES);
    *ready = MAX(*ready, ALIGN_DOWN(used, PAGE_BYTES));
    madvise((char *)start + *ready, size, MADV_POPULATE_WRITE); /* Linux 5.14; only for speed */
    *ready += size;
}

/* Huge pages spare a large program's code the misses in the instruction TLB. Shared memory gets
 * them only on request (Linux 6.1), and only where it has a page already. */
static void prepare_huge_pages(struct arena *arena, size_t code_bytes)
{
    enum {
        COLLAPSE = 25
    };

    for (; arena == &shared_arena && code_bytes >= HUGE_PAGE_WORTHY_BYTES &&
           arena->huge_bytes <= code_bytes;
         arena->huge_bytes += HUGE_PAGE_BYTES) {
        madvise(arena->code_start + arena->huge_bytes, PAGE_BYTES, MADV_POPULATE_WRITE);
        madvise(arena->code_start + arena->huge_bytes, HUGE_PAGE_BYTES, COLLAPSE);
    }
}

void arena_prepare(struct arena *arena)
{
    prepare_huge_pages(arena, arena->code - arena->code_start);
    prepare(arena->code_start, arena->code - arena->code_start, &arena->code_ready);
    prepare(arena->cold_start, arena->cold - arena->cold_start, &arena->cold_ready);
    prepare(arena->sites, arena->site_count * sizeof *arena->sites, &arena->sites_ready);
}

void arena_clear(struct arena *arena)
{
    arena->code = arena->code_start;
    arena->cold = arena->cold_start;
    arena->site_count = 0;
}

void arena_fill(struct arena *arena, size_t code_bytes, size_t cold_bytes, size_t site_count)
{
    prepare_huge_pages(arena, code_bytes);
    arena->code = arena->code_start + code_bytes;
    arena->cold = arena->cold_start + cold_bytes;
    arena->site_count = site_count;
}

static const struct site *find_site(const struct arena *arena, uintptr_t translation)
{
    size_t low = 0, high = arena->site_count;

    if (translation < (uintptr_t)arena->code_start || translation >= (uintptr_t)arena->code)
        return NULL;
    while (low < high) {
        size_t middle = (low + high) / 2;

        if (arena->sites[middle].translation <= (uint32_t)translation)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &arena->sites[low - 1] : NULL;
}

const struct site *arenas_find_site(uintptr_t translation)
{
    return find_site(translation >= SHARED_ARENA    ? &shared_arena
                     : translation >= PRIVATE_ARENA ? &private_arena
                                                    : &step_arena,
                     translation);
}
