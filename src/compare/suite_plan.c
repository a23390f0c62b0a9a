#include "compare/suite_plan.h"

#include <stdlib.h>
#include <string.h>

#include "base/event_list.h"
#include "base/fingerprint.h"
#include "base/macros.h"
#include "compare/harness_criteria.h"

#define DEFAULT_LIMIT 0.01
#define DEFAULT_NATIVE_LIMIT 0.05

/* In a list of words, a placeholder lies between single quotes, which its value must not end. */
static char *with_parameters(const struct suite_setting *setting, const parameter_list *matrix,
                             size_t combination)
{
    parameter_list chosen = {0};

    for (size_t i = 0; i < matrix->count; i++) {
        const char *value = parameters_value(matrix, combination, i);
        char *quoted = shell_quote(value);

        VECTOR_PUSH(&chosen, (struct parameter){.name = matrix->items[i].name});
        VECTOR_PUSH(&chosen.items[i].values,
                    setting->is_quoted ? xasprintf("'%s'", quoted) : xstrdup(value));
        free(quoted);
    }

    char *text = parameters_substitute(&chosen, 0, setting->value);

    parameters_free(&chosen);
    return text;
}

static bool defines_metric(const suite_settings *settings, const char *name)
{
    size_t length = strcspn(name, "=");

    for (size_t i = 0; i < settings->count; i++)
        if (option_is_named(settings->items[i].key.row, "metrics") &&
            strncmp(settings->items[i].value, name, length) == 0 &&
            settings->items[i].value[length] == '=')
            return true;
    return false;
}

/* Of any benchmark, since a key for all may name a metric that only some have. `name` may go on
 * with "=VALUE". */
static bool is_metric(const struct suite *suite, const char *name)
{
    bool found = defines_metric(&suite->defaults, name);

    for (size_t i = 0; !found && i < suite->entries.count; i++)
        found = defines_metric(&suite->entries.items[i].settings, name);
    return found;
}

/* A suite's events and their limits are for exact counts. Timings take those of the command line.
 * Gives whether the setting is dealt with. */
static bool apply_to_timings(struct benchmark_plan *benchmark, const struct suite *suite,
                             const struct suite_setting *setting)
{
    bool is_event = option_is_named(setting->key.row, "event");
    bool is_limit = option_is_named(setting->key.row, "fail-above");
    struct option_use use = {.name = "--fail-above", .value = setting->value};

    if (setting->line)
        return is_event || (is_limit && !is_metric(suite, setting->value));
    if (option_is_named(setting->key.row, "strict"))
        die("--strict is for exact counts, and does not go with --native");
    if (is_event) {
        use.target = &benchmark->native_events;
        option_join(&use);
    } else if (is_limit && !strchr(setting->value, '=')) {
        use.target = &benchmark->native_limit;
        option_set_share(&use);
    }
    return is_event;
}

static void choose_native_events(struct benchmark_plan *benchmark)
{
    struct criteria *criteria = &benchmark->plan.criteria;
    event_list names = event_list_split(benchmark->native_events ?: "duration_time");

    for (size_t i = 0; i < names.count; i++)
        VECTOR_PUSH(&criteria->events, names.items[i].text);
    free(names.items);
    criteria->limit = benchmark->native_limit;
    criteria->is_strict = false;
}

/* A limit on an event that is not counted would pass anything, so it brings its event along. */
static void add_limited_events(struct benchmark_plan *benchmark, const struct suite *suite,
                               bool is_native)
{
    struct plan *plan = &benchmark->plan;

    for (size_t i = 0; i < plan->criteria.limits.count; i++) {
        const char *name = plan->criteria.limits.items[i].event;

        if (plan_judges(plan, name) || is_metric(suite, name) ||
            (plan->has_harness && harness_rows_have_event(name)))
            continue;
        if (is_native)
            option_join(&(struct option_use){.target = &benchmark->native_events, .value = name});
        else
            exact_events_add(&plan->exact.events, name);
        plan_check_exact_events(plan);
        VECTOR_PUSH(&plan->criteria.events, xstrdup(name));
    }
}

