#include "compare/suite_plan.h"

#include <stdlib.h>
#include <string.h>

#include "base/fingerprint.h"
#include "base/macros.h"

#define DEFAULT_LIMIT 0.01

static void apply(struct benchmark_plan *benchmark, const struct suite_setting *setting)
{
    const struct suite_key *key = &setting->key;
    const char *value = setting->value;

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

            if (is_hidden(setting->key.row, layers + layer + 1, COUNT_OF(layers) - layer - 1))
                continue;
            blame(path, setting->line);
            apply(&benchmark, setting);
            command_at = option_is_named(setting->key.row, "command") ? setting->line : command_at;
            benchmark.fingerprint = fingerprint_add_text(
                fingerprint_add_text(benchmark.fingerprint, setting->key.row->name),
                setting->value);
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
