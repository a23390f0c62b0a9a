#include "engine/probes/origin.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/search.h"
#include "engine/memory/shared.h"
#include "engine/memory/space.h"
#include "engine/probes/link.h"

#define MOST_FUNCTIONS (1U << 27)

struct object {
    uint32_t number;
    uint64_t range_count; /* 0 for memory that a program filled */
    struct code_range *ranges;
};

RUN_SHARED struct function *functions;
uint32_t origin_space_owner;
static int space_pid;

static RUN_SHARED uint32_t owner_count, object_count;
static RUN_SHARED struct shared_map owners;  /* by backing */
static RUN_SHARED struct shared_map objects; /* by owner and version */
static RUN_SHARED struct shared_map functions_by_place;

void origin_init(void)
{
    functions = probe_alloc_table(MOST_FUNCTIONS * sizeof *functions);
    functions[FUNCTION_SIGNAL].start.object = OBJECT_SIGNAL;
    functions[FUNCTION_CUT].start.object = OBJECT_CUT;
}

void origin_enter_space(int pid)
{
    origin_space_owner = ++owner_count;
    space_pid = pid;
}

static uint32_t find_owner(const struct mapping *mapping)
{
    if (!mapping->backing)
        return origin_space_owner;

    uint32_t *owner = shared_map_find(&owners, (uintptr_t)mapping->backing, 0);

    if (!owner) {
        owner = probe_alloc(sizeof *owner);
        *owner = ++owner_count;
        shared_map_set(&owners, (uintptr_t)mapping->backing, 0, owner);
    }
    return *owner;
}

static void announce(const struct mapping *mapping)
{
    const struct backing *backing = mapping->backing;
    bool is_file = backing && backing->path && backing->host_path;
    const char *path = is_file ? backing->path : "", *host_path = is_file ? backing->host_path : "";
    size_t bytes =
        ALIGN_UP(sizeof(struct object_message) + strlen(path) + strlen(host_path) + 2, 8);
    struct object_message *message = xcalloc(1, bytes);

    message->pid = space_pid;
    message->shared = mapping->shared;
    stpcpy(stpcpy(message->paths, path) + 1, host_path);
    link_send(MESSAGE_OBJECT, message, bytes);
    free(message);
}

/* Gives the items of the front end's answer, or null. */
static void *receive_list(uint64_t *count, size_t item_bytes)
{
    void *items =
        link_receive(count, sizeof *count) && *count ? shared_alloc(*count * item_bytes) : NULL;

    if (!items || !link_receive(items, *count * item_bytes))
        *count = 0;
    return items;
}

static const struct object *find_object(const struct mapping *mapping, uint32_t owner)
{
    struct object *object = shared_map_find(&objects, owner, mapping->version);

    if (object)
        return object;
    object = probe_alloc(sizeof *object);
    object->number = object_count++;
    shared_map_set(&objects, owner, mapping->version, object);
    announce(mapping);
    object->ranges = receive_list(&object->range_count, sizeof *object->ranges);
    return object;
}

static struct function *intern_function(struct function wanted)
{
    struct function *function =
        shared_map_find(&functions_by_place, wanted.start.object, wanted.start.offset);

    if (!function) {
        if (FUNCTION_FIRST + functions_by_place.count == MOST_FUNCTIONS)
            die("the run made more code than probes can follow: over %u functions", MOST_FUNCTIONS);
        function = &functions[FUNCTION_FIRST + functions_by_place.count];
        *function = wanted;
        shared_map_set(&functions_by_place, wanted.start.object, wanted.start.offset, function);
    }
    return function;
}

static const struct function *function_of(const struct code_range *range, uint32_t object)
{
    const struct function_traits *traits = &range->traits;
    size_t known_count = functions_by_place.count;
    struct function *function = intern_function((struct function){
        .start = {range->offset, object},
        .is_stub = traits->is_stub,
        .is_chosen = traits->is_chosen,
        .leaves_goroutine = traits->leaves_goroutine,
        .resumes_goroutine = traits->resumes_goroutine,
        .allocator = traits->allocator,
        .own_heap = traits->own_heap,
    });

    if (functions_by_place.count > known_count && traits->may_have_inlined &&
        probe_settings->follows_inlining) {
        uint64_t count = 0;

        link_send(MESSAGE_INLINED, &function->start, sizeof function->start);
        function->inlined = receive_list(&count, sizeof *function->inlined);
        function->inlined_count = count;
    }
    return function;
}

/* To the part of the object from `start` up to `end`. */
static void narrow(struct origin *origin, guest_addr address, uint64_t start, uint64_t end)
{
    origin->start = address - MIN(origin->place.offset - start, address - origin->start);
    origin->end = address + MIN(end - origin->place.offset, origin->end - address);
}

static void find_inlining(struct origin *origin, guest_addr address)
{
    const struct function *function = origin->function;
    const struct inlined_range *part =
        LAST_AT_OR_BELOW(function->inlined, function->inlined_count, origin->place.offset);

    if (!part)
        return;
    narrow(origin, address, part->offset,
           part + 1 < function->inlined + function->inlined_count ? part[1].offset : UINT64_MAX);
    if (part->inlining)
        origin->inlining = intern_function((struct function){
                               .start = {part->inlining, OBJECT_INLINED},
                               .is_chosen = part->is_chosen,
                           }) -
                           functions;
}

struct origin origin_find(guest_addr address)
{
    const struct mapping *mapping = space_find(address);
    struct origin origin = {
        .owner = find_owner(mapping), .start = mapping->end, .end = mapping->end};

    if (!probe_settings->link_fd)
        return origin;

    const struct object *object = find_object(mapping, origin.owner);
    uint64_t offset = address - mapping->start + mapping->offset;
    const struct code_range *range = LAST_AT_OR_BELOW(object->ranges, object->range_count, offset);

    origin.place = (struct code_place){range ? offset : address, object->number};
    if (!range) {
        origin.function =
            intern_function((struct function){.start = origin.place, .is_in_memory = true});
        return origin;
    }
    origin.start = mapping->start;
    narrow(&origin, address, range->offset,
           range + 1 < object->ranges + object->range_count ? range[1].offset : UINT64_MAX);
    origin.function = function_of(range, object->number);
    find_inlining(&origin, address);
    return origin;
}
