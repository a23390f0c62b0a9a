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
    struct perf_map *perf_map; /* or null */
};

struct code_function {
    char *name;
    const char *object;
    struct code_place start; /* only of a function in a file */
};

/* Zeroed memory is empty. */
struct code_objects {
    VECTOR(struct code_object) objects;
    VECTOR(struct code_function) functions;
    struct index_map function_indexes;
};

/* Names the code that a process compiled, from the text of its perf map. */
void code_objects_add_perf_map(struct code_objects *code, int pid, const char *text, size_t size);

/* The index of the function that holds `place`. Indexes rise as functions are first asked for. */
uint32_t code_objects_function(struct code_objects *code, struct code_place place);

struct source_line code_objects_line(struct code_objects *code, struct code_place place);

void code_objects_free(struct code_objects *code);
