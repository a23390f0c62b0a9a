/* What the two files of `steady trace` share. */
#pragma once

#include "base/output_file.h"
#include "cli/single_run.h"
#include "report/trace/trace.h"

#define TRACE_LONGEST_INTERVAL 100000000 /* SimPoint's usual one */
#define TRACE_WARMUP_UNCHOSEN UINT64_MAX

struct trace_options {
    struct single_run_options run;
    struct window window; /* a count of UINT64_MAX has no end */
    uint64_t interval, windows, warmup;
    const char *compression;
    bool stops, per_thread;

    enum trace_format format;
    enum trace_mode mode;
    char *suffix; /* of the files in a directory */
};

/* For a trace of the options' own window. */
struct trace_settings trace_window_settings(const struct trace_options *options);

/* Makes the directory if need be, and opens a file in it. */
struct output_file *trace_open_index(const struct trace_options *options, const char *name);

/* Dies if nothing was traced. */
void trace_refuse_empty(const struct trace_options *options, const struct exact_run *run,
                        uint64_t traced);

/* Makes the files appear, and warns of what weakens them. Gives the run's result. */
struct result trace_finish(const struct exact_run *run);

/* `steady trace --windows`. Gives the exit status. */
int trace_windows(const struct trace_options *options, struct exact_job job);
