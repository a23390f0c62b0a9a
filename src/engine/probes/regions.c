#include "engine/probes/regions.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/fingerprint.h"
#include "base/random.h"
#include "engine/memory/shared.h"
#include "engine/memory/shared_map.h"
#include "engine/probes/tally.h"
#include "steady.h"

/* From valgrind.h, callgrind.h and cachegrind.h. */
enum {
    RUNNING_ON_VALGRIND = 0x1001,
    CALLGRIND_DUMP = 0x43540000,
    CALLGRIND_ZERO,
    CALLGRIND_TOGGLE_COLLECT,
    CALLGRIND_DUMP_AT,
    CALLGRIND_START,
    CALLGRIND_STOP,
    CACHEGRIND_START = 0x43470000,
    CACHEGRIND_STOP,
};

/* Of one process while it runs one program. */
struct image_regions {
    struct image_regions *next;
    enum switch_start instrumentation;
    bool uses_collection;
    bool was_zeroed;                         /* and not dumped since */
    unsigned thread_count, collecting_count; /* of its selected threads */
    bool is_marked;                          /* some thread is */
    bool began_in_function;
    size_t inherited_count; /* the regions in which it was started */
    struct open_region *inherited;
    unsigned dump_count;
    uint64_t undumped[COUNTER_COUNT];
};

struct open_region {
    struct engine_region *region;
    uint64_t depth;
};

struct thread_regions {
    struct image_regions *image;
    bool collects;
    size_t open_count;
    struct open_region *open;
};

static RUN_SHARED struct shared_map images, regions_by_name;
/* A region's elapsed time is that in which any thread is inside. */
static RUN_SHARED struct occupancy {
    uint64_t occupants, since_ticks, total_ticks;
} occupancies[MAX_REGIONS];

static RUN_SHARED struct image_regions *newest_image;
static RUN_SHARED bool are_all_marked;
static RUN_SHARED struct engine_region *marked_region, *chosen_region;

static struct engine_region *find_region(const char *name)
{
    uint64_t key = fingerprint_add(0, name, strlen(name));
    struct engine_region *region = shared_map_find(&regions_by_name, key, 0);

    if (region)
        return region;
    if (probe_outcome->region_count == MAX_REGIONS)
        die("the program marked more than %d different regions", MAX_REGIONS);
    region = &probe_outcome->regions[probe_outcome->region_count++];
    snprintf(region->name, sizeof region->name, "%s", name);
    shared_map_set(&regions_by_name, key, 0, region);
    if (*name && strcmp(name, probe_settings->region) == 0)
        chosen_region = region;
    if (strcmp(name, MARKED_REGION) == 0)
        marked_region = region;
    return region;
}

static struct image_regions *find_image(const struct engine_row *row)
{
    struct image_regions *image = shared_map_find(&images, row->image, 0);

    if (!image) {
        image = probe_alloc(sizeof *image);
        image->next = newest_image;
        image->instrumentation = probe_settings->instrumentation;
        image->uses_collection = probe_settings->collection != SWITCH_UNUSED;
        newest_image = image;
        shared_map_set(&images, row->image, 0, image);
    }
    return image;
}

static bool uses_switches(const struct image_regions *image)
{
    return image->instrumentation != SWITCH_UNUSED || image->uses_collection;
}

static bool is_marked(const struct thread_regions *state)
{
    return are_all_marked ||
           (uses_switches(state->image) && state->image->instrumentation != SWITCH_OFF &&
            (state->collects || !state->image->uses_collection));
}

static void count_entry(const struct probe_thread *thread, struct engine_region *region)
{
    region->entries += thread->row->selected;
}

static void occupy(const struct engine_region *region, int change)
{
    struct occupancy *occupancy = &occupancies[region - probe_outcome->regions];

    if (occupancy->occupants)
        occupancy->total_ticks += probe_ticks() - occupancy->since_ticks;
    occupancy->since_ticks = probe_ticks();
    occupancy->occupants += change;
}

void regions_mark_all(bool is_on)
{
    if (is_on == are_all_marked)
        return;
    are_all_marked = is_on;
    occupy(find_region(MARKED_REGION), is_on ? 1 : -1);
    marked_region->entries += is_on;
}

static void follow_switches(struct image_regions *image)
{
    bool was_marked = image->is_marked;

    image->is_marked = uses_switches(image) && image->instrumentation != SWITCH_OFF &&
                       (image->uses_collection ? image->collecting_count : image->thread_count);
    if (image->is_marked != was_marked)
        occupy(find_region(MARKED_REGION), image->is_marked - was_marked);
}

/* `change` is 1 as the thread begins, and -1 as it ends. */
static void follow_thread(const struct probe_thread *thread, int change)
{
    const struct thread_regions *state = thread->regions;

    if (!thread->row->selected)
        return;
    for (size_t i = 0; i < state->open_count; i++)
        occupy(state->open[i].region, change);
    state->image->thread_count += change;
    state->image->collecting_count += change * state->collects;
    follow_switches(state->image);
}

