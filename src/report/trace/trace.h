/* Writes the engine's trace records to a file, in a simulator's format, as they come. */
#pragma once

#include <stdio.h>

#include "symbols/objects.h"

enum trace_format {
    TRACE_FORMAT_TEXT,
    TRACE_FORMAT_CHAMPSIM,
    TRACE_FORMAT_BBV,
    TRACE_FORMAT_DIN,
    TRACE_FORMAT_XDIN,
    TRACE_FORMAT_TIMELINE, /* whose writer is timeline.h */
};

struct trace_writer;

/* A name that ends in .gz, .xz, .zst or .bz2 is compressed. `first_index` is the number of the
 * first instruction. A failure to write, here or later, is fatal and leaves no file. */
struct trace_writer *trace_open(const char *path, enum trace_format format, uint64_t first_index);

void trace_write_records(struct trace_writer *writer, struct code_objects *code,
                         const void *records, size_t bytes);
void trace_write_vector(struct trace_writer *writer, const struct block_count *blocks,
                        size_t count);

FILE *trace_stream(const struct trace_writer *writer);
uint64_t trace_instructions(const struct trace_writer *writer);

/* These free `writer`. */
void trace_commit(struct trace_writer *writer);
void trace_discard(struct trace_writer *writer);
