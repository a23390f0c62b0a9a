#include "result/result.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t result_add_event(struct result *result, const char *name, const char *unit)
{
    CHECK(result->runs.count == 0, "event '%s' was added after a run", name);
    VECTOR_PUSH(&result->events,
                (struct result_event){.name = xstrdup(name), .unit = xstrdup(unit)});
    return result->events.count - 1;
}

int result_find_event(const struct result *result, const char *name)
{
    for (size_t i = 0; i < result->events.count; i++)
        if (strcmp(result->events.items[i].name, name) == 0)
            return (int)i;
    return -1;
}

static struct result_value *new_values(const struct result *result)
{
    return xcalloc(result->events.count, sizeof(struct result_value));
}

struct result_run *result_add_run(struct result *result)
{
    VECTOR_PUSH(&result->runs, (struct result_run){.values = new_values(result)});
    return &result->runs.items[result->runs.count - 1];
}

struct result_row *result_add_row(const struct result *result, struct result_run *run)
{
    VECTOR_PUSH(&run->rows, (struct result_row){.values = new_values(result)});
    return &run->rows.items[run->rows.count - 1];
}

struct result_region *result_add_region(const struct result *result, struct result_run *run,
                                        const char *name, uint64_t entries)
{
    VECTOR_PUSH(&run->regions, (struct result_region){xstrdup(name), entries, new_values(result)});
    return &run->regions.items[run->regions.count - 1];
}

void result_copy_caveat(struct result *result, const char *kind, const char *text)
{
    for (size_t i = 0; i < result->caveats.count; i++) {
        const struct result_caveat *known = &result->caveats.items[i];

        if (strcmp(known->kind, kind) == 0 && strcmp(known->text, text) == 0)
            return;
    }
    VECTOR_PUSH(&result->caveats, (struct result_caveat){xstrdup(kind), xstrdup(text)});
}

static const char *const caveat_names[] = {
#define CAVEAT_GROUP(title)
#define CAVEAT(id, name, meaning, way_out) name,
#include "protocol/caveats.def"
};

const char *result_find_caveat(const struct result *result, enum caveat_kind kind)
{
    for (size_t i = 0; i < result->caveats.count; i++)
        if (strcmp(result->caveats.items[i].kind, caveat_names[kind]) == 0)
            return result->caveats.items[i].text;
    return NULL;
}

bool result_caveat_is_of_scope(const struct result_caveat *caveat)
{
    return strcmp(caveat->kind, caveat_names[CAVEAT_OWN_HEAP]) == 0 ||
           strcmp(caveat->kind, caveat_names[CAVEAT_SHARED_CODE]) == 0;
}

const char *result_caveat_label(const struct result_caveat *caveat)
{
    return result_caveat_is_of_scope(caveat) ? "Warning" : "Not repeatable";
}

void result_add_caveat(struct result *result, enum caveat_kind kind, const char *format, ...)
{
    char text[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    result_copy_caveat(result, caveat_names[kind], text);
}

static struct result_fact *find_fact(const result_facts *facts, const char *name)
{
    for (size_t i = 0; i < facts->count; i++)
        if (strcmp(facts->items[i].name, name) == 0)
            return &facts->items[i];
    return NULL;
}

void result_set_fact(result_facts *facts, const char *name, const char *value)
{
    struct result_fact *fact = find_fact(facts, name);
    char *copy = xstrdup(value);

    if (fact) {
        free(fact->value);
        fact->value = copy;
    } else {
        VECTOR_PUSH(facts, (struct result_fact){xstrdup(name), copy});
    }
}

void result_set_fingerprint(result_facts *inputs, const char *name, uint64_t fingerprint)
{
    char text[9];

    snprintf(text, sizeof text, "%08x", (unsigned)fingerprint);
    result_set_fact(inputs, name, text);
}

const char *result_find_fact(const result_facts *facts, const char *name)
{
    const struct result_fact *fact = find_fact(facts, name);

    return fact ? fact->value : NULL;
}

bool result_input_is_readable(const char *name)
{
    return strncmp(name, "std", 3) == 0 || strncmp(name, "fd:", 3) == 0 ||
           strcmp(name, "compiler") == 0;
}

bool result_input_is_file(const char *name)
{
    return strncmp(name, RESULT_FILE_INPUT, strlen(RESULT_FILE_INPUT)) == 0;
}

bool result_runs_agree(const struct result *result)
{
    for (size_t i = 1; i < result->runs.count; i++) {
        const struct result_run *first = &result->runs.items[0], *run = &result->runs.items[i];

        if (run->exit_status != first->exit_status)
            return false;
        for (size_t event = 0; event < result->events.count; event++)
            if (run->values[event].state != first->values[event].state ||
                run->values[event].count != first->values[event].count)
                return false;
    }
    return true;
}

static void free_facts(result_facts *facts)
{
    for (size_t i = 0; i < facts->count; i++) {
        free(facts->items[i].name);
        free(facts->items[i].value);
    }
    free(facts->items);
}

static void free_run(struct result_run *run)
{
    for (size_t i = 0; i < run->rows.count; i++) {
        free(run->rows.items[i].program);
        free(run->rows.items[i].thread_name);
        free(run->rows.items[i].values);
    }
    for (size_t i = 0; i < run->regions.count; i++) {
        free(run->regions.items[i].name);
        free(run->regions.items[i].values);
    }
    free(run->rows.items);
    free(run->regions.items);
    free(run->values);
}

void result_free(struct result *result)
{
    for (size_t i = 0; i < result->events.count; i++) {
        free(result->events.items[i].name);
        free(result->events.items[i].unit);
    }
    for (size_t i = 0; i < result->runs.count; i++)
        free_run(&result->runs.items[i]);
    for (size_t i = 0; i < result->caveats.count; i++) {
        free(result->caveats.items[i].kind);
        free(result->caveats.items[i].text);
    }
    free_facts(&result->settings);
    free_facts(&result->inputs);
    free(result->events.items);
    free(result->runs.items);
    free(result->caveats.items);
    free(result->command);
    *result = (struct result){0};
}

uint64_t result_run_cycles(const struct result_run *run)
{
    uint64_t cycles = 0;

    for (enum cycle_part part = 0; part < CYCLE_PART_COUNT; part++)
        cycles += run->cycle_parts[part];
    return cycles;
}
