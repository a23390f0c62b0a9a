/* All that held code during a run, by the engine's numbers, and the functions in it. */
#pragma once

#include "base/alloc.h"
#include "base/index_map.h"
#include "protocol/probes.h"
#include "symbols/perf_map.h"
#include "symbols/symbol_file.h"

struct code_object {
    char *path;                  /* as the guest saw it */
    struct symbol_file *symbols; /* null for memory that a program filled */
    int pid;
    bool shared;
    bool is_system_library;
    struct perf_map *perf_map; /* or null */
};

struct code_function {
    char *name;
    const char *object;
    struct code_place start; /* only of a function in a file */
};

#define CODE_CUT_NAME "[other callers]"
#define CODE_NO_FRAME UINT32_MAX

/* A function as it was compiled, or one call that was inlined in that. */
struct code_frame {
    struct code_place start; /* of the compiled function */
    uint32_t scope;          /* 0 for that function itself */
    uint32_t outer;          /* the frame that it was inlined in, or CODE_NO_FRAME */
};

/* Zeroed memory is empty. */
struct code_objects {
    VECTOR(struct code_object) objects;
    VECTOR(struct code_function) functions;
    VECTOR(struct code_frame) frames;
    struct index_map function_indexes, frame_indexes;
};

const struct code_object *code_objects_add(struct code_objects *code,
                                           const struct object_message *message,
                                           const struct symbol_wishes *wishes);

/* The file that holds `place`, or null. */
const struct code_object *code_objects_file(const struct code_objects *code,
                                            struct code_place place);

/* Whether its inlined calls are told apart. Those in the system's libraries are not, so that a
 * profile does not depend on which debug packages a machine has. */
bool code_object_shows_inlined(const struct code_object *object);

/* The index of the frame of the compiled function at `place`. */
uint32_t code_objects_frame(struct code_objects *code, struct code_place place);

/* That of the innermost frame there, which holds for the next `*bytes` of the function. */
uint32_t code_objects_inner_frame(struct code_objects *code, struct code_place place,
                                  uint64_t *bytes);

/* Names the code that a process compiled, from the text of its perf map. */
void code_objects_add_perf_map(struct code_objects *code, int pid, const char *text, size_t size);

/* The index of the function that holds `place`. Indexes rise as functions are first asked for. */
uint32_t code_objects_function(struct code_objects *code, struct code_place place);

void code_objects_free(struct code_objects *code);
