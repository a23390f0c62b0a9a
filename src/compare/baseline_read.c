/* Reads a baseline or a shard's file, and names the line of whatever is wrong. */
#include "compare/baseline.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/fingerprint.h"
#include "compare/plan.h"
#include "compare/suite.h"
#include "compare/yaml_file.h"

enum {
    MOST_KEYS = 100,
    MOST_EVENTS = 100,
    MOST_FACTS = 4096,
};

static uint32_t name_index(struct baseline *baseline, const char *name)
{
    return index_map_intern(&baseline->names, fingerprint_add_text(0, name), 0);
}

struct baseline_entry *baseline_find(struct baseline *baseline, const char *name)
{
    uint32_t index = name_index(baseline, name);

    return index < baseline->entries.count ? &baseline->entries.items[index] : NULL;
}

static char *copy_key(struct yaml_reader *yaml, yaml_node_t *map, size_t index)
{
    return xstrdup(yaml_text(yaml, yaml_key(yaml, map, index), "a key"));
}

static char *copy_needed(struct yaml_reader *yaml, yaml_node_t *map, const char *key)
{
    return xstrdup(yaml_text(yaml, yaml_need(yaml, map, key), key));
}

static void read_facts(struct yaml_reader *yaml, result_facts *facts, yaml_node_t *entry,
                       const char *key)
{
    yaml_node_t *map = yaml_find(yaml, entry, key);

    for (size_t i = 0, count = yaml_map_size(yaml, map, key, MOST_FACTS); i < count; i++)
        VECTOR_PUSH(facts, (struct result_fact){
                               copy_key(yaml, map, i),
                               xstrdup(yaml_text(yaml, yaml_value(yaml, map, i), key)),
                           });
}

static void read_caveats(struct yaml_reader *yaml, struct result *result, yaml_node_t *list)
{
    for (size_t i = 0; i < yaml_list_size(yaml, list, "caveats", MOST_FACTS); i++)
        VECTOR_PUSH(&result->caveats,
                    (struct result_caveat){copy_needed(yaml, yaml_item(yaml, list, i), "kind"),
                                           copy_needed(yaml, yaml_item(yaml, list, i), "text")});
}

static char *copy_optional(struct yaml_reader *yaml, yaml_node_t *map, const char *key)
{
    return yaml_find(yaml, map, key) ? copy_needed(yaml, map, key) : NULL;
}

static struct result_value read_value(struct yaml_reader *yaml, yaml_node_t *node, bool is_metric)
{
    if (!is_metric)
        return result_counted(yaml_count(yaml, node, "a count"));

    char *end = NULL;
    double figure = strtod(yaml_text(yaml, node, "a metric"), &end);

    if (*end || !(figure >= 0) || isinf(figure))
        yaml_complain(yaml, node, "a metric should be a number that is not negative");
    return (struct result_value){.state = VALUE_COUNTED, .figure = figure};
}

static bool is_listed(struct yaml_reader *yaml, yaml_node_t *entry, const char *key,
                      const char *name)
{
    yaml_node_t *list = yaml_find(yaml, entry, key);

    for (size_t i = 0; i < yaml_list_size(yaml, list, key, MOST_EVENTS); i++)
        if (strcmp(yaml_text(yaml, yaml_item(yaml, list, i), "an event"), name) == 0)
            return true;
    return false;
}

static void read_counts(struct yaml_reader *yaml, struct result *result, yaml_node_t *entry)
{
    uint64_t first_seed = yaml_count(yaml, yaml_need(yaml, entry, "first-seed"), "first-seed");
    yaml_node_t *maps[] = {yaml_need(yaml, entry, "counts"), yaml_find(yaml, entry, "metrics")};
    yaml_node_t *lists[2 * MOST_EVENTS];
    size_t seeds = 0;

    for (size_t is_metric = 0; is_metric < 2; is_metric++) {
        yaml_node_t *map = maps[is_metric];

        for (size_t i = 0, count = yaml_map_size(yaml, map, "counts", MOST_EVENTS); i < count;
             i++) {
            const char *name = yaml_text(yaml, yaml_key(yaml, map, i), "an event");
            yaml_node_t *unit = yaml_find(yaml, yaml_find(yaml, entry, "units"), name);
            size_t event = result_add_event(result, name, yaml_text(yaml, unit, "a unit"));

            lists[event] = yaml_value(yaml, map, i);
            result->events.items[event].is_metric = is_metric;
            result->events.items[event].simulated = is_listed(yaml, entry, "simulated", name);
            result->events.items[event].higher_is_better =
                is_listed(yaml, entry, "higher-is-better", name);

            size_t length = yaml_list_size(yaml, lists[event], "counts", MOST_SAMPLES);

            if (event && length != seeds)
                yaml_complain(yaml, lists[event], "the events have different numbers of counts");
            seeds = length;
        }
    }
    if (!seeds)
        yaml_complain(yaml, maps[0], "there are no counts");
    for (size_t i = 0; i < seeds && !yaml->problem; i++) {
        struct result_run *run = result_add_run(result);

        run->seed = first_seed + i;
        for (size_t event = 0; event < result->events.count; event++)
            run->values[event] = read_value(yaml, yaml_item(yaml, lists[event], i),
                                            result->events.items[event].is_metric);
    }
}

