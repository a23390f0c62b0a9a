#include "result/profile.h"

#include <obstack.h>
#include <stdlib.h>
#include <string.h>

#include "base/index_map.h"
#include "base/macros.h"

#define obstack_chunk_alloc allocate_chunk
#define obstack_chunk_free free

#define ORDER(one, other) (((one) > (other)) - ((one) < (other)))

static void *allocate_chunk(size_t size)
{
    return xcalloc(1, size);
}

struct profile *profile_create(struct result result)
{
    struct profile *profile = xcalloc(1, sizeof *profile);

    profile->result = result;
    profile->storage = xcalloc(1, sizeof *profile->storage);
    obstack_init(profile->storage);
    return profile;
}

void profile_free(struct profile *profile)
{
    if (!profile)
        return;
    obstack_free(profile->storage, NULL);
    free(profile->storage);
    free(profile->functions.items);
    free(profile->lines.items);
    free(profile->calls.items);
    free(profile->nodes.items);
    free(profile->instructions.items);
    sources_free(&profile->sources);
    result_free(&profile->result);
    free(profile);
}

uint64_t *profile_new_cost(struct profile *profile)
{
    size_t bytes = profile->result.events.count * sizeof(uint64_t);

    // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): an obstack never gives null
    return memset(obstack_alloc(profile->storage, bytes), 0, bytes);
}

const char *profile_keep_text(struct profile *profile, const char *text)
{
    return text ? obstack_copy0(profile->storage, text, strlen(text)) : NULL;
}

void profile_add_cost(const struct profile *profile, uint64_t *sum, const uint64_t *cost)
{
    for (size_t event = 0; event < profile->result.events.count; event++)
        sum[event] += cost[event];
}

static int order_text(const char *one, const char *other)
{
    return one == other ? 0 : strcmp(one ? one : "", other ? other : "");
}

static int order_function_indexes(const void *left, const void *right, void *functions)
{
    uint32_t one_index = *(const uint32_t *)left, other_index = *(const uint32_t *)right;
    const struct profile_function *one = (struct profile_function *)functions + one_index;
    const struct profile_function *other = (struct profile_function *)functions + other_index;

    return ORDER(other->self[0], one->self[0])      ?:
           order_text(one->name, other->name)       ?:
           order_text(one->object, other->object) ?: order_text(one->unit, other->unit) ?: ORDER(one_index, other_index);
}

static void sort_functions(struct profile *profile)
{
    size_t count = profile->functions.count;
    struct profile_function *sorted = xcalloc(count, sizeof *sorted);
    uint32_t *old_index = xcalloc(count, sizeof *old_index);
    uint32_t *new_index = xcalloc(count, sizeof *new_index);

    for (size_t i = 0; i < count; i++)
        old_index[i] = i;
    qsort_r(old_index, count, sizeof *old_index, order_function_indexes, profile->functions.items);
    for (size_t i = 0; i < count; i++) {
        sorted[i] = profile->functions.items[old_index[i]];
        new_index[old_index[i]] = i;
    }
    for (size_t i = 0; i < profile->lines.count; i++)
        profile->lines.items[i].function = new_index[profile->lines.items[i].function];
    for (size_t i = 0; i < profile->nodes.count; i++)
        profile->nodes.items[i].function = new_index[profile->nodes.items[i].function];
    for (size_t i = 0; i < profile->calls.count; i++) {
        profile->calls.items[i].caller = new_index[profile->calls.items[i].caller];
        profile->calls.items[i].callee = new_index[profile->calls.items[i].callee];
    }
    for (size_t i = 0; i < profile->instructions.count; i++) {
        struct profile_instruction *instruction = &profile->instructions.items[i];

        instruction->host = new_index[instruction->host];
        instruction->function = new_index[instruction->function];
    }
    free(profile->functions.items);
    profile->functions.items = sorted;
    profile->functions.capacity = count;
    free(old_index);
    free(new_index);
}

static int order_lines(const void *left, const void *right)
{
    const struct profile_line *one = left, *other = right;

    return ORDER(one->function, other->function) ?:
           order_text(one->file, other->file)    ?: ORDER(one->line, other->line);
}

static void merge_lines(struct profile *profile)
{
    struct profile_line *lines = profile->lines.items;
    size_t kept = 0;

    if (profile->lines.count)
        qsort(lines, profile->lines.count, sizeof *lines, order_lines);
    for (size_t i = 0; i < profile->lines.count; i++)
        if (kept && order_lines(&lines[kept - 1], &lines[i]) == 0)
            profile_add_cost(profile, lines[kept - 1].self, lines[i].self);
        else
            lines[kept++] = lines[i];
    profile->lines.count = kept;
}

