/* The options that every exact command takes. */
#pragma once

#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "exact/events.h"
#include "exact/probe_options.h"
#include "protocol/engine.h"
#include "result/result.h"

/* A copy shares the lists and strings of its original, which are never freed. */
struct exact_options {
    uint64_t seed;
    int64_t epoch_s;
    int64_t timeout_ns; /* 0 for none */
    enum cpu_model cpu;
    uint32_t cores;
    bool portable;
    bool host_network;
    bool no_cache;
    bool first_process_only;        /* stat's -i */
    const char *only;               /* or null */
    VECTOR(const char *) variables; /* from --env: NAME or NAME=VALUE */
    exact_events events;            /* each command fills this from its own -e */
    struct probe_options probes;
};

/* A command's own codes for `getopt_long` stay below these. */
enum exact_option {
    EXACT_OPTION_SEED = 0x1000,
    EXACT_OPTION_PORTABLE,
    EXACT_OPTION_ENV,
    EXACT_OPTION_CPU,
    EXACT_OPTION_CORES,
    EXACT_OPTION_NET,
    EXACT_OPTION_EPOCH,
    EXACT_OPTION_TIMEOUT,
    EXACT_OPTION_ONLY,
    EXACT_OPTION_NO_CACHE,
};

// clang-format off
#define EXACT_LONG_OPTIONS \
    {"seed", required_argument, NULL, EXACT_OPTION_SEED}, \
    {"portable", no_argument, NULL, EXACT_OPTION_PORTABLE}, \
    {"env", required_argument, NULL, EXACT_OPTION_ENV}, \
    {"cpu", required_argument, NULL, EXACT_OPTION_CPU}, \
    {"cores", required_argument, NULL, EXACT_OPTION_CORES}, \
    {"net", required_argument, NULL, EXACT_OPTION_NET}, \
    {"epoch", required_argument, NULL, EXACT_OPTION_EPOCH}, \
    {"timeout", required_argument, NULL, EXACT_OPTION_TIMEOUT}, \
    {"only", required_argument, NULL, EXACT_OPTION_ONLY}, \
    {"no-cache", no_argument, NULL, EXACT_OPTION_NO_CACHE}, \
    PROBE_LONG_OPTIONS

#define EXACT_OPTIONS_HELP \
    "The virtual machine:\n" \
    "      --seed N           pick the layout, schedule and random bytes (0)\n" \
    "      --portable         hide the environment, and the directory's name and mtimes\n" \
    "      --env NAME[=VALUE] set a variable, or keep one under --portable\n" \
    "      --cpu MODEL        v2, v3 (default), v4 or host\n" \
    "      --cores N          how many cores the program sees (4)\n" \
    "      --net host         reach the real network; counts may then vary\n" \
    "      --epoch DATE       start the clock at YYYY-MM-DD, or at seconds since 1970\n" \
    "      --timeout TIME     stop after this real time: 30s, 5m; bare numbers are ms\n" \
    "      --only PROGRAM     count only the processes that run PROGRAM\n" \
    "      --no-cache         neither use nor save translations on disk\n" \
    PROBE_OPTIONS_HELP
// clang-format on

struct exact_options exact_options_default(void);

/* Applies one result of `getopt_long`. Gives false if `code` is not an exact option. A bad value is
 * fatal. */
bool exact_options_apply(struct exact_options *options, int code, const char *value);

/* Fills in all but the program and its strings. Also reads $STEADY_DEBUG. */
void exact_options_to_settings(const struct exact_options *options,
                               struct engine_settings *settings);

/* The settings that counts depend on, the seed aside. */
void exact_options_describe(const struct exact_options *options, result_facts *settings);
