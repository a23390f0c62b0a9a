#include "engine/memory/placement.h"

#include "base/random.h"
#include "engine/memory/layout.h"
#include "engine/memory/mappings.h"

#define SMALL_CODE_BYTES (8 * MIB)
#define LARGE_CODE_BYTES (512 * MIB)
#define HUGE_BYTES (64 * GIB)
#define SEEDED_SHIFT_BYTES (16 * MIB)

enum region {
    REGION_PROGRAM = 1,
    REGION_HEAP,
    REGION_STACK,
    REGION_DATA,
    REGION_LARGE_CODE
};

static uint64_t layout_seed;

void placement_init(uint64_t seed)
{
    layout_seed = seed;
}

static uint64_t seeded_below(uint64_t stream, uint64_t limit, uint64_t alignment)
{
    struct random random = random_from_seed(layout_seed, stream);

    return ALIGN_DOWN(random_below(&random, limit), alignment);
}

static uint64_t shift(enum region region, uint64_t alignment)
{
    return seeded_below(region, SEEDED_SHIFT_BYTES, alignment);
}

guest_addr placement_of_program(void)
{
    return LAYOUT_PROGRAM + shift(REGION_PROGRAM, PAGE_BYTES);
}

guest_addr placement_of_heap(void)
{
    return LAYOUT_HEAP + shift(REGION_HEAP, 16);
}

guest_addr placement_of_stack_pointer(void)
{
    return LAYOUT_STACK - shift(REGION_STACK, 16);
}

guest_addr placement_below_2_gib(uint64_t size)
{
    guest_addr top = LAYOUT_SMALL_CODE - shift(REGION_LARGE_CODE, PAGE_BYTES);

    return mappings_find_room(LAYOUT_LARGE_CODE, top, size);
}

/* A library's place follows from its size, not from what was loaded before it. So it lies at the
 * same address in most programs, which then share its translation. */
guest_addr placement_of_code(uint64_t size)
{
    guest_addr place = 0;

    if (size <= SMALL_CODE_BYTES) {
        uint64_t range = LAYOUT_CODE_END - LAYOUT_SMALL_CODE - SMALL_CODE_BYTES;

        place = mappings_find_room(LAYOUT_SMALL_CODE,
                                   LAYOUT_CODE_END - seeded_below(size, range, PAGE_BYTES), size);
    }
    if (!place && size <= LARGE_CODE_BYTES)
        place = placement_below_2_gib(size);
    return place ? place : placement_of_data(size);
}

guest_addr placement_of_data(uint64_t size)
{
    uint64_t below = shift(REGION_DATA, PAGE_BYTES);
    guest_addr place = 0;

    if (size < HUGE_BYTES)
        place = mappings_find_room(LAYOUT_MAPPINGS, LAYOUT_MAPPINGS_END - below, size);
    return place ? place : mappings_find_room(LAYOUT_HUGE, LAYOUT_HUGE_END - below, size);
}

bool placement_is_guest_range(guest_addr start, guest_addr end)
{
    return start < end && ((start >= LAYOUT_LOWEST && end <= LAYOUT_CACHE) ||
                           (start >= LAYOUT_HUGE && end <= LAYOUT_HUGE_END));
}
