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

static const struct object *find_object(const struct mapping *mapping, uint32_t owner)
{
    struct object *object = shared_map_find(&objects, owner, mapping->version);
    uint64_t count = 0;

    if (object)
        return object;
    object = probe_alloc(sizeof *object);
    object->number = object_count++;
    shared_map_set(&objects, owner, mapping->version, object);
    announce(mapping);
    if (link_receive(&count, sizeof count) && count) {
        object->ranges = shared_alloc(count * sizeof *object->ranges);
        object->range_count =
            link_receive(object->ranges, count * sizeof *object->ranges) ? count : 0;
    }
    return object;
}

static const struct function *intern_function(struct function wanted)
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
    origin.start = address - MIN(offset - range->offset, address - mapping->start);
    if (range + 1 < object->ranges + object->range_count)
        origin.end = MIN(origin.end, address + (range[1].offset - offset));
    origin.function = intern_function((struct function){
        .start = {range->offset, object->number},
        .is_stub = range->flags & RANGE_STUB,
        .is_chosen = range->flags & RANGE_CHOSEN,
    });
    return origin;
}