static void set_open(struct thread_regions *state, const struct open_region *open, size_t count)
{
    state->open_count = count;
    state->open = count ? shared_copy(open, count * sizeof *open) : NULL;
}

void regions_begin_thread(struct probe_thread *thread, const struct probe_thread *parent)
{
    struct thread_regions *state = thread->regions = shared_alloc(sizeof *state);

    state->image = find_image(thread->row);
    state->collects = probe_settings->collection == SWITCH_ON;
    if (parent) {
        const struct thread_regions *original = parent->regions;

        state->image->began_in_function = original->image->began_in_function;
        state->image->inherited_count = original->image->inherited_count;
        state->image->inherited = original->image->inherited;
        state->image->instrumentation = original->image->instrumentation;
        state->image->uses_collection = original->image->uses_collection;
        state->collects = original->collects;
        set_open(state, original->open, original->open_count);
    } else {
        set_open(state, state->image->inherited, state->image->inherited_count);
    }
    if (is_marked(state) && !find_region(MARKED_REGION)->entries)
        count_entry(thread, marked_region);
    follow_thread(thread, 1);
}

void regions_exec(struct probe_thread *thread, const struct probe_thread *before)
{
    const struct thread_regions *state = thread->regions;
    size_t bytes = state->open_count * sizeof *state->open;

    state->image->began_in_function |= before->is_in_function;
    state->image->inherited_count = state->open_count;
    state->image->inherited = bytes ? memcpy(probe_alloc(bytes), state->open, bytes) : NULL;
}

bool regions_began_in_function(const struct probe_thread *thread)
{
    return thread->regions->image->began_in_function;
}

void regions_end_thread(struct probe_thread *thread)
{
    follow_thread(thread, -1);
    shared_free(thread->regions->open);
    shared_free(thread->regions);
}

static void add_counts(uint64_t *sums, const uint64_t *counts)
{
    for (size_t counter = 0; counter < COUNTER_COUNT; counter++)
        sums[counter] += counter_is_peak(counter) ? 0 : counts[counter];
}

void regions_add_earlier(const struct engine_row *row)
{
    if (row->selected)
        add_counts(find_image(row)->undumped, row->counters);
}

static struct open_region *find_open(const struct thread_regions *state,
                                     const struct engine_region *region)
{
    for (size_t i = 0; i < state->open_count; i++)
        if (state->open[i].region == region)
            return &state->open[i];
    return NULL;
}

bool regions_allow(const struct probe_thread *thread)
{
    if (probe_settings->is_controlled && !are_all_marked)
        return false;
    return !*probe_settings->region || find_open(thread->regions, chosen_region) ||
           (chosen_region == marked_region && chosen_region && is_marked(thread->regions));
}

uint64_t regions_context(const struct probe_thread *thread)
{
    const struct thread_regions *state = thread->regions;
    uint64_t context = is_marked(state);

    for (size_t i = 0; i < state->open_count; i++)
        context += random_mix(1 + (state->open[i].region - probe_outcome->regions));
    return context;
}

region_list regions_list(const struct probe_thread *thread)
{
    const struct thread_regions *state = thread->regions;
    region_list list = {0};

    for (size_t i = 0; i < state->open_count; i++)
        VECTOR_PUSH(&list, state->open[i].region - probe_outcome->regions);
    if (is_marked(state) && !find_open(state, marked_region))
        VECTOR_PUSH(&list, find_region(MARKED_REGION) - probe_outcome->regions);
    return list;
}

void regions_add(struct probe_thread *thread, const uint64_t counts[COUNTER_COUNT])
{
    const struct thread_regions *state = thread->regions;

    for (size_t i = 0; i < state->open_count; i++)
        add_counts(state->open[i].region->counters, counts);
    if (is_marked(state) && !find_open(state, marked_region))
        add_counts((marked_region ?: find_region(MARKED_REGION))->counters, counts);
    if (is_marked(state) || !uses_switches(state->image))
        add_counts(state->image->undumped, counts);
}

static struct engine_region *read_region(guest_addr name_address)
{
    char name[REGION_NAME_BYTES] = "";
    long length = guest_read_string(name_address, name, sizeof name);

    if (length == -EFAULT)
        die("the program named a region with a bad pointer, %#lx", name_address);
    if (length < 0)
        die("the program named a region with more than %d bytes", REGION_NAME_BYTES - 1);
    return find_region(name);
}

/* A harness names a dump after a test, with all its parameters. A name that is too long keeps its
 * start, and a fingerprint of the whole. */
static struct engine_region *read_dump_name(guest_addr name_address)
{
    static char name[1 << 16];
    enum {
        KEPT_BYTES = REGION_NAME_BYTES - sizeof "...01234567"
    };
    long length = guest_read_string(name_address, name, sizeof name);