static int order_calls(const void *left, const void *right)
{
    const struct profile_call *one = left, *other = right;

    return ORDER(one->caller, other->caller)  ?:
           order_text(one->file, other->file) ?:
           ORDER(one->line, other->line)      ?: ORDER(one->callee, other->callee) ?: ORDER(one->is_inlined, other->is_inlined) ?: order_text(one->import, other->import);
}

static void merge_calls(struct profile *profile)
{
    struct profile_call *calls = profile->calls.items;
    size_t kept = 0;

    if (profile->calls.count)
        qsort(calls, profile->calls.count, sizeof *calls, order_calls);
    for (size_t i = 0; i < profile->calls.count; i++) {
        profile->functions.items[calls[i].callee].calls += calls[i].count;
        if (kept && order_calls(&calls[kept - 1], &calls[i]) == 0) {
            calls[kept - 1].count += calls[i].count;
            profile_add_cost(profile, calls[kept - 1].inclusive, calls[i].inclusive);
        } else {
            calls[kept++] = calls[i];
        }
    }
    profile->calls.count = kept;
}

/* Merges equal siblings, and a node into a parent of the same function. */
static void merge_nodes(struct profile *profile)
{
    struct profile_node *nodes = profile->nodes.items;
    uint32_t *new_index = xcalloc(profile->nodes.count, sizeof *new_index);
    struct index_map children = {0};
    uint32_t kept = 0;

    for (size_t i = 0; i < profile->nodes.count; i++) {
        struct profile_node node = nodes[i];

        if (node.parent != PROFILE_ROOT)
            node.parent = new_index[node.parent];
        if (node.parent != PROFILE_ROOT && nodes[node.parent].function == node.function)
            new_index[i] = node.parent;
        else
            new_index[i] = index_map_intern(&children, node.parent, node.function);
        if (new_index[i] == kept)
            nodes[kept++] = node;
        else
            profile_add_cost(profile, nodes[new_index[i]].self, node.self);
    }
    profile->nodes.count = kept;
    index_map_free(&children);
    free(new_index);
}

static bool is_outermost(const struct profile *profile, const struct profile_node *node)
{
    const struct profile_node *nodes = profile->nodes.items;

    for (uint32_t above = node->parent; above != PROFILE_ROOT; above = nodes[above].parent)
        if (nodes[above].function == node->function)
            return false;
    return true;
}

static void sum_nodes(struct profile *profile)
{
    struct profile_node *nodes = profile->nodes.items;

    for (size_t i = 0; i < profile->nodes.count; i++)
        nodes[i].inclusive = profile_new_cost(profile);
    for (size_t i = profile->nodes.count; i-- > 0;) {
        profile_add_cost(profile, nodes[i].inclusive, nodes[i].self);
        if (nodes[i].parent != PROFILE_ROOT)
            profile_add_cost(profile, nodes[nodes[i].parent].inclusive, nodes[i].inclusive);
        if (profile->has_calls && is_outermost(profile, &nodes[i]))
            profile_add_cost(profile, profile->functions.items[nodes[i].function].inclusive,
                             nodes[i].inclusive);
    }
}

static void raise_to_proven_costs(struct profile *profile)
{
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *function = &profile->functions.items[i];

        for (size_t event = 0; function->least_inclusive && event < profile->result.events.count;
             event++)
            function->inclusive[event] =
                MAX(function->inclusive[event],
                    MIN(function->least_inclusive[event], profile_total(profile, event)));
    }
}

static int order_instructions(const void *left, const void *right)
{
    const struct profile_instruction *one = left, *other = right;

    return ORDER(one->host, other->host) ?: ORDER(one->address, other->address);
}

void profile_finish(struct profile *profile)
{
    struct profile_function *functions = profile->functions.items;

    for (size_t i = 0; i < profile->functions.count; i++) {
        functions[i].self = profile_new_cost(profile);
        functions[i].inclusive = profile_new_cost(profile);
    }
    for (size_t i = 0; i < profile->lines.count; i++)
        profile_add_cost(profile, functions[profile->lines.items[i].function].self,
                         profile->lines.items[i].self);
    sort_functions(profile);
    merge_lines(profile);
    merge_calls(profile);
    for (size_t i = 0; !profile->has_calls && i < profile->functions.count; i++)
        VECTOR_PUSH(&profile->nodes,
                    (struct profile_node){PROFILE_ROOT, i, profile->functions.items[i].self, NULL});
    merge_nodes(profile);
    sum_nodes(profile);
    if (profile->cut_cost)
        raise_to_proven_costs(profile);
    if (profile->instructions.count)
        qsort(profile->instructions.items, profile->instructions.count,
              sizeof *profile->instructions.items, order_instructions);
}
