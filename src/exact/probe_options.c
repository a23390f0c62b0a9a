#include "exact/probe_options.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/parse.h"

enum {
    SMALLEST_LINE_BYTES = 16, /* an instruction then lies in two lines at most */
    LARGEST_LINE_BYTES = 4096,
    MOST_LINES = 1 << 26,
};

static const char *const cache_names[] = {[CACHE_I1] = "I1", [CACHE_D1] = "D1", [CACHE_LL] = "LL"};

struct probe_options probe_options_default(void)
{
    return (struct probe_options){
        .caches = {[CACHE_I1] = {32 * KIB, 8, 64},
                   [CACHE_D1] = {32 * KIB, 8, 64},
                   [CACHE_LL] = {8 * MIB, 16, 64}},
    };
}

static bool is_power_of_two(uint64_t number)
{
    return __builtin_popcountl(number) == 1;
}

static struct cache_geometry parse_geometry(const char *name, const char *text)
{
    char *copy = xstrdup(text), *rest = copy;
    const char *size_text = strsep(&rest, ","), *ways_text = strsep(&rest, ",");
    uint64_t bytes = 0, ways = 0, line_bytes = 0;

    if (!rest || strchr(rest, ',') || !parse_bytes(size_text, &bytes) ||
        !parse_count(ways_text, &ways) || !parse_bytes(rest, &line_bytes))
        die("--%s needs SIZE,WAYS,LINE, such as 32K,8,64, not '%s'", name, text);
    free(copy);
    if (!is_power_of_two(line_bytes) || line_bytes < SMALLEST_LINE_BYTES ||
        line_bytes > LARGEST_LINE_BYTES)
        die("--%s=%s: the line size must be a power of two from %d to %d", name, text,
            SMALLEST_LINE_BYTES, LARGEST_LINE_BYTES);

    uint64_t lines = bytes / line_bytes;

    if (lines < 2 || lines > MOST_LINES)
        die("--%s=%s: a cache holds from 2 to %d lines", name, text, MOST_LINES);
    if (!ways || bytes % line_bytes || lines % ways || !is_power_of_two(lines / ways))
        die("--%s=%s: the number of sets, SIZE / WAYS / LINE, must be a power of two", name, text);
    return (struct cache_geometry){bytes, ways, line_bytes};
}

static void set_geometry(const struct option_use *use)
{
    *(struct cache_geometry *)use->target = parse_geometry(use->row->name, use->value);
}

static void set_switch_start(const struct option_use *use)
{
    bool is_on = option_choice(use->name, use->value, (const char *[]){"no", "yes", NULL});

    *(enum switch_start *)use->target = is_on ? SWITCH_ON : SWITCH_OFF;
}

static void set_function(const struct option_use *use)
{
    if (!*use->value)
        die("--function needs the name of a function");
    option_set_text(use);
}

static void set_region(const struct option_use *use)
{
    if (!*use->value || strlen(use->value) >= REGION_NAME_BYTES)
        die("--region needs a name of 1 to %d bytes", REGION_NAME_BYTES - 1);
    option_set_text(use);
}

#define OPTIONS struct probe_options
const struct option_row probe_option_rows[] = {
    {"function", 0, "NAME", "count only inside NAME and what it calls; * and ? match",
     CALLS_ON(function, set_function), .traits = OPTION_READS_SYMBOLS},
    {"region", 0, "NAME", "count only inside a region that the program marks with steady.h",
     CALLS_ON(region, set_region)},
    {"instr-atstart", 0, "yes|no", "count as callgrind's client requests say, from this state",
     CALLS_ON(instrumentation, set_switch_start), .alias = "instr-at-start"},
    {"collect-atstart", 0, "yes|no", "the same for its switch of collection",
     CALLS_ON(collection, set_switch_start)},
    {"running-on-valgrind", 0, NULL, "make RUNNING_ON_VALGRIND true in the program",
     SETS(running_on_valgrind)},
    {"I1", 0, "SIZE,WAYS,LINE", "the simulated instruction cache (32K,8,64)",
     CALLS_ON(caches[CACHE_I1], set_geometry)},
    {"D1", 0, "SIZE,WAYS,LINE", "the simulated data cache (32K,8,64)",
     CALLS_ON(caches[CACHE_D1], set_geometry)},
    {"LL", 0, "SIZE,WAYS,LINE", "the simulated last-level cache (8M,16,64)",
     CALLS_ON(caches[CACHE_LL], set_geometry)},
    {0},
};

#undef OPTIONS
#define OPTIONS struct window
const struct option_row window_option_rows[] = {
    {"skip", 0, "N", "leave out the first N instructions: 2500000, 50M, 1e12", SETS(skip)},
    {"count", 0, "N", "take N instructions at most", SETS(count), .least = 1},
    {0},
};

static void describe_number(result_facts *settings, const char *name, uint64_t number)
{
    char text[24];

    snprintf(text, sizeof text, "%" PRIu64, number);
    if (number)
        result_set_fact(settings, name, text);
}

static bool sets_switches(const struct probe_options *options)
{
    return options->instrumentation || options->collection;
}

static const char *chosen_region(const struct probe_options *options)
{
    return options->region ?: sets_switches(options) ? MARKED_REGION : NULL;
}

void probe_options_to_settings(const struct probe_options *options, const exact_events *events,
                               struct probe_settings *settings)
{
    for (size_t i = 0; i < events->count; i++)
        if (events->items[i].supported)
            settings->counters |= 1ULL << events->items[i].counter;
    memcpy(settings->caches, options->caches, sizeof settings->caches);
    settings->window = options->window;
    settings->by_function = options->function != NULL;
    snprintf(settings->region, sizeof settings->region, "%s", chosen_region(options) ?: "");
    if (sets_switches(options)) {
        /* As in callgrind, the other switch then starts on. */
        settings->instrumentation = options->instrumentation ?: SWITCH_ON;
        settings->collection = options->collection ?: SWITCH_ON;
    }
    settings->running_on_valgrind = options->running_on_valgrind;
}

static bool any_is_simulated(const exact_events *events)
{
    for (size_t i = 0; i < events->count; i++)
        if (events->items[i].simulated && !counter_is_cycles(events->items[i].counter))
            return true;
    return false;
}

void probe_options_describe(const struct probe_options *options, const exact_events *events,
                            result_facts *settings)
{
    for (size_t level = 0; any_is_simulated(events) && level < CACHE_LEVEL_COUNT; level++) {
        const struct cache_geometry *cache = &options->caches[level];
        char *text = xasprintf("%" PRIu64 ",%u,%u", cache->bytes, cache->ways, cache->line_bytes);

        result_set_fact(settings, cache_names[level], text);
        free(text);
    }
    if (options->function)
        result_set_fact(settings, "function", options->function);
    if (chosen_region(options))
        result_set_fact(settings, "region", chosen_region(options));
    if (sets_switches(options)) {
        result_set_fact(settings, "instr-atstart",
                        options->instrumentation == SWITCH_OFF ? "no" : "yes");
        result_set_fact(settings, "collect-atstart",
                        options->collection == SWITCH_OFF ? "no" : "yes");
    }
    describe_number(settings, "skip", options->window.skip);
    describe_number(settings, "count", options->window.count);
    if (options->running_on_valgrind)
        result_set_fact(settings, "running-on-valgrind", "yes");
}
