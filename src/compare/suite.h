/* A suite file: named benchmarks, each a list of settings as text. A setting means what the option
 * of its name does; see suite_plan.h. */
#pragma once

#include <stddef.h>

#include "base/alloc.h"
#include "compare/suite_keys.h"
#include "native/parameters.h"

enum {
    SUITE_MOST_BYTES = 1 << 20,
    SUITE_MOST_BENCHMARKS = 10000,
};

/* A list in the file is several settings with one key. */
struct suite_setting {
    struct suite_key key;
    char *value;
    size_t line;    /* 0 for the command line */
    bool is_quoted; /* it is a list of words, joined as a shell needs them */
};

typedef VECTOR(struct suite_setting) suite_settings;

/* One member of `benchmarks`. */
struct suite_entry {
    suite_settings settings;
    parameter_list matrix; /* with the suite's; it owns the names */
};

/* An entry with one combination of its matrix. */
struct suite_benchmark {
    char *name;
    size_t line;
    size_t entry, combination;
};

struct suite {
    char *setup; /* or null */
    suite_settings defaults;
    VECTOR(struct suite_entry) entries;
    VECTOR(struct suite_benchmark) benchmarks;
};

/* Gives null; or what is wrong and on which line, allocated, and then `suite` is empty. */
char *suite_parse(struct suite *suite, const char *text, size_t length);

/* Any problem is fatal. */
struct suite suite_load(const char *path);
void suite_free(struct suite *suite);
void suite_settings_free(suite_settings *settings);
