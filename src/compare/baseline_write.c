/* Nothing in a baseline varies from run to run or from one build of the same code to the next, so
 * an update shows in a diff only where something changed. */
#include "compare/baseline.h"

#include <string.h>

#include "base/macros.h"
#include "compare/explain.h"
#include "compare/yaml_file.h"
#include "result/json_text.h"
#include "result/result_file.h"

enum {
    MOST_FUNCTIONS = 100,
    SMALLEST_FUNCTION_PART = 10000,
};

static json_t *counts_to_json(const struct result *result)
{
    json_t *counts = json_object();

    for (size_t event = 0; event < result->events.count; event++) {
        json_t *list = json_array();

        for (size_t i = 0; i < result->runs.count; i++)
            json_array_append_new(list, json_integer(result->runs.items[i].values[event].count));
        json_set_member(counts, result->events.items[event].name, list);
    }
    return counts;
}

/* Each of these gives null in place of an empty list. */
static json_t *simulated_to_json(const struct result *result)
{
    json_t *names = NULL;

    for (size_t event = 0; event < result->events.count; event++)
        if (result->events.items[event].simulated)
            json_array_append_new(names = names ?: json_array(),
                                  json_text(result->events.items[event].name));
    return names;
}

static json_t *caveats_to_json(const struct result *result)
{
    return result->caveats.count ? result_caveats_to_json(result) : NULL;
}

/* The largest cost that is left out: one beyond the hundredth, or below 0.01% of the whole. */
static uint64_t cut_off(const struct profile *profile, const function_costs *costs)
{
    double *sizes = xcalloc(costs->count, sizeof *sizes);

    for (size_t i = 0; i < costs->count; i++)
        sizes[i] = (double)costs->items[i].cost[SIDE_A];

    double *sorted = stats_sorted(sizes, costs->count);
    double beyond = costs->count > MOST_FUNCTIONS ? sorted[costs->count - MOST_FUNCTIONS - 1] : 0;

    free(sizes);
    free(sorted);
    return MAX((uint64_t)beyond, profile_total(profile, 0) / SMALLEST_FUNCTION_PART);
}

/* A shard keeps them all, so that a merge reports what one machine would have. */
static void add_functions(json_t *entry, const struct measurement *measurement, bool keeps_all)
{
    function_costs costs = explain_costs_by_name(measurement->profile);
    uint64_t largest_left_out = keeps_all ? 0 : cut_off(measurement->profile, &costs);
    uint64_t unlisted = measurement->unlisted_cost;
    json_t *functions = json_object();

    for (size_t i = 0; i < costs.count; i++) {
        uint64_t cost = costs.items[i].cost[SIDE_A];

        if (cost > largest_left_out)
            json_set_member(functions, costs.items[i].name, json_integer((json_int_t)cost));
        else
            unlisted = MAX(unlisted, cost);
    }
    json_object_set_new(entry, "functions", functions);
    if (unlisted)
        json_object_set_new(entry, "unlisted-at-most", json_integer((json_int_t)unlisted));
    function_costs_free(&costs);
}

static json_t *entry_to_json(const struct baseline_entry *entry, bool is_shard)
{
    const struct result *result = &entry->measurement.result;

    if (entry->failure)
        return json_pack("{so so}", "name", json_text(entry->name), "failure",
                         json_text(entry->failure));

    json_t *inputs = result_facts_to_json(&result->inputs);
    json_t *object =
        json_pack("{so so sI so so* so so so*}", "name", json_text(entry->name), "command",
                  json_text(result->command), "first-seed", (json_int_t)result->runs.items[0].seed,
                  "counts", counts_to_json(result), "simulated", simulated_to_json(result),
                  "settings", result_facts_to_json(&result->settings), "inputs", inputs, "caveats",
                  caveats_to_json(result));

    if (!is_shard)
        json_object_del(inputs, "program");
    if (entry->measurement.profile)
        add_functions(object, &entry->measurement, is_shard);
    return object;
}

static int order_by_name(const void *left, const void *right)
{
    const struct baseline_entry *one = left, *other = right;

    return strcmp(one->name, other->name);
}

void baseline_write(struct baseline *baseline, FILE *stream)
{
    static const char *const flow_keys[] = {"simulated", "settings", "inputs", NULL};
    bool is_shard = baseline->shards > 0;
    json_t *entries = json_array();

    if (baseline->entries.count)
        qsort(baseline->entries.items, baseline->entries.count, sizeof *baseline->entries.items,
              order_by_name);
    for (size_t i = 0; i < baseline->entries.count; i++)
        json_array_append_new(entries, entry_to_json(&baseline->entries.items[i], is_shard));

    json_t *document = json_pack(
        "{ss si si so* so* ss* so ss}", "format", is_shard ? SHARD_FORMAT : BASELINE_FORMAT,
        "version", BASELINE_FORMAT_VERSION, "model", baseline->model, "shard",
        is_shard ? json_integer((json_int_t)baseline->shard) : NULL, "shards",
        is_shard ? json_integer((json_int_t)baseline->shards) : NULL, "plan", baseline->plan,
        "benchmarks", entries, "complete", "true");

    if (!is_shard)
        fputs("# Written by `steady check --update`. Each list has one count for each seed.\n",
              stream);
    yaml_write(stream, document, flow_keys);
    json_decref(document);
}
