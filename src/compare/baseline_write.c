/* Nothing in a baseline varies from run to run, so an update shows in a diff only where
 * something changed. */
#include "compare/baseline.h"

#include <inttypes.h>
#include <string.h>

#include "compare/yaml_file.h"
#include "result/json_text.h"
#include "result/result_file.h"

/* The member of that name, which becomes `empty` if there is none. So only what is needed appears.
 */
static json_t *member(json_t *object, const char *key, json_t *(*empty)(void))
{
    if (!json_object_get(object, key))
        json_set_member(object, key, empty());
    return json_object_get(object, key);
}

/* An event that a native run could not count is left out. */
static void add_values(json_t *entry, const struct result *result, size_t index)
{
    const struct result_event *event = &result->events.items[index];
    json_t *list = json_array();

    for (size_t i = 0; i < result->runs.count; i++) {
        struct result_value value = result->runs.items[i].values[index];

        if (value.state != VALUE_COUNTED) {
            json_decref(list);
            return;
        }
        json_array_append_new(list, event->is_metric ? json_real(value.figure)
                                                     : json_integer((json_int_t)value.count));
    }
    json_set_member(member(entry, event->is_metric ? "metrics" : "counts", json_object),
                    event->name, list);
    if (event->simulated)
        json_array_append_new(member(entry, "simulated", json_array), json_text(event->name));
    if (event->higher_is_better)
        json_array_append_new(member(entry, "higher-is-better", json_array),
                              json_text(event->name));
    if (*event->unit)
        json_set_member(member(entry, "units", json_object), event->name, json_text(event->unit));
}

static json_t *call_to_json(const struct call_cost *call)
{
    return json_pack("[Iooooo]", (json_int_t)call->cost,
                     call->is_inlined ? json_string(BASELINE_INLINED)
                                      : json_integer((json_int_t)call->count),
                     json_text(call->caller), json_text(call->callee), json_text(call->place),
                     json_string(call_kind_names[call->kind]));
}

static void add_costs(json_t *holder, const struct cost_table *table)
{
    json_t *functions = member(holder, "functions", json_object);

    for (size_t i = 0; i < table->functions.count; i++)
        json_set_member(functions, table->functions.items[i].name,
                        json_integer((json_int_t)table->functions.items[i].cost));
    if (table->unlisted)
        json_object_set_new(holder, "unlisted-at-most", json_integer((json_int_t)table->unlisted));
    if (table->has_calls)
        member(holder, "calls", json_array);
    for (size_t i = 0; i < table->calls.count; i++)
        json_array_append_new(member(holder, "calls", json_array),
                              call_to_json(&table->calls.items[i]));
    if (table->unlisted_call)
        json_object_set_new(holder, "unlisted-calls-at-most",
                            json_integer((json_int_t)table->unlisted_call));
}

static void add_measurement(json_t *entry, const struct measurement *measurement, bool is_shard)
{
    const struct result *result = &measurement->result;
    const struct run_print *code = &measurement->code;

    if (result->runs.count * result->events.count > YAML_MOST_VALUES / 2)
        die("a benchmark can store a million counts at most; use fewer seeds");
    json_object_set_new(entry, "command", json_text(result->command));
    json_object_set_new(entry, "first-seed", json_integer((json_int_t)result->runs.items[0].seed));
    member(entry, "counts", json_object);
    for (size_t event = 0; event < result->events.count; event++)
        add_values(entry, result, event);
    if (result_run_cycles(result->runs.items))
        json_object_set_new(entry, "cycle-parts", result_cycle_parts_to_json(result->runs.items));
    json_object_set_new(entry, "settings", result_facts_to_json(&result->settings));
    json_object_set_new(entry, "inputs", result_facts_to_json(&result->inputs));
    if (!is_shard)
        json_object_del(json_object_get(entry, "inputs"), "program");
    if (result->caveats.count)
        json_object_set_new(entry, "caveats", result_caveats_to_json(result));
    if (measurement->output)
        json_object_set_new(entry, "output", json_text(measurement->output));
    if (measurement->most_entries)
        json_object_set_new(entry, "entries",
                            json_pack("[II]", (json_int_t)measurement->least_entries,
                                      (json_int_t)measurement->most_entries));
    if (code->contents)
        json_object_set_new(entry, "code",
                            json_sprintf("%016" PRIx64 " %016" PRIx64 " %" PRIu64, code->contents,
                                         code->places, code->loader_instructions));
    for (size_t event = 0; event < result->events.count; event++) {
        const char *name = result->events.items[event].name;
        const struct cost_table *table = costs_find(&measurement->costs, name);

        if (table)
            add_costs(event
                          ? member(member(entry, "further-events", json_object), name, json_object)
                          : entry,
                      table);
    }
}

static json_t *entry_to_json(const struct baseline *baseline, const struct baseline_entry *entry)
{
    json_t *object = json_pack("{so}", "name", json_text(entry->name));

    if (entry->commit && strcmp(entry->commit, baseline->commit ?: "") != 0)
        json_object_set_new(object, "commit", json_text(entry->commit));
    if (entry->failure)
        json_object_set_new(object, "failure", json_text(entry->failure));
    else
        add_measurement(object, &entry->measurement, baseline->shards);
    return object;
}

static void write_part(FILE *stream, json_t *part)
{
    static const char *const flow_keys[] = {"simulated", "higher-is-better", "units", "settings",
                                            "inputs",    "cycle-parts",      NULL};

    yaml_write(stream, part, flow_keys);
    json_decref(part);
}

static int order_by_name(const void *left, const void *right)
{
    const struct baseline_entry *one = left, *other = right;

    return strcmp(one->name, other->name);
}

/* An entry at a time, so that memory does not grow with the suite. */
void baseline_write(struct baseline *baseline, FILE *stream)
{
    bool is_shard = baseline->shards > 0;

    if (baseline->entries.count)
        qsort(baseline->entries.items, baseline->entries.count, sizeof *baseline->entries.items,
              order_by_name);
    for (size_t i = 1; i < baseline->entries.count; i++)
        if (order_by_name(&baseline->entries.items[i - 1], &baseline->entries.items[i]) == 0)
            die("two benchmarks are named '%s'; rename one of the suite's entries",
                baseline->entries.items[i].name);
    if (!is_shard)
        fputs("# Written by `steady check --update`. Each list has one count for each seed.\n",
              stream);
    write_part(stream,
               json_pack("{ss si si ss* so* so* so* ss* so*}", "format",
                         is_shard ? SHARD_FORMAT : BASELINE_FORMAT, "version",
                         BASELINE_FORMAT_VERSION, "model", baseline->model, "kind",
                         baseline->is_native ? "native" : NULL, "commit",
                         baseline->commit ? json_text(baseline->commit) : NULL, "shard",
                         is_shard ? json_integer((json_int_t)baseline->shard) : NULL, "shards",
                         is_shard ? json_integer((json_int_t)baseline->shards) : NULL, "plan",
                         baseline->plan, "failure",
                         baseline->failure ? json_text(baseline->failure) : NULL));
    fputs(baseline->entries.count ? "benchmarks:\n" : "benchmarks: []\n", stream);
    for (size_t i = 0; i < baseline->entries.count; i++)
        write_part(stream, json_pack("[o]", entry_to_json(baseline, &baseline->entries.items[i])));
    fputs("complete: true\n", stream);
}
