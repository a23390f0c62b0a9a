#include "engine/code/arena.h"

#include <string.h>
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

#define SUPERBLOCK_ROOM_BYTES (256 * KIB)

#define CARVING_BYTES (2 * SUPERBLOCK_ROOM_BYTES)
#define UNCARVED_BYTES (64 * MIB)

RUN_SHARED struct arena shared_arena;
struct arena private_arena, step_arena;

/* A carved arena has the same part of the shared one's code, of its exits, of its sites and of
 * these references. */
static struct code_reference *shared_references;
static RUN_SHARED struct arena *carved[SHARED_ARENA_BYTES / 2 / CARVING_BYTES];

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
    shared_references =
        reserve_memory(0, SHARED_ARENA_BYTES / 2, PROT_READ | PROT_WRITE, MAP_SHARED, GUARD_HIDDEN);
}

static void end_shared_arena_at(size_t bytes)
{
    shared_arena.code_end = shared_arena.code_start + bytes;
    shared_arena.cold_end = shared_arena.cold_start + bytes;
    shared_arena.site_capacity = bytes / sizeof(struct site);
}

struct arena *arena_carve(size_t bytes)
{
    const struct arena *whole = &shared_arena;
    size_t end = whole->code_end - whole->code_start;
    size_t used = MAX((size_t)MAX(whole->code - whole->code_start, whole->cold - whole->cold_start),
                      whole->site_count * sizeof(struct site));
    size_t kept = MAX(used + HUGE_PAGE_BYTES, UNCARVED_BYTES);

    bytes += SUPERBLOCK_ROOM_BYTES;
    if (end < kept + CARVING_BYTES)
        return NULL;
    bytes = MIN(bytes, (end - kept) / 3);

    size_t start =
        ALIGN_DOWN(end - bytes, bytes > HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : CARVING_BYTES);
    struct arena *arena = shared_alloc(sizeof *arena);

    *arena = (struct arena){
        .code_start = whole->code_start + start,
        .code_end = whole->code_end,
        .cold_start = whole->cold_start + start,
        .cold_end = whole->cold_end,
        .sites = whole->sites + start / sizeof(struct site),
        .site_capacity = (end - start) / sizeof(struct site),
        .references = shared_references + start / sizeof(struct code_reference),
    };
    arena_clear(arena);
    for (size_t at = start; at < end; at += CARVING_BYTES)
        carved[at / CARVING_BYTES] = arena;
    end_shared_arena_at(start);
    return arena;
}

void arenas_clear_shared(void)
{
    for (size_t i = 0; i < COUNT_OF(carved); i++) {
        if (i + 1 == COUNT_OF(carved) || carved[i + 1] != carved[i])
            shared_free(carved[i]);
        carved[i] = NULL;
    }
    end_shared_arena_at(SHARED_ARENA_BYTES / 2);
    arena_clear(&shared_arena);
}

bool arena_has_room(const struct arena *arena)
{
    return arena->code + SUPERBLOCK_ROOM_BYTES < arena->code_end &&
           arena->cold + SUPERBLOCK_ROOM_BYTES < arena->cold_end &&
           arena->site_count + SUPERBLOCK_ROOM_BYTES / sizeof(struct site) < arena->site_capacity &&
           arena->reference_count * sizeof(struct code_reference) + SUPERBLOCK_ROOM_BYTES <
               arena->site_capacity * sizeof(struct site);
}

/* Huge pages also spare a large program's code the misses in the instruction TLB. A private one
 * would be copied whole after each fork. */
static void prepare(const struct arena *arena, char *start, size_t used, size_t *ready)
{
    if (LIKELY(used + PAGE_BYTES <= *ready))
        return;

    size_t from = MAX(*ready, ALIGN_DOWN(used, PAGE_BYTES));

    *ready = from + MIN(ALIGN_UP(used / 4 + 1, 2 * PAGE_BYTES), SUPERBLOCK_ROOM_BYTES);
    if (used >= HUGE_PAGE_WORTHY_BYTES && arena != &private_arena) {
        from = ALIGN_DOWN(used + PAGE_BYTES, HUGE_PAGE_BYTES);
        *ready = from + HUGE_PAGE_BYTES;
    }
    reserve_populate(start + from, MIN(*ready, arena->site_capacity * sizeof(struct site)) - from);
}

void arena_prepare(struct arena *arena)
{
    prepare(arena, (char *)arena->code_start, arena->code - arena->code_start, &arena->code_ready);
    prepare(arena, (char *)arena->cold_start, arena->cold - arena->cold_start, &arena->cold_ready);
    prepare(arena, (char *)arena->sites, arena->site_count * sizeof *arena->sites,
            &arena->sites_ready);
}

void arena_clear(struct arena *arena)
{
    arena->code = arena->code_start;
    arena->cold = arena->cold_start;
    arena->site_count = arena->reference_count = 0;
}

void arena_fill(struct arena *arena, size_t code_bytes, size_t cold_bytes, size_t site_count,
                size_t reference_count)
{
    arena->code = arena->code_start + code_bytes;
    arena->cold = arena->cold_start + cold_bytes;
    arena->site_count = site_count;
    arena->reference_count = reference_count;
}

bool arena_relocate(struct arena *arena, int32_t cache_shift, int32_t guest_shift)
{
    uint32_t guest_bits = 0;

    if (!cache_shift && !guest_shift)
        return true;
    for (size_t i = 0; i < arena->reference_count; i++) {
        struct code_reference reference = arena->references[i];
        bool is_guest = reference.kind == REFERS_TO_GUEST;
        uint32_t value;

        memcpy(&value, arena->code_start + reference.offset, sizeof value);
        value += is_guest ? guest_shift : -cache_shift;
        guest_bits |= is_guest ? value : 0;
        memcpy(arena->code_start + reference.offset, &value, sizeof value);
    }
    for (struct site *site = arena->sites; site < arena->sites + arena->site_count; site++) {
        site->translation += cache_shift;
        site->address += guest_shift;
    }
    return guest_bits <= INT32_MAX;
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
    size_t carving = (translation - SHARED_ARENA) / CARVING_BYTES;

    return find_site(carving < COUNT_OF(carved)     ? carved[carving] ?: &shared_arena
                     : translation >= PRIVATE_ARENA ? &private_arena
                                                    : &step_arena,
                     translation);
}
