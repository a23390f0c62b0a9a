#include "compare/suite_plan.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/fingerprint.h"
#include "base/macros.h"
#include "base/parse.h"

#define DEFAULT_LIMIT 0.01

static bool read_switch(const struct suite_setting *setting)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(setting->value, words[i]) == 0)
            return i % 2;
    die("%s takes true or false, not '%s'", setting->key, setting->value);
}

static void apply_exact(struct exact_options *exact, const struct suite_setting *setting)
{
    const char *value = setting->value;

    /* The option's bare numbers are perf's milliseconds, which nobody would mean in a suite. */
    if (setting->code == EXACT_OPTION_TIMEOUT && setting->line &&
        !value[strspn(value, "0123456789.")])
        die("timeout needs a unit, such as %ss", value);
    if (setting->code == EXACT_OPTION_NO_CACHE)
        exact->no_cache = read_switch(setting);
    else if (setting->code == EXACT_OPTION_PORTABLE)
        exact->portable = read_switch(setting);
    else if (setting->code != PROBE_OPTION_VALGRIND || read_switch(setting))
        exact_options_apply(exact, setting->code, value);
}

static void apply(struct benchmark_plan *benchmark, const struct suite_setting *setting)
{
    struct plan *plan = &benchmark->plan;
    const char *value = setting->value;

    switch (setting->code) {
    case SUITE_KEY_COMMAND:
        plan->sides[SIDE_B].command = value;
        break;
    case SUITE_KEY_PREPARE:
        plan->sides[SIDE_B].prepare = value;
        break;
    case SUITE_KEY_BUILD:
        plan->sides[SIDE_B].build = value;
        break;
    case SUITE_KEY_INPUT:
        plan->input = value;
        break;
    case SUITE_KEY_SHELL:
        plan->shell = value;
        break;
    case SUITE_KEY_EVENTS:
        exact_events_add(&plan->exact.events, value);
        plan_check_exact_events(plan);
        break;
    case SUITE_KEY_SEEDS:
        benchmark->seeds = option_count(setting->key, value, 1, MOST_SAMPLES);
        break;
    case SUITE_KEY_MAX_SEEDS:
        benchmark->most_seeds = option_count(setting->key, value, 1, MOST_SAMPLES);
        break;
    case SUITE_KEY_FAIL_ABOVE:
        plan->criteria.limit = option_percent(setting->key, value) / 100;
        break;
    default:
        apply_exact(&plan->exact, setting);
    }
}

static bool is_hidden(int code, const suite_settings *const *later, size_t count)
{
    for (size_t layer = 0; code != EXACT_OPTION_ENV && layer < count; layer++)
        for (size_t i = 0; i < later[layer]->count; i++)
            if (later[layer]->items[i].code == code)
                return true;
    return false;
}

/* Errors name the line, until the next call. Line 0 is the command line. */
static void blame(const char *path, size_t line)
{
    static char *place;

    free(place);
    place = line ? xasprintf("%s: line %zu", path, line) : NULL;
    error_set_place(place);
}

struct benchmark_plan suite_plan(const char *path, const struct suite *suite, size_t index,
                                 const suite_settings *command_line)
{
    const struct suite_benchmark *own = &suite->benchmarks.items[index];
    const suite_settings *const layers[] = {&suite->defaults, &own->settings, command_line};
    struct benchmark_plan benchmark = {
        .plan = {.exact = exact_options_default(), .criteria.limit = DEFAULT_LIMIT},
        .most_seeds = DEFAULT_MOST_SEEDS,
        .fingerprint = fingerprint_add_text(0, own->name),
    };
    size_t command_at = 0;

    benchmark.plan.exact.portable = true;
    for (size_t layer = 0; layer < COUNT_OF(layers); layer++) {
        for (size_t i = 0; i < layers[layer]->count; i++) {
            const struct suite_setting *setting = &layers[layer]->items[i];

            if (is_hidden(setting->code, layers + layer + 1, COUNT_OF(layers) - layer - 1))
                continue;
            blame(path, setting->line);
            apply(&benchmark, setting);
            command_at = setting->code == SUITE_KEY_COMMAND ? setting->line : command_at;
            benchmark.fingerprint = fingerprint_add_text(
                fingerprint_add_text(benchmark.fingerprint, setting->key), setting->value);
        }
    }
    blame(path, command_at);

    struct command_line command = plan_command(&benchmark.plan, SIDE_B, 0);

    command_line_free(&command);
    blame(path, 0);
    plan_choose_exact_events(&benchmark.plan);
    benchmark.plan.criteria.tolerance = benchmark.plan.criteria.limit;
    return benchmark;
}
