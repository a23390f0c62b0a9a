#include "symbols/objects.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/fingerprint.h"
#include "base/macros.h"
#include "symbols/elf_parts.h"
#include "symbols/names.h"

#define JIT_OBJECT "[jit]"

const struct code_object *code_objects_add(struct code_objects *code,
                                           const struct object_message *message,
                                           const struct symbol_wishes *wishes)
{
    const char *host_path = message->paths + strlen(message->paths) + 1;
    struct code_object object = {
        .path = xstrdup(message->paths),
        .symbols = *host_path ? symbol_file_open(host_path, wishes) : NULL,
        .pid = message->pid,
        .shared = message->shared,
    };

    object.is_system_library = object.symbols &&
                               fnmatch("?(/usr)/lib?(64)/*", object.path, FNM_EXTMATCH) == 0 &&
                               !elf_is_program(symbol_file_elf(object.symbols));
    VECTOR_PUSH(&code->objects, object);
    return &code->objects.items[code->objects.count - 1];
}

const struct code_object *code_objects_file(const struct code_objects *code,
                                            struct code_place place)
{
    return place.object < code->objects.count && code->objects.items[place.object].symbols
               ? &code->objects.items[place.object]
               : NULL;
}

bool code_object_shows_inlined(const struct code_object *object)
{
    return object && object->symbols && !object->is_system_library &&
           symbol_file_has_lines(object->symbols);
}

static uint32_t frame_of_scope(struct code_objects *code, struct code_place start,
                               const struct scope_table *scopes, uint32_t scope)
{
    uint32_t around = scope ? scope_outer(scopes, scope) : 0;
    struct code_frame frame = {start, around ? scope : 0,
                               around ? frame_of_scope(code, start, scopes, around)
                                      : CODE_NO_FRAME};
    uint32_t index = index_map_intern(&code->frame_indexes,
                                      (uint64_t)start.object << 32 | frame.scope, start.offset);

    if (index == code->frames.count)
        VECTOR_PUSH(&code->frames, frame);
    return index;
}

static struct code_place function_start(const struct code_objects *code, struct code_place place)
{
    const struct code_object *file = code_objects_file(code, place);

    if (file)
        place.offset = symbol_file_find(file->symbols, place.offset)->offset;
    return place;
}

uint32_t code_objects_frame(struct code_objects *code, struct code_place place)
{
    return frame_of_scope(code, function_start(code, place), NULL, 0);
}

uint32_t code_objects_inner_frame(struct code_objects *code, struct code_place place,
                                  uint64_t *bytes)
{
    const struct code_object *file = code_objects_file(code, place);

    *bytes = UINT64_MAX;
    if (!code_object_shows_inlined(file))
        return code_objects_frame(code, place);
    return frame_of_scope(code, function_start(code, place), symbol_file_scopes(file->symbols),
                          symbol_file_scope(file->symbols, place.offset, bytes));
}

void code_objects_add_perf_map(struct code_objects *code, int pid, const char *text, size_t size)
{
    for (size_t i = 0; i < code->objects.count; i++) {
        struct code_object *object = &code->objects.items[i];
        bool needs_it = object->pid == pid && !object->symbols && !object->perf_map;
        FILE *stream = needs_it ? fmemopen((char *)text, size, "r") : NULL;

        if (stream) {
            object->perf_map = perf_map_read(stream);
            fclose(stream);
        }
    }
}

static const char *jit_name(const struct code_objects *code, struct code_place place)
{
    const struct code_object *object = &code->objects.items[place.object];
    const char *name = object->perf_map ? perf_map_find(object->perf_map, place.offset) : NULL;

    /* Any process may have compiled what is in shared memory. */
    for (size_t i = 0; !name && object->shared && i < code->objects.count; i++)
        if (code->objects.items[i].perf_map)
            name = perf_map_find(code->objects.items[i].perf_map, place.offset);
    return name ? name : "[unnamed code]";
}

static uint32_t function_by_name(struct code_objects *code, const char *name, const char *object)
{
    uint32_t index =
        index_map_intern(&code->function_indexes, UINT64_MAX, fingerprint_add_text(0, name));

    if (index == code->functions.count)
        VECTOR_PUSH(&code->functions,
                    (struct code_function){xstrdup(name), object, {.object = OBJECT_SIGNAL}});
    return index;
}

/* The costs of functions that share their code cannot be told apart. */
static char *name_of(const struct code_object *object, const struct function_range *range)
{
    if (!range->symbol)
        return xasprintf("%s+0x%" PRIx64, basename(object->path),
                         symbol_file_address(object->symbols, range->offset));

    char *name = name_demangle(range->symbol);

    if (!range->twin || object->is_system_library)
        return name;

    char *twin = name_demangle(range->twin);
    char *both = range->twin_count == 1 ? xasprintf("%s (or %s)", name, twin)
                                        : xasprintf("%s (or %u others)", name, range->twin_count);

    free(name);
    free(twin);
    return both;
}

uint32_t code_objects_function(struct code_objects *code, struct code_place place)
{
    if (place.object == OBJECT_SIGNAL)
        return function_by_name(code, "[signal]", "[kernel]");
    if (place.object == OBJECT_CUT)
        return function_by_name(code, CODE_CUT_NAME, "[steady]");

    const struct code_object *object = &code->objects.items[place.object];

    if (!object->symbols)
        return function_by_name(code, jit_name(code, place), JIT_OBJECT);

    const struct function_range *range = symbol_file_find(object->symbols, place.offset);
    uint32_t index = index_map_intern(&code->function_indexes, place.object, range->offset);

    if (index == code->functions.count)
        VECTOR_PUSH(&code->functions, (struct code_function){name_of(object, range),
                                                             object->path,
                                                             {range->offset, place.object}});
    return index;
}

void code_objects_free(struct code_objects *code)
{
    for (size_t i = 0; i < code->objects.count; i++) {
        free(code->objects.items[i].path);
        symbol_file_close(code->objects.items[i].symbols);
        perf_map_free(code->objects.items[i].perf_map);
    }
    for (size_t i = 0; i < code->functions.count; i++)
        free(code->functions.items[i].name);
    free(code->objects.items);
    free(code->functions.items);
    free(code->frames.items);
    index_map_free(&code->frame_indexes);
    index_map_free(&code->function_indexes);
}
