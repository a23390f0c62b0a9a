/* Runs a command as it is, on the host, one sample at a time.
 *
 *     struct native_subject *subject = native_subject_create(&settings, &command, &result);
 *     native_warm_up(subject, seed);
 *     while (more && native_take_sample(subject, seed++).end == NATIVE_EXITED)
 *         ...the last of `result.runs` is new...
 *     native_subject_free(subject);
 *
 * Samples of several subjects may alternate freely. A program that cannot be run is fatal, with
 * status 126 or 127. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/command_line.h"
#include "result/native_events.h"
#include "result/result.h"

enum native_output {
    NATIVE_OUTPUT_NULL,
    NATIVE_OUTPUT_PIPE, /* standard output is read and thrown away */
    NATIVE_OUTPUT_INHERIT,
    NATIVE_OUTPUT_FILE, /* standard output replaces `output_path` in each run */
};

/* All zeroes are the defaults. */
struct native_settings {
    const char *events; /* as for -e, joined by commas */
    const char *pin;    /* a list of CPUs, such as "2,4-5" */
    bool seeded_layout; /* ASLR is off, and the seed places the stack, environment and heap */
    int64_t timeout_ns; /* for each run */
    const char *input_path;
    enum native_output output;
    const char *output_path;
    text_list variables; /* NAME=VALUE, for the command alone */
};

enum native_end {
    NATIVE_EXITED, /* or was killed by a signal that was not ours */
    NATIVE_TIMED_OUT,
    NATIVE_INTERRUPTED, /* see base/interrupt.h */
};

struct native_outcome {
    enum native_end end;
    int exit_status; /* 128+N after signal N */
};

struct native_subject;

/* Gives the empty `result` its command, settings and events. All three arguments must outlive the
 * subject. Dies on a bad event or CPU list. */
struct native_subject *native_subject_create(const struct native_settings *settings,
                                             const struct command_line *command,
                                             struct result *result);
void native_subject_free(struct native_subject *subject);

/* Runs the command once. If it ends by itself, with any status, the result gains a run. */
struct native_outcome native_take_sample(struct native_subject *subject, uint64_t seed);

/* Likewise, but keeps nothing. */
struct native_outcome native_warm_up(struct native_subject *subject, uint64_t seed);

/* Runs a hook, unmeasured, with no time limit. It may leave processes running. Of the settings,
 * only an inherited output applies. */
struct native_outcome native_run_hook(const struct native_settings *settings,
                                      const struct command_line *hook);
