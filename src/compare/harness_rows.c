#include "compare/harness_rows.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/fingerprint.h"
#include "base/macros.h"
#include "base/path.h"

/* A benchmark that waits for the clock seems to take half as long when that runs twice as fast. */
#define CLOCK_BOUND_SHARE 0.75

static char *row_name(const struct plan *plan, const char *own_name)
{
    return xasprintf("%s%s%s", plan->name, *plan->name ? "/" : "", own_name);
}

static bool is_chosen(const struct plan *plan, const char *name)
{
    return !plan->filter || fnmatch(plan->filter, name, FNM_EXTMATCH) == 0 ||
           fnmatch(plan->filter, plan->name, FNM_EXTMATCH) == 0;
}

bool harness_rows_own(const struct plan *plan, const struct baseline_entry *entry)
{
    const char *own_name =
        result_find_fact(&entry->measurement.result.settings, HARNESS_ROW_SETTING);

    if (!plan->has_harness || !own_name)
        return false;

    char *name = row_name(plan, own_name);
    bool is_owned = strcmp(name, entry->name) == 0 && is_chosen(plan, name);

    free(name);
    return is_owned;
}

/* Null if the filter leaves it out. The pointer holds until the next call. */
static struct harness_row *row_named(struct harness_rows *rows, const struct plan *plan,
                                     const char *own_name)
{
    char *name = row_name(plan, own_name);
    size_t index = is_chosen(plan, name)
                       ? index_map_intern(&rows->names, fingerprint_add_text(0, name), 0)
                       : SIZE_MAX;

    if (index == rows->list.count) {
        VECTOR_PUSH(&rows->list, (struct harness_row){xcalloc(1, sizeof(struct comparison)),
                                                      .own_name = xstrdup(own_name)});
        rows->list.items[index].comparison->name = xstrdup(name);
    }
    free(name);
    return index == SIZE_MAX ? NULL : &rows->list.items[index];
}

size_t harness_rows_adopt(struct harness_rows *rows, const struct plan *plan,
                          struct baseline *stored, enum side side)
{
    size_t seeds = SIZE_MAX;

    for (size_t i = 0; i < stored->entries.count; i++) {
        struct baseline_entry *entry = &stored->entries.items[i];
        const struct result *result = &entry->measurement.result;

        if (!harness_rows_own(plan, entry))
            continue;
        seeds = MIN(seeds, result->runs.count);
        row_named(rows, plan, result_find_fact(&result->settings, HARNESS_ROW_SETTING))
            ->comparison->sides[side] = entry->measurement;
        entry->measurement = (struct measurement){0};
    }
    return seeds;
}

char *harness_rows_find_programs(struct harness_rows *rows, const struct plan *plan, enum side side,
                                 uint64_t seed)
{
    if (rows->programs[side].harness && !plan_builds(plan))
        return NULL;

    struct command_line command = plan_seeded_command(plan, side, seed);
    char *key = xasprintf("%c %s", "AB"[side], plan -> name);
    char *problem = harness_programs_find(
        &rows->programs[side],
        &(struct harness_search){plan->harness, &command, plan->directory, key});

    command_line_free(&command);
    free(key);
    return problem;
}

/* Runs may end in any order, and are kept by seed. */
static struct result_run *run_of_seed(struct result *result, uint64_t seed)
{
    size_t place = result->runs.count;

    while (place && result->runs.items[place - 1].seed >= seed)
        place--;
    if (place == result->runs.count || result->runs.items[place].seed != seed) {
        struct result_run added = *result_add_run(result), *runs = result->runs.items;

        memmove(runs + place + 1, runs + place, (result->runs.count - 1 - place) * sizeof *runs);
        runs[place] = added;
        runs[place].seed = seed;
    }
    return &result->runs.items[place];
}

static void declare_figure(struct result *result, const char *name, const char *unit)
{
    size_t event = result_add_event(result, name, unit);

    result->events.items[event].is_metric = true;
}

static void set_figure(struct result *result, uint64_t seed, const char *name, double figure)
{
    int event = result_find_event(result, name);

    if (event >= 0 && !isnan(figure))
        run_of_seed(result, seed)->values[event] =
            (struct result_value){.state = VALUE_COUNTED, .figure = figure};
}

