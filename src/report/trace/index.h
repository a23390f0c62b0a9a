/* The JSON files that list the pieces of a trace in a directory. */
#pragma once

#include "protocol/engine.h"
#include "report/trace/trace.h"
#include "result/result.h"

/* `picked` has a phase for each piece. */
void index_write_windows(FILE *stream, const struct result *result,
                         const struct trace_writer *writer, const struct phases *phases,
                         const phase_list *picked);

void index_write_threads(FILE *stream, const struct result *result,
                         const struct trace_writer *writer, const struct engine_row *rows,
                         size_t row_count);