static void read_call(struct yaml_reader *yaml, struct cost_table *table, yaml_node_t *row)
{
    enum {
        COST,
        COUNT,
        CALLER,
        CALLEE,
        PLACE,
        KIND,
        FIELDS
    };
    const char *texts[FIELDS];
    enum call_kind kind = 0;

    if (yaml_list_size(yaml, row, "a call", MOST_KEYS) < FIELDS) {
        yaml_complain(yaml, row,
                      "a call needs a cost, a count, a caller, a callee, a place and a kind");
        return;
    }
    for (size_t i = 0; i < FIELDS; i++)
        texts[i] = yaml_text(yaml, yaml_item(yaml, row, i), "a part of a call");
    while (call_kind_names[kind] && strcmp(call_kind_names[kind], texts[KIND]) != 0)
        kind++;
    if (!call_kind_names[kind]) {
        yaml_complain(yaml, row, "'%s' is no kind of call", texts[KIND]);
        return;
    }

    bool is_inlined = strcmp(texts[COUNT], BASELINE_INLINED) == 0;

    VECTOR_PUSH(
        &table->calls,
        (struct call_cost){
            costs_keep_name(texts[CALLER]),
            costs_keep_name(texts[CALLEE]),
            costs_keep_name(texts[PLACE]),
            kind,
            is_inlined,
            is_inlined ? 0 : yaml_count(yaml, yaml_item(yaml, row, COUNT), "a call's count"),
            yaml_count(yaml, yaml_item(yaml, row, COST), "a call's cost"),
        });
}

static void read_calls(struct yaml_reader *yaml, struct cost_table *table, yaml_node_t *holder)
{
    yaml_node_t *list = yaml_find(yaml, holder, "calls");
    size_t count = yaml_list_size(yaml, list, "calls", YAML_MOST_VALUES);

    table->has_calls = list;
    table->unlisted_call = yaml_count(yaml, yaml_find(yaml, holder, "unlisted-calls-at-most"),
                                      "unlisted-calls-at-most");
    for (size_t i = 0; i < count && !yaml->problem; i++)
        read_call(yaml, table, yaml_item(yaml, list, i));
}

/* The costs at the first seed, which `holder` has under "functions". */
static void read_costs(struct yaml_reader *yaml, struct measurement *measurement, size_t event,
                       yaml_node_t *holder)
{
    const struct result *result = &measurement->result;
    yaml_node_t *map = yaml_find(yaml, holder, "functions");
    size_t count = yaml_map_size(yaml, map, "functions", YAML_MOST_VALUES);

    if (!map || yaml->problem)
        return;

    struct cost_table table = {
        .event = costs_keep_name(result->events.items[event].name),
        .seed = result->runs.items[0].seed,
        .total = result->runs.items[0].values[event].count,
        .unlisted =
            yaml_count(yaml, yaml_find(yaml, holder, "unlisted-at-most"), "unlisted-at-most"),
        .functions = {xcalloc(count + 1, sizeof(struct function_cost)), count, count + 1},
    };

    for (size_t i = 0; i < count; i++)
        table.functions.items[i] = (struct function_cost){
            .name = costs_keep_name(yaml_text(yaml, yaml_key(yaml, map, i), "a function")),
            .cost = yaml_count(yaml, yaml_value(yaml, map, i), "a function's cost"),
        };
    read_calls(yaml, &table, holder);
    costs_sort(&table);
    VECTOR_PUSH(&measurement->costs, table);
}

static void read_measurement(struct yaml_reader *yaml, struct measurement *measurement,
                             yaml_node_t *entry)
{
    struct result *result = &measurement->result;
    struct run_print *code = &measurement->code;
    yaml_node_t *entries = yaml_find(yaml, entry, "entries");

    result->command = copy_needed(yaml, entry, "command");
    read_counts(yaml, result, entry);
    for (enum cycle_part part = 0; result->runs.count && part < CYCLE_PART_COUNT; part++)
        result->runs.items[0].cycle_parts[part] = yaml_count(
            yaml, yaml_find(yaml, yaml_find(yaml, entry, "cycle-parts"), cycle_part_key(part)),
            "cycle-parts");
    read_facts(yaml, &result->settings, entry, "settings");
    read_facts(yaml, &result->inputs, entry, "inputs");
    read_caveats(yaml, result, yaml_find(yaml, entry, "caveats"));
    for (size_t event = 0; event < result->events.count; event++)
        read_costs(yaml, measurement, event,
                   event ? yaml_find(yaml, yaml_find(yaml, entry, "further-events"),
                                     result->events.items[event].name)
                         : entry);
    measurement->output = copy_optional(yaml, entry, "output");
    if (result->runs.count && sscanf(yaml_text(yaml, yaml_find(yaml, entry, "code"), "code"),
                                     "%" SCNx64 " %" SCNx64 " %" SCNu64, &code->contents,
                                     &code->places, &code->loader_instructions) == 3)
        code->seed = result->runs.items[0].seed;
    if (yaml_list_size(yaml, entries, "entries", 2) == 2) {
        measurement->least_entries = yaml_count(yaml, yaml_item(yaml, entries, 0), "entries");
        measurement->most_entries = yaml_count(yaml, yaml_item(yaml, entries, 1), "entries");
    }
}

