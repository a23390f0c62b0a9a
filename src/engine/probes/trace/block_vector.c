#include "engine/probes/trace/block_vector.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "engine/memory/shared.h"
#include "engine/memory/shared_map.h"
#include "engine/probes/link.h"

static RUN_SHARED struct shared_map numbers; /* by place */
static RUN_SHARED uint64_t *counts;          /* by number */
static RUN_SHARED size_t capacity;
static RUN_SHARED uint64_t interval_instructions;

static uint32_t number_of(struct code_place place)
{
    uintptr_t number = (uintptr_t)shared_map_find(&numbers, place.object, place.offset);

    if (number)
        return number;
    number = numbers.count + 1;
    shared_map_set(&numbers, place.object, place.offset, (void *)number);
    if (number >= capacity) {
        capacity = number * 2;
        counts = shared_realloc(counts, capacity * sizeof *counts);
    }
    return number;
}

void block_vector_add(struct probe_thread *thread, struct stretch *stretch, unsigned begin,
                      unsigned end)
{
    for (unsigned i = begin; i < end;) {
        struct op *first = &stretch->ops[i];
        uint64_t room = probe_settings->trace.interval - interval_instructions;
        unsigned length = 1;

        if (!thread->block && !first->block)
            first->block = number_of(stretch_place(stretch, i));
        thread->block = thread->block ?: first->block;
        while (!first[length - 1].branch && i + length < end && length < room)
            length++;
        counts[thread->block] += length;
        interval_instructions += length;
        if (first[length - 1].branch)
            thread->block = 0;
        if (length == room)
            block_vector_send();
        i += length;
    }
}

void block_vector_send(void)
{
    VECTOR(struct block_count) vector = {0};

    for (size_t number = 1; number <= numbers.count; number++)
        if (counts[number]) {
            VECTOR_PUSH(&vector, (struct block_count){number, counts[number]});
            counts[number] = 0;
        }
    if (vector.count)
        link_send(MESSAGE_VECTOR, vector.items, vector.count * sizeof *vector.items);
    free(vector.items);
    interval_instructions = 0;
}
