#include "result/result_file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/macros.h"
#include "result/json_read.h"
#include "result/json_text.h"

#define FORMAT_NAME "steady-result"
#define NOT_SUPPORTED "not supported"
#define NOT_COUNTED "not counted"

/* Each run holds a value for every event, so this bounds the memory that a small file can ask for.
 */
enum {
    MAX_EVENTS = 256
};

static const char *const kind_names[] = {[RESULT_EXACT] = "exact", [RESULT_NATIVE] = "native"};

json_t *result_facts_to_json(const result_facts *facts)
{
    json_t *object = json_object();

    for (size_t i = 0; i < facts->count; i++)
        json_set_member(object, facts->items[i].name, json_text(facts->items[i].value));
    return object;
}

static json_t *values_to_json(const struct result *result, const struct result_value *values)
{
    json_t *object = json_object();

    for (size_t i = 0; i < result->events.count; i++)
        json_set_member(object, result->events.items[i].name,
                        values[i].state == VALUE_COUNTED
                            ? json_integer((json_int_t)values[i].count)
                            : json_string(values[i].state == VALUE_NOT_SUPPORTED ? NOT_SUPPORTED
                                                                                 : NOT_COUNTED));
    return object;
}

static json_t *times_to_json(const int64_t times_ns[ACTIVITY_COUNT])
{
    json_t *object = times_ns[ACTIVITY_RUNNING] ? json_object() : NULL;

    for (enum activity activity = 0; object && activity < ACTIVITY_COUNT; activity++)
        json_set_member(object, activity_key(activity), json_integer(times_ns[activity]));
    return object;
}

json_t *result_cycle_parts_to_json(const struct result_run *run)
{
    json_t *object = result_run_cycles(run) ? json_object() : NULL;

    for (enum cycle_part part = 0; object && part < CYCLE_PART_COUNT; part++)
        json_set_member(object, cycle_part_key(part),
                        json_integer((json_int_t)run->cycle_parts[part]));
    return object;
}

static json_t *regions_to_json(const struct result *result, const struct result_run *run)
{
    json_t *regions = run->regions.count ? json_array() : NULL;

    for (size_t i = 0; i < run->regions.count; i++) {
        const struct result_region *region = &run->regions.items[i];

        json_array_append_new(regions, json_pack("{so sI so}", "name", json_text(region->name),
                                                 "entries", (json_int_t)region->entries, "counts",
                                                 values_to_json(result, region->values)));
    }
    return regions;
}

static json_t *run_to_json(const struct result *result, const struct result_run *run)
{
    json_t *rows = run->rows.count ? json_array() : NULL;

    for (const struct result_row *row = run->rows.items; row < run->rows.items + run->rows.count;
         row++)
        json_array_append_new(rows, json_pack("{si si sI so so so so*}", "pid", row->pid, "tid",
                                              row->tid, "image", (json_int_t)row->image, "program",
                                              json_text(row->program), "name",
                                              json_text(row->thread_name), "counts",
                                              values_to_json(result, row->values), "times_ns",
                                              times_to_json(row->times_ns)));
    return json_pack("{sI si sI so* so so* so* so* so*}", "seed", (json_int_t)run->seed,
                     "exit_status", run->exit_status, "elapsed_ns", (json_int_t)run->elapsed_ns,
                     "virtual_ns",
                     result->kind == RESULT_EXACT ? json_integer(run->virtual_ns) : NULL, "counts",
                     values_to_json(result, run->values), "times_ns", times_to_json(run->times_ns),
                     "cycle_parts", result_cycle_parts_to_json(run), "threads", rows, "regions",
                     regions_to_json(result, run));
}

json_t *result_caveats_to_json(const struct result *result)
{
    json_t *caveats = json_array();

    for (size_t i = 0; i < result->caveats.count; i++)
        json_array_append_new(caveats,
                              json_pack("{so so}", "kind", json_text(result->caveats.items[i].kind),
                                        "text", json_text(result->caveats.items[i].text)));
    return caveats;
}

json_t *result_to_json(const struct result *result)
{
    json_t *events = json_array(), *runs = json_array();

    for (size_t i = 0; i < result->events.count; i++) {
        const struct result_event *event = &result->events.items[i];

        json_array_append_new(events,
                              json_pack("{so ss sb}", "name", json_text(event->name), "unit",
                                        event->unit, "simulated", event->simulated));
    }
    for (size_t i = 0; i < result->runs.count; i++)
        json_array_append_new(runs, run_to_json(result, &result->runs.items[i]));
    return json_pack(
        "{ss si ss ss so* so sb so so so so so}", "format", FORMAT_NAME, "version",
        RESULT_FORMAT_VERSION, "steady", STEADY_VERSION, "kind", kind_names[result->kind], "model",
        result->kind == RESULT_EXACT ? json_integer(result->model) : NULL, "command",
        json_text(result->command), "shell", result->uses_shell, "settings",
        result_facts_to_json(&result->settings), "events", events, "runs", runs, "caveats",
        result_caveats_to_json(result), "inputs", result_facts_to_json(&result->inputs));
}