struct reading {
    struct baseline *baseline;
    bool allows_failures;
};

static void read_entry(struct yaml_reader *yaml, yaml_node_t *map, void *context)
{
    const struct reading *reading = context;
    struct baseline *baseline = reading->baseline;
    struct baseline_entry entry = {0};

    yaml_map_size(yaml, map, "a benchmark", MOST_KEYS);
    entry.name = copy_needed(yaml, map, "name");
    entry.commit = copy_optional(yaml, map, "commit");
    if (name_index(baseline, entry.name) != baseline->entries.count)
        yaml_complain(yaml, map, "the name '%s' is repeated", entry.name);
    entry.failure = reading->allows_failures ? copy_optional(yaml, map, "failure") : NULL;
    if (!entry.failure)
        read_measurement(yaml, &entry.measurement, map);
    VECTOR_PUSH(&baseline->entries, entry);
}

static void read_heading(struct yaml_reader *yaml, struct baseline *baseline, const char *format,
                         yaml_node_t *root)
{
    yaml_node_t *named = yaml_find(yaml, root, "format");

    if (strcmp(yaml_text(yaml, named, "format"), format) != 0)
        yaml_complain(yaml, named, "the file does not start with 'format: %s'", format);
    yaml_map_size(yaml, root, "the file", MOST_KEYS);

    yaml_node_t *version = yaml_need(yaml, root, "version"),
                *model = yaml_need(yaml, root, "model");

    if (yaml_count(yaml, version, "version") != BASELINE_FORMAT_VERSION)
        yaml_complain(yaml, version, "its format is version %s, which needs a newer steady",
                      yaml_text(yaml, version, "version"));
    if (yaml_count(yaml, model, "model") > INT_MAX)
        yaml_complain(yaml, model, "there is no such model");
    baseline->model = yaml_count(yaml, model, "model");
    baseline->is_native =
        strcmp(yaml_text(yaml, yaml_find(yaml, root, "kind"), "kind"), "native") == 0;
    baseline->commit = copy_optional(yaml, root, "commit");
    baseline->failure = copy_optional(yaml, root, "failure");
    /* YAML that is cut short is mostly still YAML. */
    if (root && !yaml_find(yaml, root, "complete"))
        yaml_complain(yaml, yaml->document.nodes.top - 1,
                      "the file is cut short: its last line should be 'complete: true'");
    if (strcmp(format, SHARD_FORMAT) != 0)
        return;
    baseline->shard = yaml_count(yaml, yaml_need(yaml, root, "shard"), "shard");
    baseline->shards = yaml_count(yaml, yaml_need(yaml, root, "shards"), "shards");
    baseline->plan = copy_needed(yaml, root, "plan");
    if (!baseline->shard || baseline->shard > baseline->shards ||
        baseline->shards > SUITE_MOST_BENCHMARKS)
        yaml_complain(yaml, yaml_find(yaml, root, "shard"), "there is no such shard");
}

char *baseline_parse(struct baseline *baseline, const char *format, const char *text, size_t length)
{
    struct reading reading = {baseline, strcmp(format, SHARD_FORMAT) == 0};
    struct yaml_reader yaml;
    char *entry_problem = NULL;

    *baseline = (struct baseline){0};

    yaml_node_t *root =
        yaml_open_list(&yaml, text, length, "benchmarks", read_entry, &reading, &entry_problem);

    read_heading(&yaml, baseline, format, root);
    yaml_list_size(&yaml, yaml_need(&yaml, root, "benchmarks"), "benchmarks", 0);
    for (size_t i = 0; i < baseline->entries.count; i++) {
        struct baseline_entry *entry = &baseline->entries.items[i];

        entry->measurement.result.kind = baseline->is_native ? RESULT_NATIVE : RESULT_EXACT;
        entry->measurement.result.model = baseline->is_native ? 0 : baseline->model;
        if (!entry->commit && baseline->commit)
            entry->commit = xstrdup(baseline->commit);
    }
    if (yaml.problem)
        free(entry_problem);
    else
        yaml.problem = entry_problem;
    if (yaml.problem)
        baseline_free(baseline);
    return yaml_close(&yaml);
}

void baseline_free(struct baseline *baseline)
{
    for (size_t i = 0; i < baseline->entries.count; i++) {
        free(baseline->entries.items[i].name);
        free(baseline->entries.items[i].failure);
        free(baseline->entries.items[i].commit);
        measurement_free(&baseline->entries.items[i].measurement);
    }
    free(baseline->entries.items);
    free(baseline->plan);
    free(baseline->commit);
    free(baseline->failure);
    index_map_free(&baseline->names);
    *baseline = (struct baseline){0};
}