static void add_metrics(struct plan *plan, const struct suite *suite)
{
    for (size_t i = 0; i < plan->metrics.count; i++) {
        if (plan_judges(plan, plan->metrics.items[i].name))
            die("the metric '%s' has the name of an event", plan->metrics.items[i].name);
        VECTOR_PUSH(&plan->criteria.events, xstrdup(plan->metrics.items[i].name));
    }
    for (size_t i = 0; i < plan->higher_is_better.count; i++)
        if (!is_metric(suite, plan->higher_is_better.items[i]))
            die("higher-is-better names '%s', which is no metric", plan->higher_is_better.items[i]);
}

static void apply(struct benchmark_plan *benchmark, const struct suite_setting *setting,
                  const char *value)
{
    const struct suite_key *key = &setting->key;

    /* The option's bare numbers are perf's milliseconds, which nobody would mean in a suite. */
    if (key->row->traits & OPTION_NEEDS_UNIT && setting->line &&
        !value[strspn(value, "0123456789.")])
        die("%s needs a unit, such as %ss", key->name, value);
    option_apply(
        key->group,
        (struct option_use){key->row, .name = setting->line ? key->name : NULL, .value = value},
        benchmark);
}

static bool is_hidden(const struct option_row *row, const suite_settings *const *later,
                      size_t count)
{
    for (size_t layer = 0; !(row->traits & OPTION_ADDS_UP) && layer < count; layer++)
        for (size_t i = 0; i < later[layer]->count; i++)
            if (later[layer]->items[i].key.row == row)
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
                                 const suite_settings *command_line, bool is_native)
{
    const struct suite_benchmark *own = &suite->benchmarks.items[index];
    const struct suite_entry *entry = &suite->entries.items[own->entry];
    const suite_settings *const layers[] = {&suite->defaults, &entry->settings, command_line};
    struct benchmark_plan benchmark = {
        .plan = {.exact = exact_options_default(), .criteria.limit = DEFAULT_LIMIT},
        .name = own->name,
        .native_limit = DEFAULT_NATIVE_LIMIT,
        .most_seeds = DEFAULT_MOST_SEEDS,
        .fingerprint = fingerprint_add_text(0, own->name),
    };
    size_t command_at = 0;

    benchmark.plan.exact.portable = true;
    for (size_t layer = 0; layer < COUNT_OF(layers); layer++) {
        for (size_t i = 0; i < layers[layer]->count; i++) {
            const struct suite_setting *setting = &layers[layer]->items[i];

            if (is_hidden(setting->key.row, layers + layer + 1, COUNT_OF(layers) - layer - 1))
                continue;
            blame(path, setting->line);
            if (entry->matrix.count)
                VECTOR_PUSH(&benchmark.texts,
                            with_parameters(setting, &entry->matrix, own->combination));

            const char *value = entry->matrix.count
                                    ? benchmark.texts.items[benchmark.texts.count - 1]
                                    : setting->value;

            if (!is_native || !apply_to_timings(&benchmark, suite, setting))
                apply(&benchmark, setting, value);
            command_at = option_is_named(setting->key.row, "command") ? setting->line : command_at;
            benchmark.fingerprint = fingerprint_add_text(
                fingerprint_add_text(benchmark.fingerprint, setting->key.row->name), value);
        }
    }
    blame(path, command_at);

    struct command_line command = plan_command(&benchmark.plan, SIDE_B, 0);

    command_line_free(&command);
    blame(path, own->line);
    benchmark.plan.name = own->name;
    benchmark.plan.harness_clock = benchmark.plan.exact.clock;
    if (benchmark.plan.has_harness && is_native)
        die("--native would time the whole harness, which runs for a fixed time; leave '%s' out "
            "with --filter",
            own->name);
    if (benchmark.plan.has_harness)
        benchmark.plan.metrics.count = 0;
    if (is_native)
        choose_native_events(&benchmark);
    else
        plan_choose_exact_events(&benchmark.plan);
    add_limited_events(&benchmark, suite, is_native);
    add_metrics(&benchmark.plan, suite);
    blame(path, 0);
    benchmark.plan.criteria.tolerance = benchmark.plan.criteria.limit;
    return benchmark;
}
