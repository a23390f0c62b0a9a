/* Hands the engine's trace records to one file or several, as they come. Each is a *piece* of the
 * trace: all of it, one window, or one thread. No file appears before `trace_commit`. */
#pragma once

#include "report/trace/trace_file.h"
#include "report/trace/vectors.h"
#include "stats/phases.h"

enum {
    TRACE_MOST_THREADS = 1000
};

struct trace_piece {
    char *path;
    struct trace_file *file;     /* null until something is written */
    uint64_t first, start, end;  /* its warm-up lies between the first two */
    struct thread_record thread; /* if it is for one */
    uint64_t instructions, warmup_records, records;
};

/* Zeroed memory with a format has no pieces. */
struct trace_writer {
    enum trace_format format;
    VECTOR(struct trace_piece) pieces;            /* windows go in order */
    const char *thread_directory, *thread_suffix; /* if each thread is to get a piece */
    struct phases *phases; /* takes the vectors in place of a file; or null */
    struct vector_totals vectors;
    uint64_t instructions;

    /* The rest is private. */
    struct thread_record thread;
    uint64_t position, next_edge;
    size_t first_active, active_end;
    struct index_map thread_indexes;
};

/* These take `path`. The first is opened at once, so that a bad path costs no time. */
void trace_add_whole(struct trace_writer *writer, char *path, uint64_t most_records);
void trace_add_window(struct trace_writer *writer, char *path, struct window window,
                      uint64_t warmup);

void trace_write_records(struct trace_writer *writer, struct code_objects *code,
                         const void *records, size_t bytes);
void trace_write_vector(struct trace_writer *writer, const struct vector_message *vector,
                        size_t block_count);

/* Of the first piece. */
FILE *trace_stream(const struct trace_writer *writer);

/* After the first, the pieces still tell what they hold. The second discards what is not committed.
 */
void trace_commit(struct trace_writer *writer);
void trace_free(struct trace_writer *writer);