void result_write(const struct result *result, FILE *stream)
{
    json_t *document = result_to_json(result);

    CHECK(document, "the result has no form in JSON");
    json_dumpf(document, stream, JSON_INDENT(2));
    fputc('\n', stream);
    json_decref(document);
}

/* Each of these gives null, or what is wrong, allocated. */
typedef char *item_reader(struct result *result, json_t *item);

static char *read_list(struct result *result, const char *name, json_t *list, item_reader *read)
{
    if (list && !json_is_array(list))
        return xasprintf("'%s' is not a list", name);
    for (size_t i = 0; i < json_array_size(list); i++) {
        char *problem = read(result, json_array_get(list, i));

        if (problem) {
            char *placed = xasprintf("%s[%zu]: %s", name, i, problem);

            free(problem);
            return placed;
        }
    }
    return NULL;
}

static char *read_facts(result_facts *facts, const char *name, json_t *object)
{
    const char *key = NULL;
    json_t *value = NULL;

    if (object && !json_is_object(object))
        return xasprintf("'%s' is not an object", name);
    json_object_foreach(object, key, value) {
        if (!json_is_string(value))
            return xasprintf("%s: '%s' is not a string", name, key);
        VECTOR_PUSH(facts, (struct result_fact){xstrdup(key), xstrdup(json_string_value(value))});
    }
    return NULL;
}

static char *read_values(const struct result *result, struct result_value *values, json_t *counts)
{
    for (size_t i = 0; i < result->events.count; i++) {
        json_t *value = json_object_get(counts, result->events.items[i].name);
        const char *text = json_string_value(value);

        if (json_is_integer(value) && json_integer_value(value) >= 0)
            values[i] = result_counted(json_integer_value(value));
        else if (text && strcmp(text, NOT_SUPPORTED) == 0)
            values[i].state = VALUE_NOT_SUPPORTED;
        else if (!text || strcmp(text, NOT_COUNTED) != 0)
            return xasprintf("no count of '%s'", result->events.items[i].name);
    }
    return NULL;
}

static char *read_event(struct result *result, json_t *item)
{
    const char *name = NULL, *unit = "";
    int simulated = 0;
    json_error_t error;

    if (json_unpack_ex(item, &error, 0, "{ss s?s s?b}", "name", &name, "unit", &unit, "simulated",
                       &simulated))
        return xstrdup(error.text);
    if (result->events.count == MAX_EVENTS)
        return xasprintf("more than %d events", MAX_EVENTS);

    size_t index = result_add_event(result, name, unit);

    result->events.items[index].simulated = simulated;
    return NULL;
}

static void read_times(int64_t times_ns[ACTIVITY_COUNT], json_t *item)
{
    for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        times_ns[activity] = json_integer_value(
            json_object_get(json_object_get(item, "times_ns"), activity_key(activity)));
}

static char *read_row(struct result *result, json_t *item)
{
    struct result_row *row = result_add_row(result, &result->runs.items[result->runs.count - 1]);
    const char *program = NULL, *name = NULL;
    json_t *counts = NULL;
    json_error_t error;
    int image = 0;

    if (json_unpack_ex(item, &error, 0, "{si si si ss ss so}", "pid", &row->pid, "tid", &row->tid,
                       "image", &image, "program", &program, "name", &name, "counts", &counts))
        return xstrdup(error.text);
    read_times(row->times_ns, item);
    row->image = image;
    row->program = xstrdup(program);
    row->thread_name = xstrdup(name);
    return read_values(result, row->values, counts);
}

static char *read_region(struct result *result, json_t *item)
{
    struct result_run *run = &result->runs.items[result->runs.count - 1];
    const char *name = NULL;
    json_int_t entries = 0;
    json_t *counts = NULL;
    json_error_t error;

    if (json_unpack_ex(item, &error, 0, "{ss sI so}", "name", &name, "entries", &entries, "counts",
                       &counts))
        return xstrdup(error.text);
    return read_values(result, result_add_region(result, run, name, entries)->values, counts);
}

