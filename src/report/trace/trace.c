#include "report/trace/trace.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/macros.h"

void trace_add_whole(struct trace_writer *writer, char *path, uint64_t most_records)
{
    VECTOR_PUSH(&writer->pieces,
                (struct trace_piece){path, trace_file_open(path, writer->format, false),
                                     .end = UINT64_MAX});
    trace_file_limit(writer->pieces.items[0].file, most_records);
}

void trace_add_window(struct trace_writer *writer, char *path, struct window window,
                      uint64_t warmup)
{
    struct trace_piece piece = {
        .first = window.skip - warmup, .start = window.skip, .end = window.skip + window.count};

    piece.path = path;
    VECTOR_PUSH(&writer->pieces, piece);
}

/* Windows overlap where one's warm-up reaches into another. */
static void cross_edge(struct trace_writer *writer)
{
    struct trace_piece *pieces = writer->pieces.items;
    uint64_t position = writer->position;

    for (;
         writer->first_active < writer->active_end && pieces[writer->first_active].end <= position;
         writer->first_active++)
        trace_file_finish(pieces[writer->first_active].file);
    for (;
         writer->active_end < writer->pieces.count && pieces[writer->active_end].first <= position;
         writer->active_end++) {
        struct trace_piece *piece = &pieces[writer->active_end];

        piece->file = piece->file ?: trace_file_open(piece->path, writer->format, false);
        trace_file_add_thread(piece->file, &writer->thread);
    }
    writer->next_edge =
        writer->active_end < writer->pieces.count ? pieces[writer->active_end].first : UINT64_MAX;
    for (struct trace_piece *piece = &pieces[writer->first_active];
         piece < &pieces[writer->active_end]; piece++) {
        if (piece->start == position)
            piece->warmup_records = trace_file_records(piece->file);
        writer->next_edge =
            MIN(writer->next_edge, piece->start > position ? piece->start : piece->end);
    }
}

static void go_to_threads_piece(struct trace_writer *writer, const struct thread_record *thread)
{
    uint32_t index = index_map_intern(&writer->thread_indexes, thread->pid, thread->tid);

    if (index == TRACE_MOST_THREADS)
        die("--per-thread takes %d threads at most; narrow the trace with --only or --count",
            TRACE_MOST_THREADS);
    if (index == writer->pieces.count) {
        char *path = xasprintf("%s/thread-%" PRId64 "%s", writer->thread_directory, thread->tid,
                               writer->thread_suffix);

        VECTOR_PUSH(&writer->pieces,
                    (struct trace_piece){path, trace_file_open(path, writer->format, true),
                                         .first = thread->position, .thread = *thread});
        trace_file_add_thread(writer->pieces.items[index].file, thread);
    }
    writer->first_active = index;
    writer->active_end = index + 1;
    writer->next_edge = UINT64_MAX;
}

static void add_thread(struct trace_writer *writer, const struct thread_record *thread)
{
    writer->thread = *thread;
    writer->position = thread->position;
    if (writer->thread_directory) {
        go_to_threads_piece(writer, thread);
        return;
    }
    for (size_t i = writer->first_active; i < writer->active_end; i++)
        if (writer->pieces.items[i].end > writer->position)
            trace_file_add_thread(writer->pieces.items[i].file, thread);
}

static void add_instruction(struct trace_writer *writer, struct code_objects *code,
                            const struct instruction_record *instruction)
{
    if (writer->position >= writer->next_edge)
        cross_edge(writer);
    for (size_t i = writer->first_active; i < writer->active_end; i++) {
        struct trace_piece *piece = &writer->pieces.items[i];

        piece->instructions +=
            trace_file_add_instruction(piece->file, code, instruction, writer->position);
    }
    writer->position++;
    writer->instructions++;
}

void trace_write_records(struct trace_writer *writer, struct code_objects *code,
                         const void *records, size_t bytes)
{
    for (const char *next = records; next < (const char *)records + bytes;) {
        const void *record = next;

        if (*next == RECORD_INSTRUCTION) {
            add_instruction(writer, code, record);
            next += sizeof(struct instruction_record);
        } else if (*next == RECORD_THREAD) {
            add_thread(writer, record);
            next += sizeof(struct thread_record);
        } else {
            for (size_t i = writer->first_active; i < writer->active_end; i++)
                trace_file_add_access(writer->pieces.items[i].file, record);
            next += sizeof(struct access_record);
        }
    }
}

void trace_write_vector(struct trace_writer *writer, const struct vector_message *vector,
                        size_t block_count)
{
    if (!writer->phases) {
        vectors_write(trace_stream(writer), &writer->vectors, vector, block_count);
        writer->instructions = writer->vectors.instructions;
        return;
    }
    if (writer->phases->intervals.count == PHASE_MOST_INTERVALS)
        die("the run has over %d intervals to pick from; choose a longer --interval",
            PHASE_MOST_INTERVALS);
    phases_begin_interval(writer->phases, vector->interval, vector->data_misses);
    for (size_t i = 0; i < block_count; i++)
        phases_add_block(writer->phases, vector->blocks[i].block, vector->blocks[i].instructions);
}

FILE *trace_stream(const struct trace_writer *writer)
{
    return trace_file_stream(writer->pieces.items[0].file);
}

/* All are whole before any appears. */
void trace_commit(struct trace_writer *writer)
{
    for (size_t i = 0; i < writer->pieces.count; i++)
        trace_file_finish(writer->pieces.items[i].file);
    for (size_t i = 0; i < writer->pieces.count; i++) {
        struct trace_piece *piece = &writer->pieces.items[i];

        piece->records = trace_file_records(piece->file);
        trace_file_commit(piece->file);
        piece->file = NULL;
    }
}

void trace_free(struct trace_writer *writer)
{
    for (size_t i = 0; i < writer->pieces.count; i++) {
        if (writer->pieces.items[i].file)
            trace_file_discard(writer->pieces.items[i].file);
        free(writer->pieces.items[i].path);
    }
    free(writer->pieces.items);
    index_map_free(&writer->thread_indexes);
}
