/* Turns the engine's costs by address into costs by function and line. */
#include "exact/profile.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "exact/probe_link.h"
#include "exact/profile_frames.h"
#include "symbols/names.h"

struct profile_builder {
    struct profile *profile;
    struct code_objects *code;
    struct profile_frames frames;
    const exact_events *events;
    uint64_t counters;
    uint64_t odd_ticks[COUNTER_COUNT]; /* by place in a message: carried on, so that times add up */
    bool lists_instructions;
    struct index_map instruction_indexes; /* by place */
    VECTOR(uint32_t) nodes;               /* by the engine's number, less 1 */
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

static uint32_t function_of(struct profile_builder *builder, uint32_t frame)
{
    return profile_frames_get(&builder->frames, frame)->function;
}

static uint32_t outer_of(const struct profile_builder *builder, uint32_t frame)
{
    return builder->code->frames.items[frame].outer;
}

static void add_to_inlined_calls(struct profile_builder *builder, uint32_t frame,
                                 const uint64_t *cost)
{
    for (; builder->profile->has_calls && outer_of(builder, frame) != CODE_NO_FRAME;
         frame = outer_of(builder, frame)) {
        struct profile_frame *inlined = profile_frames_get(&builder->frames, frame);

        inlined->cost = inlined->cost ?: profile_new_cost(builder->profile);
        profile_add_cost(builder->profile, inlined->cost, cost);
    }
}

/* Null if there is no code to show. */
static struct profile_instruction *instruction_at(struct profile_builder *builder,
                                                  struct code_place place)
{
    const struct code_object *file =
        builder->lists_instructions ? code_objects_file(builder->code, place) : NULL;
    struct profile *profile = builder->profile;
    size_t bytes = 0;
    const uint8_t *code = file ? symbol_file_code(file->symbols, place.offset, &bytes) : NULL;

    if (!code)
        return NULL;

    uint32_t index = index_map_intern(&builder->instruction_indexes, place.object, place.offset);

    if (index == profile->instructions.count) {
        struct source_line source = profile_frames_line(&builder->frames, place);
        struct profile_instruction instruction = {
            .address = symbol_file_address(file->symbols, place.offset),
            .host = function_of(builder, code_objects_frame(builder->code, place)),
            .function = function_of(builder, profile_frames_find(&builder->frames, place)),
            .file = source.file,
            .line = source.line,
            .self = profile_new_cost(profile),
            .inclusive = profile_new_cost(profile),
        };

        memcpy(instruction.code, code, bytes);
        VECTOR_PUSH(&profile->instructions, instruction);
    }
    return &profile->instructions.items[index];
}

/* Asking for the compiled function too is what tells that it ran. */
static void add_site(struct profile_builder *builder, const struct profile_message *message)
{
    struct source_line source = profile_frames_line(&builder->frames, message->place);
    uint32_t frame = profile_frames_find(&builder->frames, message->place);
    struct profile_instruction *instruction = instruction_at(builder, message->place);
    uint64_t *cost = read_cost(builder, message);

    function_of(builder, code_objects_frame(builder->code, message->place));
    VECTOR_PUSH(&builder->profile->lines,
                (struct profile_line){function_of(builder, frame), source.file, source.line, cost});
    add_to_inlined_calls(builder, frame, cost);
    if (instruction) {
        profile_add_cost(builder->profile, instruction->self, cost);
        profile_add_cost(builder->profile, instruction->inclusive, cost);
    }
}

/* A call through the linker's tables passes a stub, and the first time the binder too. */
static void name_import(struct profile_builder *builder, const struct profile_message *message,
                        struct profile_call *call)
{
    const struct code_object *from = code_objects_file(builder->code, message->place);
    const struct code_object *to = code_objects_file(builder->code, message->callee);
    const char *import =
        from && to ? symbol_file_import(from->symbols, message->place.offset) : NULL;
    struct profile_function *callee = &builder->profile->functions.items[call->callee];

