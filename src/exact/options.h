/* The options that every exact command takes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "base/option.h"
#include "exact/events.h"
#include "exact/probe_options.h"
#include "protocol/engine.h"
#include "result/result.h"

#define EPOCH_UNCHOSEN (-1)
#define EPOCH_NOW (-2)

/* A copy shares the lists and strings of its original, which are never freed. */
enum virtual_clock {
    CLOCK_UNCHOSEN,
    CLOCK_BY_INSTRUCTIONS,
    CLOCK_BY_CYCLES,
};

struct exact_options {
    enum virtual_clock clock;
    bool is_unsampled;
    uint64_t seed;
    int64_t epoch_s;    /* or one of the two below */
    int64_t timeout_ns; /* 0 for none */
    enum cpu_model cpu;
    uint64_t cores;
    bool portable;
    bool host_network;
    bool no_cache;
    bool first_process_only; /* stat's -i */
    const char *only;        /* or null */
    text_list variables;     /* from --env: NAME or NAME=VALUE */
    text_list real_trees;    /* from --write, as typed */
    exact_events events;     /* each command fills this from its own -e */
    struct probe_options probes;
};

extern const struct option_row exact_option_rows[];

// clang-format off
/* For a syntax whose options hold a `struct exact_options` at `offset`. */
#define EXACT_OPTION_GROUPS(offset) \
    {"The virtual machine", exact_option_rows, offset}, \
    {"Parts of the run, and simulated caches", probe_option_rows, \
     (offset) + offsetof(struct exact_options, probes)}
/* Likewise for a `struct window`. */
#define WINDOW_OPTION_GROUP(offset) \
    {"A window of the instructions that would be counted", window_option_rows, offset}
// clang-format on

/* The handler of a command's -e, on its `exact_events`. */
void exact_add_events(const struct option_use *use);

/* Whether a run with this option needs the symbols of its programs. */
bool exact_option_reads_symbols(const struct option_use *use);

struct exact_options exact_options_default(void);

/* Whether the clock starts at the real date. It must where the run meets the real world. */
bool exact_options_have_real_date(const struct exact_options *options);

/* Fills in all but the program and its strings. Also reads $STEADY_DEBUG. */
void exact_options_to_settings(const struct exact_options *options,
                               struct engine_settings *settings);

/* The settings that counts depend on, the seed aside. */
void exact_options_describe(const struct exact_options *options, result_facts *settings);