    if (length == -EFAULT || (length >= 0 && length < REGION_NAME_BYTES))
        return read_region(name_address);
    if (length < 0)
        die("the program named a dump with more than %zu bytes", sizeof name - 1);

    size_t kept = KEPT_BYTES;

    while (kept && (name[kept] & 0xc0) == 0x80) /* inside a character of UTF-8 */
        kept--;
    sprintf(name + kept, "...%08x", (unsigned)fingerprint_add(0, name, length));
    return find_region(name);
}

static void begin_region(struct probe_thread *thread, struct engine_region *region)
{
    struct thread_regions *state = thread->regions;
    struct open_region *open = find_open(state, region);

    if (open) {
        open->depth++;
        return;
    }
    state->open = shared_realloc(state->open, ++state->open_count * sizeof *state->open);
    state->open[state->open_count - 1] = (struct open_region){region, 1};
    occupy(region, thread->row->selected);
    count_entry(thread, region);
}

static void end_region(struct probe_thread *thread, const struct engine_region *region)
{
    struct thread_regions *state = thread->regions;
    struct open_region *open = find_open(state, region);

    if (!open)
        die("the program ended the region '%s', which its thread had not begun", region->name);
    if (--open->depth > 0)
        return;
    *open = state->open[--state->open_count];
    occupy(region, -thread->row->selected);
}

static void zero(struct image_regions *image)
{
    memset(image->undumped, 0, sizeof image->undumped);
}

/* `region` is null for a dump without a name. */
static void dump(struct image_regions *image, struct engine_region *region)
{
    char name[32];

    snprintf(name, sizeof name, "dump %u", ++image->dump_count);
    region = region ?: find_region(name);
    if (region == chosen_region)
        die("--region cannot choose '%s': a dump is named only once it is over", region->name);
    region->entries++;
    region->is_dump = true;
    add_counts(region->counters, image->undumped);
    zero(image);
    image->was_zeroed = false;
}

static void flip_switch(struct probe_thread *thread, uint64_t request)
{
    struct thread_regions *state = thread->regions;
    bool was_marked = is_marked(state);
    bool stops =
        request == STEADY_REQUEST_STOP || request == CALLGRIND_STOP || request == CACHEGRIND_STOP;

    /* A program that turns counting on meant it to be off until now. */
    if (!uses_switches(state->image) && !stops)
        zero(state->image);
    if (request == CALLGRIND_TOGGLE_COLLECT) {
        state->image->uses_collection = true;
        state->collects = !state->collects;
        state->image->collecting_count += (state->collects ? 1 : -1) * thread->row->selected;
    } else {
        state->image->instrumentation = stops ? SWITCH_OFF : SWITCH_ON;
    }
    follow_switches(state->image);
    if (!was_marked && is_marked(state))
        count_entry(thread, find_region(MARKED_REGION));
}

bool regions_know_request(uint64_t request)
{
    return (request >= STEADY_REQUEST_PRESENT && request <= STEADY_REQUEST_STOP_ALL) ||
           (request >= CALLGRIND_DUMP && request <= CALLGRIND_STOP) ||
           request == CACHEGRIND_START || request == CACHEGRIND_STOP ||
           (request == RUNNING_ON_VALGRIND && probe_settings->running_on_valgrind);
}

uint64_t regions_request(struct probe_thread *thread, uint64_t request, uint64_t argument,
                         uint64_t fallback)
{
    struct image_regions *image = thread->regions->image;

    switch (request) {
    case STEADY_REQUEST_PRESENT:
    case RUNNING_ON_VALGRIND:
        return 1;
    case STEADY_REQUEST_INSTRUCTIONS:
        return thread->instructions;
    case STEADY_REQUEST_BEGIN:
        begin_region(thread, read_region(argument));
        break;
    case STEADY_REQUEST_END:
        end_region(thread, read_region(argument));
        break;
    case STEADY_REQUEST_START_ALL:
    case STEADY_REQUEST_STOP_ALL:
        regions_mark_all(request == STEADY_REQUEST_START_ALL);
        break;
    case CALLGRIND_ZERO:
        zero(image);
        image->was_zeroed = thread->row->selected;
        break;
    case CALLGRIND_DUMP:
    case CALLGRIND_DUMP_AT:
        if (thread->row->selected)
            dump(image, request == CALLGRIND_DUMP_AT && argument ? read_dump_name(argument) : NULL);
        break;
    default:
        flip_switch(thread, request);
    }
    return fallback;
}

/* Callgrind dumps once more as a process ends. */
void regions_finish(void)
{
    for (struct image_regions *image = newest_image; image; image = image->next)
        if (image->was_zeroed)
            dump(image, NULL);
    for (uint32_t i = 0; i < probe_outcome->region_count; i++) {
        struct engine_region *region = &probe_outcome->regions[i];

        occupy(region, 0);
        tally_derive(region->counters);
        if (occupancies[i].total_ticks)
            region->counters[COUNTER_DURATION] = occupancies[i].total_ticks;
    }
}