    call->is_linkage = to && symbol_file_find(to->symbols, message->callee.offset)->traits.is_stub;
    if (!import || call->is_linkage || strcmp(import, callee->symbol) == 0)
        return;
    call->is_linkage = fnmatch("ld-linux*", basename(to->path), 0) == 0;
    if (!call->is_linkage) {
        char *name = name_demangle(import);

        call->import = profile_keep_text(builder->profile, name);
        callee->import = callee->import ?: call->import;
        free(name);
    }
}

static uint64_t *least_inclusive(struct profile_builder *builder, uint32_t index)
{
    struct profile_function *function = &builder->profile->functions.items[index];

    return function->least_inclusive =
               function->least_inclusive ?: profile_new_cost(builder->profile);
}

/* One call's cost lies within that of each frame at its site. */
static void prove_costs(struct profile_builder *builder, uint32_t frame, const uint64_t *cost)
{
    for (; frame != CODE_NO_FRAME; frame = outer_of(builder, frame)) {
        uint64_t *least = least_inclusive(builder, function_of(builder, frame));

        for (size_t event = 0; event < builder->events->count; event++)
            least[event] = MAX(least[event], cost[event]);
    }
}

/* The calls of a function in a file never overlap. Those of compiled code may: the engine cannot
 * tell that two of its addresses belong to one function. */
static void prove_callee_costs(struct profile_builder *builder,
                               const struct profile_message *message)
{
    uint32_t callee = function_of(builder, code_objects_frame(builder->code, message->callee));
    uint64_t *cost = read_cost(builder, message);

    if (code_objects_file(builder->code, message->callee))
        profile_add_cost(builder->profile, least_inclusive(builder, callee), cost);
}

static void prove_caller_costs(struct profile_builder *builder,
                               const struct profile_message *message)
{
    uint64_t *cost = read_cost(builder, message);

    if (message->place.object != OBJECT_NONE)
        prove_costs(builder, profile_frames_find(&builder->frames, message->place), cost);
}

static void add_call(struct profile_builder *builder, const struct profile_message *message)
{
    struct profile *profile = builder->profile;
    uint64_t *cost = read_cost(builder, message);

    if (message->place.object == OBJECT_NONE)
        return;

    struct source_line source = profile_frames_line(&builder->frames, message->place);
    uint32_t frame = profile_frames_find(&builder->frames, message->place);
    struct profile_instruction *instruction = instruction_at(builder, message->place);
    struct profile_call call = {
        .caller = function_of(builder, frame),
        .callee = function_of(builder, code_objects_frame(builder->code, message->callee)),
        .file = source.file,
        .line = source.line,
        .count = message->calls,
    };

    name_import(builder, message, &call);
    add_to_inlined_calls(builder, frame, cost);
    call.inclusive = call.caller == call.callee ? profile_new_cost(profile) : cost;
    VECTOR_PUSH(&profile->calls, call);
    if (!instruction)
        return;
    profile_add_cost(profile, instruction->inclusive, cost);
    if (!call.is_linkage && message->callee.object != OBJECT_SIGNAL) {
        const char *name = profile_callee_name(profile, &call);

        instruction->callee =
            instruction->calls && strcmp(instruction->callee, name) != 0 ? "several" : name;
        instruction->calls += call.count;
    }
}

static void add_inlined_calls(struct profile_builder *builder)
{
    for (uint32_t i = 0; i < builder->frames.frames.count; i++) {
        struct profile_frame frame = builder->frames.frames.items[i];
        uint32_t caller = frame.cost ? function_of(builder, outer_of(builder, i)) : frame.function;

        if (caller != frame.function)
            VECTOR_PUSH(&builder->profile->calls,
                        (struct profile_call){caller, frame.function, frame.call.file,
                                              frame.call.line, .inclusive = frame.cost,
                                              .is_inlined = true});
    }
}

/* Adds a node for the frame and for each that it is inlined in. The first of those mostly repeats
 * `parent`, and will be merged into it. */
static uint32_t add_nodes_of(struct profile_builder *builder, uint32_t frame, uint32_t parent)
{
    struct profile *profile = builder->profile;

    if (outer_of(builder, frame) != CODE_NO_FRAME) {
        parent = add_nodes_of(builder, outer_of(builder, frame), parent);
        if (builder->frames.hides_inlined)
            return parent;
    }
    VECTOR_PUSH(&profile->nodes, (struct profile_node){parent, function_of(builder, frame),
                                                       profile_new_cost(profile), NULL});
    return profile->nodes.count - 1;
}

static void add_node(struct profile_builder *builder, const struct profile_message *message)
{
    struct profile *profile = builder->profile;
    uint32_t frame = message->place.object == OBJECT_INLINED
                         ? message->place.offset - 1
                         : code_objects_frame(builder->code, message->place);
    uint32_t node = add_nodes_of(
        builder, frame, message->parent ? builder->nodes.items[message->parent - 1] : PROFILE_ROOT);

    VECTOR_PUSH(&builder->nodes, node);
    profile->nodes.items[node].self = read_cost(builder, message);
    if (message->place.object == OBJECT_CUT)
        profile->cut_cost = profile_new_cost(profile);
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

static void add_call_graph(struct profile_builder *builder, const struct probe_link *link)
{
    add_each(builder, &link->calls, add_call);
    add_inlined_calls(builder);
    add_each(builder, &link->nodes, add_node);
    if (builder->profile->cut_cost) {
        add_each(builder, &link->calls, prove_callee_costs);
        add_each(builder, &link->calls, prove_caller_costs);
    }
}

static void sum_cut_cost(struct profile *profile)
{
    for (size_t i = 0; profile->cut_cost && i < profile->functions.count; i++)
        if (strcmp(profile->functions.items[i].name, CODE_CUT_NAME) == 0)
            profile->cut_cost = profile->functions.items[i].inclusive;
}

static void check_totals(const struct profile *profile)
{
    for (size_t event = 0; event < profile->result.events.count; event++) {
        uint64_t by_line = 0, by_node = 0;

        if (profile->result.runs.items[0].values[event].state != VALUE_COUNTED)
            continue;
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

struct profile *exact_profile(const struct exact_run *run, bool with_all_lines)
{
    CHECK(exact_finished(run) && run->job.profile, "the run has no profile");

    struct probe_link *link = run->link;
    struct profile *profile = profile_create(exact_result_create(&run->job));
    struct profile_builder builder = {
        .profile = profile,
        .code = &link->code,
        .frames = {profile, &link->code, with_all_lines, .hides_inlined = run->job.hides_inlined},
        .events = &run->job.options.events,
        .counters = run->record->settings.probes.counters,
        .lists_instructions = run->job.lists_instructions,
    };

    exact_result_add(&profile->result, run);
    profile->has_calls = run->job.profile == PROFILE_CALLS;
    add_each(&builder, &link->sites, add_site);
    if (profile->has_calls)
        add_call_graph(&builder, link);
    profile_frames_finish(&builder.frames);
    profile_finish(profile);
    sum_cut_cost(profile);
    check_totals(profile);
    index_map_free(&builder.instruction_indexes);
    free(builder.nodes.items);
    return profile;
}

bool exact_profile_adds_up(const struct exact_event *event)
{
    return event->counter != COUNTER_DURATION && !counter_is_peak(event->counter);
}

bool exact_profile_takes(const struct exact_event *event)
{
    return event->supported && event->counter != COUNTER_CONTEXT_SWITCHES &&
           (event->counter < COUNTER_FIRST_PART || event->counter >= COUNTER_KERNEL_CYCLES);
}
