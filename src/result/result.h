/* What measuring one command gave, exactly or natively: a table of runs by events.
 *
 * Every value is a whole number in its event's unit, so times are in nanoseconds. A value that is
 * unknown has a state that says so, and is never 0. A zeroed result is empty, and it owns all that
 * it points to. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "protocol/activity.h"
#include "protocol/caveats.h"
#include "protocol/cycle_parts.h"

enum result_kind {
    RESULT_EXACT,
    RESULT_NATIVE,
};

struct result_event {
    char *name;     /* as typed, in perf's spelling: "instructions:u", "duration_time" */
    char *unit;     /* "", "ns" or "bytes" */
    bool simulated; /* from a model of the hardware */
    bool is_metric; /* a number that a benchmark printed, which is a `figure` */
    bool higher_is_better;
};

enum value_state {
    VALUE_NOT_COUNTED,
    VALUE_NOT_SUPPORTED,
    VALUE_COUNTED,
};

struct result_value {
    enum value_state state;
    union {
        uint64_t count;
        double figure;
    };
};

/* One thread while it ran one program. Rows with one `image` belong to one process and program. */
struct result_row {
    int pid, tid;
    unsigned image;
    char *program, *thread_name;
    int64_t times_ns[ACTIVITY_COUNT];
    struct result_value *values; /* one for each event */
};

/* A part of the run that the program marked. */
struct result_region {
    char *name;
    uint64_t entries;
    struct result_value *values; /* one for each event */
};

struct result_run {
    uint64_t seed;
    int exit_status;                        /* 128+N after signal N */
    int64_t elapsed_ns;                     /* real time, which varies */
    int64_t virtual_ns;                     /* exact runs: how far the virtual clock moved */
    struct result_value *values;            /* one for each event */
    int64_t times_ns[ACTIVITY_COUNT];       /* exact runs: over all threads; all 0 if unknown */
    uint64_t cycle_parts[CYCLE_PART_COUNT]; /* all 0 unless cycles were modelled */
    VECTOR(struct result_row) rows;
    VECTOR(struct result_region) regions;
};

/* Something that weakens the result. */
struct result_caveat {
    char *kind; /* a stable name for scripts */
    char *text; /* what happened, and the way out */
};

/* Something that the numbers depend on. A setting ("cpu") holds its value. An input ("arguments",
 * "env:HOME") holds only a fingerprint, since its value may be a secret. */
struct result_fact {
    char *name, *value;
};

typedef VECTOR(struct result_fact) result_facts;

/* Starts the name of an input that is a file which the program read. */
#define RESULT_FILE_INPUT "file:"

struct result {
    enum result_kind kind;
    char *command; /* as shown in reports */
    bool uses_shell;
    unsigned model; /* exact runs: the version of the virtual machine */
    result_facts settings, inputs;
    VECTOR(struct result_event) events;
    VECTOR(struct result_run) runs;
    VECTOR(struct result_caveat) caveats; /* of all runs, each once */
};

/* Gives the event's index. Add all events before the first run. */
size_t result_add_event(struct result *result, const char *name, const char *unit);

/* The index of the event, or -1. */
int result_find_event(const struct result *result, const char *name);

/* The values start as not counted. Each pointer holds until the next call of its function. */
struct result_run *result_add_run(struct result *result);
struct result_row *result_add_row(const struct result *result, struct result_run *run);
struct result_region *result_add_region(const struct result *result, struct result_run *run,
                                        const char *name, uint64_t entries);

/* These ignore a caveat that the result has already. The first is for one that was stored, whose
 * kind may be unknown to this release. */
void result_copy_caveat(struct result *result, const char *kind, const char *text);
void result_add_caveat(struct result *result, enum caveat_kind kind, const char *format, ...)
    PRINTF_LIKE(3);

/* Replaces a fact of the same name. */
void result_set_fact(result_facts *facts, const char *name, const char *value);

/* Sets an input to 32 bits of a fingerprint. */
void result_set_fingerprint(result_facts *inputs, const char *name, uint64_t fingerprint);

/* The value, or null. */
const char *result_find_fact(const result_facts *facts, const char *name);

/* Whether an input's value is a kind of stream or a compiler, and no fingerprint. */
bool result_input_is_readable(const char *name);
bool result_input_is_file(const char *name);

/* The text of the first caveat of that kind, or null. */
const char *result_find_caveat(const struct result *result, enum caveat_kind kind);

/* Whether it says only that a count covers less or more than was asked, which still repeats. */
bool result_caveat_is_of_scope(const struct result_caveat *caveat);

/* What a report puts before the caveat's text. */
const char *result_caveat_label(const struct result_caveat *caveat);

/* The sum of the parts. */
uint64_t result_run_cycles(const struct result_run *run);

/* Whether all runs gave the same values and exit status. */
bool result_runs_agree(const struct result *result);

void result_free(struct result *result);

/* Of a value that is counted. */
static inline double result_number(const struct result *result, size_t run, size_t event)
{
    struct result_value value = result->runs.items[run].values[event];

    return result->events.items[event].is_metric ? value.figure : (double)value.count;
}

static inline struct result_value result_counted(uint64_t count)
{
    return (struct result_value){.state = VALUE_COUNTED, .count = count};
}
