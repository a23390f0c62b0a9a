/* Reads a baseline or a shard's file, and names the line of whatever is wrong. */
#include "compare/baseline.h"

#include <limits.h>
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

static void read_counts(struct yaml_reader *yaml, struct result *result, yaml_node_t *entry)
{
    uint64_t first_seed = yaml_count(yaml, yaml_need(yaml, entry, "first-seed"), "first-seed");
    yaml_node_t *map = yaml_need(yaml, entry, "counts");
    size_t events = yaml_map_size(yaml, map, "counts", MOST_EVENTS);
    size_t seeds =
        events ? yaml_list_size(yaml, yaml_value(yaml, map, 0), "counts", MOST_SAMPLES) : 0;

    for (size_t event = 0; event < events; event++) {
        yaml_node_t *list = yaml_value(yaml, map, event);

        result_add_event(result, yaml_text(yaml, yaml_key(yaml, map, event), "an event"), "");
        if (yaml_list_size(yaml, list, "counts", MOST_SAMPLES) != seeds)
            yaml_complain(yaml, list, "the events have different numbers of counts");
    }
    if (!seeds)
        yaml_complain(yaml, map, "there are no counts");
    for (size_t i = 0; i < seeds && !yaml->problem; i++) {
        struct result_run *run = result_add_run(result);

        run->seed = first_seed + i;
        for (size_t event = 0; event < events; event++)
            run->values[event] = result_counted(
                yaml_count(yaml, yaml_item(yaml, yaml_value(yaml, map, event), i), "a count"));
    }
}

static void mark_simulated(struct yaml_reader *yaml, struct result *result, yaml_node_t *list)
{
    for (size_t i = 0; i < yaml_list_size(yaml, list, "simulated", MOST_EVENTS); i++) {
        int event =
            result_find_event(result, yaml_text(yaml, yaml_item(yaml, list, i), "an event"));

        if (event >= 0 && result->events.items)
            result->events.items[event].simulated = true;
    }
}

/* A flat profile of the first event at the first seed. */
static struct profile *read_functions(struct yaml_reader *yaml, const struct result *result,
                                      yaml_node_t *map)
{
    size_t count = yaml_map_size(yaml, map, "functions", YAML_MOST_VALUES);
    struct result totals = {0};

    if (!count || !result->runs.count)
        return NULL;
    result_add_event(&totals, result->events.items[0].name, "");
    result_add_run(&totals)->seed = result->runs.items[0].seed;
    totals.runs.items[0].values[0] = result->runs.items[0].values[0];

    struct profile *profile = profile_create(totals);

    for (size_t i = 0; i < count; i++) {
        const char *name = yaml_text(yaml, yaml_key(yaml, map, i), "a function");
        uint64_t *cost = profile_new_cost(profile);

        *cost = yaml_count(yaml, yaml_value(yaml, map, i), "a function's cost");
        VECTOR_PUSH(&profile->functions, (struct profile_function){
                                             .name = profile_keep_text(profile, name),
                                             .object = "",
                                         });
        VECTOR_PUSH(&profile->lines, (struct profile_line){.function = i, .self = cost});
    }
    profile_finish(profile);
    return profile;
}

static void read_measurement(struct yaml_reader *yaml, struct measurement *measurement,
                             yaml_node_t *entry)
{
    struct result *result = &measurement->result;

    result->command = copy_needed(yaml, entry, "command");
    read_counts(yaml, result, entry);
    mark_simulated(yaml, result, yaml_find(yaml, entry, "simulated"));
    read_facts(yaml, &result->settings, entry, "settings");
    read_facts(yaml, &result->inputs, entry, "inputs");
    read_caveats(yaml, result, yaml_find(yaml, entry, "caveats"));
    measurement->profile = read_functions(yaml, result, yaml_find(yaml, entry, "functions"));
    measurement->unlisted_cost =
        yaml_count(yaml, yaml_find(yaml, entry, "unlisted-at-most"), "unlisted-at-most");
}

static void read_entry(struct yaml_reader *yaml, struct baseline *baseline, yaml_node_t *map)
{
    struct baseline_entry entry = {.measurement.result.model = baseline->model};

    yaml_map_size(yaml, map, "a benchmark", MOST_KEYS);
    entry.name = copy_needed(yaml, map, "name");
    if (name_index(baseline, entry.name) != baseline->entries.count)
        yaml_complain(yaml, map, "the name '%s' is repeated", entry.name);
    if (baseline->shards && yaml_find(yaml, map, "failure"))
        entry.failure = copy_needed(yaml, map, "failure");
    else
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
    struct yaml_reader yaml;
    yaml_node_t *root = yaml_open(&yaml, text, length, false);

    *baseline = (struct baseline){0};
    read_heading(&yaml, baseline, format, root);

    yaml_node_t *list = yaml_need(&yaml, root, "benchmarks");

    for (size_t i = 0; i < yaml_list_size(&yaml, list, "benchmarks", YAML_MOST_VALUES); i++)
        read_entry(&yaml, baseline, yaml_item(&yaml, list, i));
    if (yaml.problem)
        baseline_free(baseline);
    return yaml_close(&yaml);
}

void baseline_free(struct baseline *baseline)
{
    for (size_t i = 0; i < baseline->entries.count; i++) {
        free(baseline->entries.items[i].name);
        free(baseline->entries.items[i].failure);
        measurement_free(&baseline->entries.items[i].measurement);
    }
    free(baseline->entries.items);
    free(baseline->plan);
    index_map_free(&baseline->names);
    *baseline = (struct baseline){0};
}
