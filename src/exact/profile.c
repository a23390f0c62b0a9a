/* Turns the engine's costs by address into costs by function and line. */
#include "exact/profile.h"

#include <stdlib.h>
#include <string.h>

#include "exact/probe_link.h"

struct profile_builder {
    struct profile *profile;
    struct code_objects *code;
    const exact_events *events;
    uint64_t counters;
    uint64_t odd_ticks[COUNTER_COUNT]; /* by place in a message: carried on, so that times add up */
    bool with_lines;
    struct index_map file_indexes; /* from the symbols' copy of a name to its place in `files` */
    VECTOR(const char *) files;
};

static uint64_t *read_cost(struct profile_builder *builder, const struct profile_message *message)
{
    uint64_t *cost = profile_new_cost(builder->profile);

    for (size_t i = 0; i < builder->events->count; i++) {
        enum counter counter = builder->events->items[i].counter;
        size_t place = __builtin_popcountl(builder->counters & ((1ULL << counter) - 1));

        if (builder->events->items[i].supported)
            cost[i] =
                counter_is_time(counter)
                    ? (builder->odd_ticks[place] + message->costs[place]) / ENGINE_TICKS_PER_NS
                    : message->costs[place];
    }
    for (int place = 0; place < __builtin_popcountl(builder->counters); place++)
        builder->odd_ticks[place] =
            (builder->odd_ticks[place] + message->costs[place]) % ENGINE_TICKS_PER_NS;
    return cost;
}

static struct source_line find_line(struct profile_builder *builder, struct code_place place)
{
    if (!builder->with_lines)
        return (struct source_line){0};

    struct source_line source = code_objects_line(builder->code, place);
    uint32_t index = index_map_intern(&builder->file_indexes, (uintptr_t)source.file, 0);

    if (index == builder->files.count)
        VECTOR_PUSH(&builder->files, profile_keep_text(builder->profile, source.file));
    return (struct source_line){builder->files.items[index], source.line};
}

static void add_site(struct profile_builder *builder, const struct profile_message *message)
{
    struct source_line source = find_line(builder, message->place);

    VECTOR_PUSH(&builder->profile->lines,
                (struct profile_line){code_objects_function(builder->code, message->place),
                                      source.file, source.line, read_cost(builder, message)});
}

static void add_call(struct profile_builder *builder, const struct profile_message *message)
{
    struct source_line source = find_line(builder, message->place);
    uint32_t caller = code_objects_function(builder->code, message->place);
    uint32_t callee = code_objects_function(builder->code, message->callee);

    /* The engine cannot tell that two addresses of compiled code belong to one function. */
    VECTOR_PUSH(&builder->profile->calls,
                (struct profile_call){caller, callee, source.file, source.line, message->calls,
                                      caller == callee ? profile_new_cost(builder->profile)
                                                       : read_cost(builder, message)});
}

static void add_node(struct profile_builder *builder, const struct profile_message *message)
{
    VECTOR_PUSH(&builder->profile->nodes,
                (struct profile_node){message->parent ? message->parent - 1 : PROFILE_ROOT,
                                      code_objects_function(builder->code, message->place),
                                      read_cost(builder, message), NULL});
}

static void add_each(struct profile_builder *builder, const word_list *messages,
                     void (*add)(struct profile_builder *builder,
                                 const struct profile_message *message))
{
    size_t message_words =
        sizeof(struct profile_message) / sizeof(uint64_t) + __builtin_popcountl(builder->counters);

    memset(builder->odd_ticks, 0, sizeof builder->odd_ticks);
    for (size_t at = 0; at < messages->count; at += message_words)
        add(builder, (const struct profile_message *)&messages->items[at]);
}

static void add_functions(struct profile_builder *builder)
{
    struct profile *profile = builder->profile;

    for (size_t i = 0; i < builder->code->functions.count; i++) {
        const struct code_function *function = &builder->code->functions.items[i];
        struct source_line source = find_line(builder, function->start);

        VECTOR_PUSH(&profile->functions, (struct profile_function){
                                             .name = profile_keep_text(profile, function->name),
                                             .object = profile_keep_text(profile, function->object),
                                             .file = source.file,
                                             .line = source.line,
                                         });
    }
}

static void check_totals(const struct profile *profile)
{
    for (size_t event = 0; event < profile->result.events.count; event++) {
        uint64_t by_line = 0, by_node = 0;

        for (size_t i = 0; i < profile->lines.count; i++)
            by_line += profile->lines.items[i].self[event];
        for (size_t i = 0; i < profile->nodes.count; i++)
            by_node += profile->nodes.items[i].self[event];
        CHECK(by_line == profile_total(profile, event) && by_node == by_line,
              "the profile of %s has %lu by line and %lu by stack, but the total is %lu",
              profile->result.events.items[event].name, by_line, by_node,
              profile_total(profile, event));
    }
}

struct profile *exact_profile(const struct exact_run *run, bool with_lines)
{
    CHECK(exact_finished(run) && run->job.profile, "the run has no profile");

    struct probe_link *link = run->link;
    struct profile_builder builder = {
        .profile = profile_create(exact_result_create(&run->job)),
        .code = &link->code,
        .events = &run->job.options.events,
        .counters = run->record->settings.probes.counters,
        .with_lines = with_lines,
    };

    exact_result_add(&builder.profile->result, run);
    builder.profile->has_calls = run->job.profile == PROFILE_CALLS;
    add_each(&builder, &link->sites, add_site);
    add_each(&builder, &link->calls, add_call);
    add_each(&builder, &link->nodes, add_node);
    add_functions(&builder);
    profile_finish(builder.profile);
    check_totals(builder.profile);
    index_map_free(&builder.file_indexes);
    free(builder.files.items);
    return builder.profile;
}

bool exact_profile_adds_up(const struct exact_event *event)
{
    return event->counter != COUNTER_DURATION && event->counter != COUNTER_PEAK_GROWTH;
}

bool exact_profile_takes(const struct exact_event *event)
{
    return event->supported && event->counter != COUNTER_CONTEXT_SWITCHES &&
           (event->counter < COUNTER_FIRST_PART || event->counter >= COUNTER_KERNEL_CYCLES);
}