static void keep_figure(struct harness_row *row, const struct harness_sample *sample,
                        const struct figure *figure)
{
    struct result *result = &row->comparison->sides[sample->side].result;
    uint64_t seed = sample->run->job.options.seed;
    enum virtual_clock clock = sample->run->job.options.clock;

    if (sample->is_trial) {
        row->trial_ns[sample->side] = figure->ns;
        return;
    }
    if (!result->events.count) {
        result->command = xstrdup(sample->script->command.text);
        if (sample->run->job.forecasts_marks ? figure->forecast_ns > 0
                                             : sample->plan->harness_clock != CLOCK_BY_INSTRUCTIONS)
            declare_figure(result, FORECAST_EVENT, "ns");
        if (sample->plan->harness_clock != CLOCK_BY_CYCLES)
            declare_figure(result, INSTRUCTION_TIME_EVENT, "ns");
        if (!isnan(figure->allocations))
            declare_figure(result, ALLOCATIONS_EVENT, "");
        if (sample->script->programs->harness->has_jit)
            result_set_fact(&result->settings, JIT_SETTING, "yes");
    }
    set_figure(result, seed, clock == CLOCK_BY_CYCLES ? FORECAST_EVENT : INSTRUCTION_TIME_EVENT,
               figure->ns);
    if (figure->forecast_ns > 0)
        set_figure(result, seed, FORECAST_EVENT, figure->forecast_ns);
    if (clock == CLOCK_BY_CYCLES && !sample->plan->harness_clock)
        return;
    set_figure(result, seed, ALLOCATIONS_EVENT, figure->allocations);
    if (seed == sample->plan->exact.seed && row->trial_ns[sample->side] > 0 &&
        row->trial_ns[sample->side] < CLOCK_BOUND_SHARE * figure->ns)
        result_add_caveat(result, CAVEAT_CLOCK_SIZED,
                          "the benchmark depends on the clock, which steady speeds up for this "
                          "harness; give the harness a measuring time to leave the clock alone");
}

static char *add_reported(struct harness_rows *rows, const struct harness_sample *sample)
{
    struct figures figures = {0};
    char *problem = harness_script_read(sample->script, sample->run, sample->output->tail,
                                        sample->output->length, &figures);

    for (size_t i = 0; !problem && i < figures.list.count; i++) {
        const struct figure *figure = &figures.list.items[i];
        struct harness_row *row = row_named(rows, sample->plan, figure->name);

        if (row && !figure->failure)
            keep_figure(row, sample, figure);
        else if (row && sample->side == SIDE_B && !sample->is_trial)
            problem = xasprintf("'%s' failed: %s", figure->name, figure->failure);
    }
    rows->has_reported = figures.list.count;
    figures_free(&figures);
    return problem;
}

static bool is_benchmark_dump(const char *name)
{
    return fnmatch("@(" MARKED_REGION "|Metadata: *|dump +([0-9]))", name, FNM_EXTMATCH) != 0;
}

/* Outside a git repository, a plug-in names a file by its whole path. */
static const char *without_directory(const char *name, const char *directory)
{
    size_t length = strlen(directory);

    return strncmp(name, directory, length) == 0 && name[length] == '/' ? name + length + 1 : name;
}

static void add_dumped(struct harness_rows *rows, const struct harness_sample *sample)
{
    struct result whole = exact_result_create(&sample->run->job);
    const struct result_run *run = exact_result_add(&whole, sample->run);
    char *directory = path_resolve(".", sample->plan->directory ?: ".");

    rows->has_reported = false;
    for (size_t i = 0; i < run->regions.count; i++) {
        char *name = figures_clean_name(without_directory(
            without_directory(run->regions.items[i].name, ENGINE_PORTABLE_DIRECTORY), directory));
        struct harness_row *row =
            is_benchmark_dump(name) ? row_named(rows, sample->plan, name) : NULL;
        struct result *result = row ? &row->comparison->sides[sample->side].result : NULL;

        rows->has_reported |= is_benchmark_dump(name);
        if (result && !result->command)
            *result = exact_result_create(&sample->run->job);
        if (result)
            memcpy(run_of_seed(result, run->seed)->values, run->regions.items[i].values,
                   whole.events.count * sizeof *run->values);
        free(name);
    }
    free(directory);
    result_free(&whole);
}

