/* One file of a trace, in a simulator's format. A failure to write is fatal, and leaves no file. */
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

struct trace_file;

/* See `compressed_open`. All the files of one process have the same format. */
struct trace_file *trace_file_open(const char *path, enum trace_format format, bool is_among_many);

/* Leaves out all that would come after so many records. */
void trace_file_limit(struct trace_file *file, uint64_t most_records);

void trace_file_add_thread(struct trace_file *file, const struct thread_record *thread);

/* Gives false if the file is full. */
bool trace_file_add_instruction(struct trace_file *file, struct code_objects *code,
                                const struct instruction_record *instruction, uint64_t position);
void trace_file_add_access(struct trace_file *file, const struct access_record *access);

FILE *trace_file_stream(const struct trace_file *file);

/* One for each instruction, and in ChampSim's format more for one that has many accesses. */
uint64_t trace_file_records(const struct trace_file *file);

/* Nothing more will be added, so the compressor's memory can go. */
void trace_file_finish(struct trace_file *file);

/* These free `file`. */
void trace_file_commit(struct trace_file *file);
void trace_file_discard(struct trace_file *file);
