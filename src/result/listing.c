#include "result/listing.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/fingerprint.h"
#include "symbols/machine_code.h"

static void list_calls(listing *items, struct profile *profile, uint32_t function, bool of_callers)
{
    for (size_t i = 0; i < profile->calls.count; i++) {
        const struct profile_call *call = &profile->calls.items[i];

        if ((of_callers ? call->callee : call->caller) != function)
            continue;

        const char *name = of_callers ? profile->functions.items[call->caller].name
                                      : profile_callee_name(profile, call);

        VECTOR_PUSH(items, (struct listed){
                               .file = call->file,
                               .line = call->line,
                               .text = xstrdup(name),
                               .shape = fingerprint_add_text(0, name),
                               .calls = call->count,
                               .self = profile_new_cost(profile),
                               .inclusive = call->inclusive,
                               .is_inlined = call->is_inlined,
                           });
    }
}

static struct listed *line_at(listing *items, struct index_map *indexes, struct profile *profile,
                              const char *file, unsigned line)
{
    uint32_t index = index_map_intern(indexes, fingerprint_add_text(0, file ?: ""), line);

    if (index == items->count)
        VECTOR_PUSH(items, (struct listed){.file = file,
                                           .line = line,
                                           .self = profile_new_cost(profile),
                                           .inclusive = profile_new_cost(profile)});
    return &items->items[index];
}

static void list_lines(listing *items, struct profile *profile, uint32_t function)
{
    struct index_map indexes = {0};

    for (size_t i = 0; i < profile->lines.count; i++) {
        const struct profile_line *line = &profile->lines.items[i];

        if (line->function != function)
            continue;

        struct listed *item = line_at(items, &indexes, profile, line->file, line->line);

        profile_add_cost(profile, item->self, line->self);
        profile_add_cost(profile, item->inclusive, line->self);
    }
    for (size_t i = 0; i < profile->calls.count; i++) {
        const struct profile_call *call = &profile->calls.items[i];

        if (call->caller != function)
            continue;

        struct listed *item = line_at(items, &indexes, profile, call->file, call->line);

        profile_add_cost(profile, item->inclusive, call->inclusive);
        if (!call->is_linkage) {
            item->calls += call->count;
            item->shape += fingerprint_add_text(0, profile_callee_name(profile, call));
        }
    }
    index_map_free(&indexes);
}

/* Addresses and offsets move from build to build. */
static uint64_t shape_of(const char *text)
{
    uint64_t shape = 0;

    while (*text) {
        size_t length = (strstr(text, "0x") ?: strchr(text, 0)) - text;

        shape = fingerprint_add(shape, text, length);
        for (text += length; isxdigit((unsigned char)*text) || *text == 'x';)
            text++;
    }
    return shape;
}

static void list_instructions(listing *items, const struct profile *profile, uint32_t function)
{
    uint64_t end = 0;

    for (size_t i = 0; i < profile->instructions.count; i++) {
        const struct profile_instruction *instruction = &profile->instructions.items[i];

        if (instruction->host != function && instruction->function != function)
            continue;

        struct assembly assembly =
            machine_code_text(instruction->code, sizeof instruction->code, instruction->address);
        char *text = instruction->callee ? xasprintf("%s <%s>", assembly.text, instruction->callee)
                                         : xstrdup(assembly.text);

        VECTOR_PUSH(items, (struct listed){
                               .file = instruction->file,
                               .line = instruction->line,
                               .address = instruction->address,
                               .text = text,
                               .shape = shape_of(text),
                               .calls = instruction->calls,
                               .self = instruction->self,
                               .inclusive = instruction->inclusive,
                               .follows_gap = end && end != instruction->address,
                           });
        end = instruction->address + assembly.length;
    }
}

/* The function's own file comes first. */
static int order_items(const void *left, const void *right, void *own_file)
{
    const struct listed *one = left, *other = right;
    const char *files[] = {one->file ?: "", other->file ?: ""};

    return strcmp(one->text ?: "", other->text ?: "")                                  ?:
           (strcmp(files[0], own_file) != 0) - (strcmp(files[1], own_file) != 0)       ?:
           strcmp(files[0], files[1])                                                  ?:
           (one->line > other->line) - (one->line < other->line) ?: one->is_inlined - other->is_inlined;
}

listing listing_create(enum annotation_kind kind, struct profile *profile,
                       const struct profile_function *function)
{
    uint32_t index = function - profile->functions.items;
    listing items = {0};

    if (kind == ANNOTATION_ASSEMBLY)
        list_instructions(&items, profile, index);
    else if (kind == ANNOTATION_SOURCE)
        list_lines(&items, profile, index);
    else
        list_calls(&items, profile, index, kind == ANNOTATION_CALLERS);
    if (kind != ANNOTATION_ASSEMBLY && items.count)
        qsort_r(items.items, items.count, sizeof *items.items, order_items,
                (void *)(function->file ?: ""));
    return items;
}

void listing_free(listing *items)
{
    for (size_t i = 0; i < items->count; i++)
        free(items->items[i].text);
    free(items->items);
}
