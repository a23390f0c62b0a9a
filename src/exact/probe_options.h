/* The options of every exact command that shape the caches, or choose a part of the run. */
#pragma once

#include <getopt.h>

#include "exact/events.h"
#include "protocol/probes.h"
#include "result/result.h"

struct probe_options {
    struct cache_geometry caches[CACHE_LEVEL_COUNT];
    const char *function, *region; /* or null */
    enum switch_start instrumentation, collection;
    bool running_on_valgrind;
};

enum probe_option {
    PROBE_OPTION_I1 = 0x1100,
    PROBE_OPTION_D1,
    PROBE_OPTION_LL,
    PROBE_OPTION_FUNCTION,
    PROBE_OPTION_REGION,
    PROBE_OPTION_INSTRUMENTATION,
    PROBE_OPTION_COLLECTION,
    PROBE_OPTION_VALGRIND,
};

// clang-format off
#define PROBE_LONG_OPTIONS \
    {"I1", required_argument, NULL, PROBE_OPTION_I1}, \
    {"D1", required_argument, NULL, PROBE_OPTION_D1}, \
    {"LL", required_argument, NULL, PROBE_OPTION_LL}, \
    {"function", required_argument, NULL, PROBE_OPTION_FUNCTION}, \
    {"region", required_argument, NULL, PROBE_OPTION_REGION}, \
    {"instr-atstart", required_argument, NULL, PROBE_OPTION_INSTRUMENTATION}, \
    {"instr-at-start", required_argument, NULL, PROBE_OPTION_INSTRUMENTATION}, \
    {"collect-atstart", required_argument, NULL, PROBE_OPTION_COLLECTION}, \
    {"running-on-valgrind", no_argument, NULL, PROBE_OPTION_VALGRIND}

#define PROBE_OPTIONS_HELP \
    "      --function NAME    count only inside NAME and what it calls; * and ? match\n" \
    "      --region NAME      count only inside a region that the program marks\n" \
    "      --instr-atstart=yes|no, --collect-atstart=yes|no\n" \
    "                         count as callgrind's client requests say\n" \
    "      --running-on-valgrind  make RUNNING_ON_VALGRIND true\n" \
    "      --I1, --D1, --LL=SIZE,WAYS,LINE\n" \
    "                         the simulated caches (32K,8,64; 32K,8,64; 8M,16,64)\n"
// clang-format on

struct probe_options probe_options_default(void);

/* These do as their namesakes in options.h. */
bool probe_options_apply(struct probe_options *options, int code, const char *value);
void probe_options_to_settings(const struct probe_options *options, const exact_events *events,
                               struct probe_settings *settings);
void probe_options_describe(const struct probe_options *options, const exact_events *events,
                            result_facts *settings);
