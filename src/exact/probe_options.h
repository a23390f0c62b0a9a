/* The options of every exact command that shape the caches, or choose a part of the run. */
#pragma once

#include "base/option.h"
#include "exact/events.h"
#include "protocol/probes.h"
#include "result/result.h"

struct probe_options {
    struct cache_geometry caches[CACHE_LEVEL_COUNT];
    const char *function, *region; /* or null */
    enum switch_start instrumentation, collection;
    bool running_on_valgrind;
    struct window window; /* only for the commands that take `window_option_rows` */
};

extern const struct option_row probe_option_rows[];

/* For a `struct window`. A comparison has no use for them: its two windows would hold other work.
 */
extern const struct option_row window_option_rows[];

struct probe_options probe_options_default(void);

/* These do as their namesakes in options.h. */
void probe_options_to_settings(const struct probe_options *options, const exact_events *events,
                               struct probe_settings *settings);
void probe_options_describe(const struct probe_options *options, const exact_events *events,
                            result_facts *settings);
