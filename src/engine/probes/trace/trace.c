#include "engine/probes/trace/trace.h"

#include <string.h>

#include "base/error.h"
#include "engine/memory/shared.h"
#include "engine/probes/link.h"
#include "engine/probes/trace/block_vector.h"

/* Logging begins this far ahead of the window: more than a thread runs without a return. */
#define APPROACH_INSTRUCTIONS (16 * MIB)

static RUN_SHARED uint64_t position; /* how many counted instructions have gone by */
static RUN_SHARED bool is_logging;
static RUN_SHARED const struct engine_row *last_row;

bool trace_is_full(void)
{
    const struct trace_window *window = &probe_settings->trace;

    return position >= window->skip && position - window->skip >= window->count;
}

unsigned trace_wanted(bool may_count)
{
    const struct trace_window *window = &probe_settings->trace;

    is_logging |= may_count && position + APPROACH_INSTRUCTIONS >= window->skip;
    if (!is_logging || trace_is_full())
        return 0;
    return window->mode == TRACE_BLOCK_VECTORS ? WATCH_STRETCHES
                                               : WATCH_STRETCHES | WATCH_DATA | WATCH_REPEATS;
}

void trace_pass(uint64_t count)
{
    CHECK(trace_is_full() || position + count <= probe_settings->trace.skip,
          "the trace's window opened while nothing was logged");
    position += count;
}

static void add_access(enum record_kind kind, const struct reference *reference, uint64_t shift)
{
    *(struct access_record *)link_add_record(sizeof(struct access_record)) =
        (struct access_record){kind, reference->access->bytes, reference->address + shift};
}

static void add_references(const struct references *references)
{
    uint64_t rounds = probe_settings->trace.mode == TRACE_ALL_ACCESSES ? references->rounds
                                                                       : MIN(references->rounds, 1);

    for (uint64_t round = 0; round < rounds; round++)
        for (unsigned i = 0; i < references->count; i++) {
            if (references->items[i].access->loads)
                add_access(RECORD_LOAD, &references->items[i], round * references->stride);
            if (references->items[i].access->stores)
                add_access(RECORD_STORE, &references->items[i], round * references->stride);
        }
}

static void add_op(const struct span *span, size_t slot, const struct stretch *stretch,
                   unsigned index)
{
    const struct op *op = &stretch->ops[index];
    struct instruction_record *record = link_add_record(sizeof *record);
    struct references references;

    *record = (struct instruction_record){
        .kind = RECORD_INSTRUCTION,
        .branch = op->branch,
        .taken = op->branch > BRANCH_CONDITIONAL ||
                 (op->branch && index + 1 == stretch->op_count &&
                  span_address(span, slot + index + 1) != stretch->address + stretch->bytes),
        .length = op->length,
        .object = stretch->function->start.object,
        .offset = stretch->offset + op->offset,
        .address = stretch->address + op->offset,
    };
    memcpy(record->bytes, stretch->code + op->offset, op->length);
    span_references(span, slot, stretch, index, &references);
    add_references(&references);
}

static void name_thread(const struct engine_row *row)
{
    if (row != last_row)
        *(struct thread_record *)link_add_record(sizeof(struct thread_record)) =
            (struct thread_record){RECORD_THREAD, row->pid, row->tid};
    last_row = row;
}

void trace_add(struct probe_thread *thread, const struct span *span)
{
    const struct trace_window *window = &probe_settings->trace;
    uint64_t length = span->end - span->begin;

    if (trace_is_full() || position + length <= window->skip) {
        position += length;
        return;
    }

    uint64_t skipped = window->skip - MIN(window->skip, position);
    uint64_t room = window->count - (position + skipped - window->skip);
    size_t begin = span->begin + skipped, end = begin + MIN(room, length - skipped);
    uint32_t word = 0;

    position += length;
    if (window->mode != TRACE_BLOCK_VECTORS)
        name_thread(thread->row);
    for (size_t slot = span->begin; slot < end; slot += word_length(word)) {
        word = span_word(span, slot);

        unsigned first = begin - MIN(begin, slot), last = MIN(word_length(word), end - slot);

        if (window->mode == TRACE_BLOCK_VECTORS)
            block_vector_add(thread, word_stretch(word), first, last);
        else
            for (unsigned i = first; i < last; i++)
                add_op(span, slot, word_stretch(word), i);
    }
}

void trace_finish(void)
{
    block_vector_send();
}
