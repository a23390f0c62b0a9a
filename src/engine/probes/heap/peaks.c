#include "engine/probes/heap/peaks.h"

#include "base/alloc.h"
#include "engine/memory/residence.h"
#include "engine/memory/shared_map.h"
#include "engine/probes/regions.h"

/* A block is a word: its bytes, then its holder, then a bit that keeps it from being 0. */
enum {
    HOLDER_BITS = 19,
    BYTES_SHIFT = HOLDER_BITS + 1,
};

/* The first two holders. Pages of the first are the usual case, and are not recorded. */
enum {
    HOLDER_COUNTED,
    HOLDER_UNCOUNTED,
    HOLDER_FIRST_OF_REGIONS,
};

struct gauge {
    enum counter counter;
    struct shared_map blocks; /* by address */
    uint64_t bytes, peak_bytes;
    uint64_t region_bytes[MAX_REGIONS];
};

/* All of this is the process's own, so a fork copies it and an exec drops it. */
static struct gauge heap, pages;
static VECTOR(region_list) holders;
static struct shared_map holders_by_context = {.process_local = true};

void peaks_enter_space(void)
{
    heap.counter = COUNTER_HEAP_GROWTH;
    pages.counter = COUNTER_PEAK_GROWTH;
    heap.blocks.process_local = pages.blocks.process_local = true;
    heap.peak_bytes = pages.peak_bytes = 0;
}

static uint64_t holder_of(const struct probe_thread *thread, bool is_counted)
{
    uint64_t context = regions_context(thread);

    if (!is_counted || !context)
        return is_counted ? HOLDER_COUNTED : HOLDER_UNCOUNTED;

    uintptr_t holder = (uintptr_t)shared_map_find(&holders_by_context, context, 0);

    if (!holder) {
        holder = HOLDER_FIRST_OF_REGIONS + holders.count;
        if (holder >> HOLDER_BITS)
            die("the program allocated in over %u different sets of regions", 1U << HOLDER_BITS);
        VECTOR_PUSH(&holders, regions_list(thread));
        shared_map_set(&holders_by_context, context, 0, (void *)holder);
    }
    return holder;
}

static uint64_t make_block(uint64_t bytes, uint64_t holder)
{
    return bytes << BYTES_SHIFT | holder << 1 | 1;
}

static void weigh(struct gauge *gauge, uint64_t block, int sign)
{
    uint64_t holder = block >> 1 & ((1U << HOLDER_BITS) - 1);
    uint64_t change = sign * (block >> BYTES_SHIFT);

    if (holder != HOLDER_UNCOUNTED)
        gauge->bytes += change;
    if (holder < HOLDER_FIRST_OF_REGIONS)
        return;

    const region_list *regions = &holders.items[holder - HOLDER_FIRST_OF_REGIONS];

    for (size_t i = 0; i < regions->count; i++) {
        uint64_t *peak = &probe_outcome->regions[regions->items[i]].counters[gauge->counter];
        uint64_t bytes = gauge->region_bytes[regions->items[i]] += change;

        *peak = MAX(*peak, bytes);
    }
}

static uint64_t take_growth(struct gauge *gauge, bool is_counted)
{
    uint64_t growth = is_counted ? gauge->bytes - MIN(gauge->bytes, gauge->peak_bytes) : 0;

    gauge->peak_bytes += growth;
    return growth;
}

static uint64_t take_record(struct gauge *gauge, guest_addr address)
{
    uint64_t block = (uintptr_t)shared_map_find(&gauge->blocks, address, 0);

    if (block)
        shared_map_set(&gauge->blocks, address, 0, NULL);
    return block;
}

uint64_t peaks_remove_block(guest_addr address)
{
    uint64_t block = take_record(&heap, address);

    weigh(&heap, block, -1);
    return block;
}

void peaks_restore_block(guest_addr address, uint64_t block)
{
    shared_map_set(&heap.blocks, address, 0, (void *)block);
    weigh(&heap, block, 1);
}

uint64_t peaks_add_block(const struct probe_thread *thread, bool is_counted, guest_addr address,
                         uint64_t bytes)
{
    if (!(probe_settings->counters & COUNTER_BIT(HEAP_GROWTH)))
        return 0;
    peaks_remove_block(address); /* which went with its whole arena, if it is there */
    peaks_restore_block(address, make_block(bytes, holder_of(thread, is_counted)));
    return take_growth(&heap, is_counted);
}

static void follow_page(guest_addr from, guest_addr to, uint64_t holder)
{
    const uint64_t usual = make_block(PAGE_BYTES, HOLDER_COUNTED);
    uint64_t page =
        from == RESIDENCE_NOWHERE ? make_block(PAGE_BYTES, holder) : take_record(&pages, from) ?: usual;

    if (from == RESIDENCE_NOWHERE || to == RESIDENCE_NOWHERE)
        weigh(&pages, page, to == RESIDENCE_NOWHERE ? -1 : 1);
    if (to != RESIDENCE_NOWHERE && page != usual)
        shared_map_set(&pages.blocks, to, 0, (void *)page);
}

static guest_addr advanced(guest_addr address, uint64_t bytes)
{
    return address == RESIDENCE_NOWHERE ? address : address + bytes;
}

uint64_t peaks_follow_pages(const struct probe_thread *thread, bool is_counted)
{
    uint64_t holder = holder_of(thread, is_counted), growth = take_growth(&pages, is_counted);

    for (size_t i = 0; i < residence_changes.count; i++) {
        const struct residence_change *change = &residence_changes.items[i];

        for (uint64_t done = 0; done < change->bytes; done += PAGE_BYTES)
            follow_page(advanced(change->from, done), advanced(change->to, done), holder);
        growth += take_growth(&pages, is_counted);
    }
    residence_changes.count = 0;
    return growth;
}
