#include "engine/probes/trace/trace.h"

#include <string.h>

#include "base/error.h"
#include "engine/memory/shared.h"
#include "engine/probes/link.h"
#include "engine/probes/trace/block_vector.h"

static RUN_SHARED uint64_t position; /* how many counted instructions have gone by */
static RUN_SHARED uint32_t windows_done;
static RUN_SHARED bool is_logging;
static RUN_SHARED const struct engine_row *last_row;

static const struct window *next_window(void)
{
    return &probe_settings->trace.windows[windows_done];
}

bool trace_is_full(void)
{
    return windows_done == probe_settings->trace.window_count;
}

unsigned trace_wanted(bool may_count)
{
    if (trace_is_full())
        return 0;
    is_logging =
        (is_logging || may_count) && position + APPROACH_INSTRUCTIONS >= next_window()->skip;
    if (!is_logging)
        return 0;
    return probe_settings->trace.mode == TRACE_BLOCK_VECTORS
               ? WATCH_STRETCHES
               : WATCH_STRETCHES | WATCH_DATA | WATCH_REPEATS;
}

void trace_pass(uint64_t count)
{
    CHECK(trace_is_full() || position + count <= next_window()->skip,
          "the trace's window opened while nothing was logged");
    position += count;
}

static void add_access(enum record_kind kind, const struct reference *reference, uint64_t shift)
{
    *(struct access_record *)link_add_record(sizeof(struct access_record)) =
        (struct access_record){kind, reference->access->bytes, reference->address + shift};
}

static bool enters_line(guest_addr address, int64_t stride)
{
    return address / TRACE_LINE_BYTES != (address - stride) / TRACE_LINE_BYTES;
}

static void add_references(const struct references *references)
{
    bool takes_all = probe_settings->trace.mode == TRACE_ALL_ACCESSES;

    for (uint64_t round = 0; round < references->rounds; round++)
        for (unsigned i = 0; i < references->count; i++) {
            const struct reference *reference = &references->items[i];
            uint64_t shift = round * references->stride;

            if (round && !takes_all && !enters_line(reference->address + shift, references->stride))
                continue;
            if (reference->access->loads)
                add_access(RECORD_LOAD, reference, shift);
            if (reference->access->stores)
                add_access(RECORD_STORE, reference, shift);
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

static void name_thread(const struct engine_row *row, uint64_t at)
{
    if (row != last_row)
        *(struct thread_record *)link_add_record(sizeof(struct thread_record)) =
            (struct thread_record){RECORD_THREAD, row->pid, row->tid, at};
    last_row = row;
}

/* Takes the slots from `begin` up to `end`. */
static void add_slots(struct probe_thread *thread, const struct span *span,
                      const struct tally *tally, size_t begin, size_t end)
{
    bool makes_vectors = probe_settings->trace.mode == TRACE_BLOCK_VECTORS;
    struct vector_source source = {thread, tally->charges, tally->charges + tally->charge_count};
    uint32_t word = 0;

    if (!makes_vectors)
        name_thread(thread->row, position + (begin - span->begin));
    while (source.charge < source.charges_end && source.charge->slot < begin)
        source.charge++;
    for (size_t slot = span->begin; slot < end; slot += word_length(word)) {
        word = span_word(span, slot);

        unsigned first = begin - MIN(begin, slot), last = MIN(word_length(word), end - slot);

        if (makes_vectors)
            block_vector_add(&source, slot, word_stretch(word), first, last);
        else
            for (unsigned i = first; i < last; i++)
                add_op(span, slot, word_stretch(word), i);
    }
}

void trace_add(struct probe_thread *thread, const struct span *span, const struct tally *tally)
{
    uint64_t length = span->end - span->begin;

    while (!trace_is_full() && position + length > next_window()->skip) {
        const struct window *window = next_window();
        uint64_t skipped = window->skip - MIN(window->skip, position);
        uint64_t room = window->count - (position + skipped - window->skip);

        add_slots(thread, span, tally, span->begin + skipped,
                  span->begin + skipped + MIN(room, length - skipped));
        if (room > length - skipped)
            break;
        windows_done++;
        last_row = NULL;
    }
    position += length;
}

void trace_finish(void)
{
    block_vector_send();
}