static char *read_run(struct result *result, json_t *item)
{
    struct result_run *run = result_add_run(result);
    json_int_t seed = 0, elapsed_ns = 0, virtual_ns = 0;
    json_t *counts = NULL, *rows = NULL;
    json_error_t error;

    if (json_unpack_ex(item, &error, 0, "{sI si s?I s?I so s?o}", "seed", &seed, "exit_status",
                       &run->exit_status, "elapsed_ns", &elapsed_ns, "virtual_ns", &virtual_ns,
                       "counts", &counts, "threads", &rows))
        return xstrdup(error.text);
    read_times(run->times_ns, item);
    for (enum cycle_part part = 0; part < CYCLE_PART_COUNT; part++)
        run->cycle_parts[part] = json_integer_value(
            json_object_get(json_object_get(item, "cycle_parts"), cycle_part_key(part)));
    run->seed = seed;
    run->elapsed_ns = elapsed_ns;
    run->virtual_ns = virtual_ns;

    char *problem = read_values(result, run->values, counts);

    problem = problem ? problem
                      : read_list(result, "regions", json_object_get(item, "regions"), read_region);
    return problem ? problem : read_list(result, "threads", rows, read_row);
}

static char *read_caveat(struct result *result, json_t *item)
{
    const char *kind = NULL, *text = NULL;
    json_error_t error;

    if (json_unpack_ex(item, &error, 0, "{ss ss}", "kind", &kind, "text", &text))
        return xstrdup(error.text);
    VECTOR_PUSH(&result->caveats, (struct result_caveat){xstrdup(kind), xstrdup(text)});
    return NULL;
}

static char *check_format(json_t *document)
{
    const char *format = NULL;
    json_int_t version = 0;

    if (json_unpack(document, "{ss sI}", "format", &format, "version", &version) ||
        strcmp(format, FORMAT_NAME) != 0 || version < 1)
        return xstrdup("it is not a result saved by steady");
    if (version > RESULT_FORMAT_VERSION)
        return xasprintf("its format is version %lld, which needs a newer steady", version);
    return NULL;
}

static char *read_document(struct result *result, json_t *document)
{
    json_t *settings = NULL, *inputs = NULL, *events = NULL, *runs = NULL, *caveats = NULL;
    const char *kind = NULL, *command = NULL;
    int model = 0, uses_shell = 0;
    json_error_t error;

    if (json_unpack_ex(document, &error, 0, "{ss s?i ss s?b s?o s?o so so so}", "kind", &kind,
                       "model", &model, "command", &command, "shell", &uses_shell, "settings",
                       &settings, "inputs", &inputs, "events", &events, "runs", &runs, "caveats",
                       &caveats))
        return xstrdup(error.text);
    result->kind = strcmp(kind, kind_names[RESULT_EXACT]) == 0 ? RESULT_EXACT : RESULT_NATIVE;
    if (strcmp(kind, kind_names[result->kind]) != 0)
        return xasprintf("its kind, '%s', is unknown", kind);
    result->model = model;
    result->command = xstrdup(command);
    result->uses_shell = uses_shell;

    char *problem = read_facts(&result->settings, "settings", settings);

    problem = problem ? problem : read_facts(&result->inputs, "inputs", inputs);
    problem = problem ? problem : read_list(result, "events", events, read_event);
    problem = problem ? problem : read_list(result, "runs", runs, read_run);
    problem = problem ? problem : read_list(result, "caveats", caveats, read_caveat);
    if (!problem && (result->runs.count == 0 || result->events.count == 0))
        return xstrdup("it holds no counts");
    return problem;
}

char *result_from_json(struct result *result, json_t *document)
{
    char *problem = check_format(document);

    *result = (struct result){0};
    problem = problem ? problem : read_document(result, document);
    if (problem)
        result_free(result);
    return problem;
}

FILE *result_open(const char *path)
{
    FILE *file = fopen(path, "re");

    if (!file)
        die_errno("cannot read '%s'", path);

    int first = getc(file);

    if (first != 0xef || getc(file) != 0xbb || getc(file) != 0xbf)
        ungetc(first, file);
    return file;
}

struct result result_read(FILE *file, const char *path)
{
    struct stat status;
    struct result result = {0};
    char *problem = NULL;

    if (fstat(fileno(file), &status) == 0 && status.st_size > JSON_MOST_BYTES)
        die("cannot read '%s': a result is at most %llu MiB", path, JSON_MOST_BYTES / MIB);

    json_t *document = json_read(file, JSON_REJECT_DUPLICATES, &problem);

    problem = problem ?: result_from_json(&result, document);
    if (problem)
        die("cannot read '%s': %s", path, problem);
    json_decref(document);
    fclose(file);
    return result;
}

struct result result_load(const char *path)
{
    return result_read(result_open(path), path);
}
