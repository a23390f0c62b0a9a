/* A suite file: named benchmarks, each a list of settings as text. A setting means what the option
 * of its name does; see suite_plan.h. */
#pragma once

#include <getopt.h>
#include <stddef.h>

#include "base/alloc.h"

enum {
    SUITE_MOST_BYTES = 1 << 20,
    SUITE_MOST_BENCHMARKS = 10000,
};

/* A list in the file is several settings with one key. */
struct suite_setting {
    const char *key;
    int code;
    char *value;
    size_t line; /* 0 for the command line */
};

typedef VECTOR(struct suite_setting) suite_settings;

struct suite_benchmark {
    char *name;
    size_t line;
    suite_settings settings;
};

struct suite {
    suite_settings defaults;
    VECTOR(struct suite_benchmark) benchmarks;
};

enum suite_key {
    SUITE_KEY_COMMAND = 0x2000,
    SUITE_KEY_PREPARE,
    SUITE_KEY_BUILD,
    SUITE_KEY_INPUT,
    SUITE_KEY_SHELL,
    SUITE_KEY_EVENTS,
    SUITE_KEY_SEEDS,
    SUITE_KEY_MAX_SEEDS,
    SUITE_KEY_FAIL_ABOVE,
};

/* Those above, and the exact options. Ends in zeroes. */
extern const struct option suite_keys[];

/* Gives null; or what is wrong and on which line, allocated, and then `suite` is empty. */
char *suite_parse(struct suite *suite, const char *text, size_t length);

/* Any problem is fatal. */
struct suite suite_load(const char *path);
void suite_free(struct suite *suite);
void suite_settings_free(suite_settings *settings);
