#include "engine/probes/trace/block_vector.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/search.h"
#include "engine/memory/shared.h"
#include "engine/memory/shared_map.h"
#include "engine/probes/link.h"

static RUN_SHARED struct shared_map numbers; /* by place */
static RUN_SHARED uint64_t *counts;          /* by number */
static RUN_SHARED uint64_t *touched;         /* the numbers that have a count */
static RUN_SHARED size_t capacity, touched_count;
static RUN_SHARED uint64_t interval_instructions, interval_misses;
static RUN_SHARED uint64_t doublings, intervals_done;

static uint64_t interval(void)
{
    return probe_settings->trace.interval << doublings;
}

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
        touched = shared_realloc(touched, capacity * sizeof *touched);
    }
    return number;
}

static void take_misses(struct vector_source *source, size_t end)
{
    for (; source->charge < source->charges_end && source->charge->slot < end; source->charge++)
        if (source->charge->counter == COUNTER_D1_LOAD_MISSES ||
            source->charge->counter == COUNTER_D1_STORE_MISSES)
            interval_misses += source->charge->count;
}

void block_vector_add(struct vector_source *source, size_t slot, struct stretch *stretch,
                      unsigned begin, unsigned end)
{
    struct probe_thread *thread = source->thread;

    for (unsigned i = begin; i < end;) {
        struct op *first = &stretch->ops[i];
        uint64_t room = interval() - interval_instructions;
        unsigned length = 1;

        if (!thread->block && !first->block)
            first->block = number_of(stretch_place(stretch, i));
        thread->block = thread->block ?: first->block;
        while (!first[length - 1].branch && i + length < end && length < room)
            length++;
        take_misses(source, slot + i + length);
        if (!counts[thread->block])
            touched[touched_count++] = thread->block;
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
    if (!touched_count)
        return;

    size_t bytes = sizeof(struct vector_message) + touched_count * sizeof(struct block_count);
    struct vector_message *vector = xcalloc(1, bytes);

    qsort(touched, touched_count, sizeof *touched, order_by_first_word);
    vector->interval = interval();
    vector->data_misses = interval_misses;
    for (size_t i = 0; i < touched_count; i++) {
        vector->blocks[i] = (struct block_count){touched[i], counts[touched[i]]};
        counts[touched[i]] = 0;
    }
    link_send(MESSAGE_VECTOR, vector, bytes);
    free(vector);
    interval_instructions = interval_misses = touched_count = 0;
    if (++intervals_done == probe_settings->trace.most_intervals &&
        interval() < probe_settings->trace.longest_interval) {
        doublings++;
        intervals_done /= 2;
    }
}