char *harness_rows_add_run(struct harness_rows *rows, const struct harness_sample *sample)
{
    const struct harness *harness = sample->script->programs->harness;
    char *problem = NULL;

    if (harness->read)
        problem = add_reported(rows, sample);
    else
        add_dumped(rows, sample);
    if (problem || rows->has_reported)
        return problem;
    return xasprintf("%s reported no benchmark: %s", harness->name, sample->script->command.text);
}

bool harness_rows_need_seeds(struct harness_rows *rows, const struct plan *plan, bool for_baseline)
{
    bool needs_more = false;

    for (size_t i = 0; !needs_more && i < rows->list.count; i++) {
        struct comparison *comparison = rows->list.items[i].comparison;
        const struct result *result = &comparison->sides[SIDE_B].result;

        if (!result->runs.count)
            continue;

        struct criteria criteria = harness_criteria(plan, result, rows->list.count);

        judge_changes(comparison, &criteria);
        needs_more = for_baseline ? !judge_is_enough_for_baseline(result, &criteria)
                                  : !judge_is_settled(comparison, &criteria);
        harness_criteria_free(&criteria);
    }
    return needs_more;
}

static void copy_facts(result_facts *to, const result_facts *from)
{
    for (size_t i = 0; i < from->count; i++)
        result_set_fact(to, from->items[i].name, from->items[i].value);
}

static void complete_side(struct harness_row *row, enum side side, struct comparison *gatherer)
{
    const struct result *whole = &gatherer->sides[side].result;
    struct result *result = &row->comparison->sides[side].result;

    if (!whole->runs.count || !result->runs.count)
        return;
    result->model = whole->model;
    copy_facts(&result->settings, &whole->settings);
    result_set_fact(&result->settings, HARNESS_ROW_SETTING, row->own_name);
    copy_facts(&result->inputs, &whole->inputs);
    for (size_t i = 0; i < whole->caveats.count; i++)
        result_copy_caveat(result, whole->caveats.items[i].kind, whole->caveats.items[i].text);
    if (result->runs.count != whole->runs.count)
        comparison_fail(gatherer, "'%s' was reported at only %zu of %zu seeds", row->own_name,
                        result->runs.count, whole->runs.count);
}

static void complete_row(struct harness_row *row, struct comparison *whole)
{
    struct comparison *comparison = row->comparison;

    if (whole->earlier_failure) {
        comparison->earlier_failure = xstrdup(whole->earlier_failure);
        measurement_free(&comparison->sides[SIDE_A]);
    }
    for (enum side side = SIDE_A; side < SIDES; side++)
        complete_side(row, side, whole);
    if (!comparison->sides[SIDE_B].result.runs.count)
        comparison->state = COMPARISON_REMOVED;
}

void harness_rows_finish(struct harness_rows *rows, const struct plan *plan,
                         struct comparison *whole, measured_list *list)
{
    for (size_t i = 0; !whole->failure && i < rows->list.count; i++)
        complete_row(&rows->list.items[i], whole);
    for (struct harness_row *row = rows->list.items; row < rows->list.items + rows->list.count;
         row++) {
        const struct result *result = &row->comparison->sides[SIDE_B].result;

        if (!whole->failure &&
            (result->runs.count || row->comparison->sides[SIDE_A].result.runs.count))
            VECTOR_PUSH(list, (struct measured){row->comparison,
                                                harness_criteria(plan, result, rows->list.count)});
        else
            comparison_free(row->comparison);
        free(row->own_name);
    }
    if (whole->failure)
        VECTOR_PUSH(list, (struct measured){whole, harness_criteria(plan, &(struct result){0}, 1)});
    else
        comparison_free(whole);
    for (enum side side = SIDE_A; side < SIDES; side++)
        harness_programs_free(&rows->programs[side]);
    index_map_free(&rows->names);
    free(rows->list.items);
    *rows = (struct harness_rows){0};
}
