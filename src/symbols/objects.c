#include "symbols/objects.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/fingerprint.h"
#include "base/macros.h"
#include "symbols/names.h"

#define JIT_OBJECT "[jit]"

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

uint32_t code_objects_function(struct code_objects *code, struct code_place place)
{
    if (place.object == OBJECT_SIGNAL)
        return function_by_name(code, "[signal]", "[kernel]");

    const struct code_object *object = &code->objects.items[place.object];

    if (!object->symbols)
        return function_by_name(code, jit_name(code, place), JIT_OBJECT);

    const struct function_range *range = symbol_file_find(object->symbols, place.offset);
    uint32_t index = index_map_intern(&code->function_indexes, place.object, range->offset);

    if (index == code->functions.count) {
        char *name = range->symbol ? name_demangle(range->symbol)
                                   : xasprintf("%s+0x%" PRIx64, basename(object->path),
                                               symbol_file_address(object->symbols, range->offset));

        VECTOR_PUSH(&code->functions,
                    (struct code_function){name, object->path, {range->offset, place.object}});
    }
    return index;
}

struct source_line code_objects_line(struct code_objects *code, struct code_place place)
{
    struct symbol_file *symbols =
        place.object == OBJECT_SIGNAL ? NULL : code->objects.items[place.object].symbols;

    return symbols ? symbol_file_line(symbols, place.offset) : (struct source_line){0};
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
    index_map_free(&code->function_indexes);
}
