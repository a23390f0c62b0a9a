/* An option is declared once, as a row in a table. The parser, `--help`, the manual and the keys of
 * a suite all follow from the rows.
 *
 *     #define OPTIONS struct stat_options
 *     static const struct option_row rows[] = {
 *         {"repeat", 'r', "N", "run N times", SETS(runs), .most = INT_MAX},
 *         {"list", 0, NULL, "name the events", CALLS(list_events)},
 *         {0},
 *     };
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/alloc.h"

/* One appearance of an option. */
struct option_use {
    const struct option_row *row;
    void *target;      /* the row's member, or else the struct of its table */
    const char *name;  /* for messages: "--seed" */
    const char *value; /* null if none was given */
    char **words;      /* the command line, for an option that takes more values from `optind` */
};

enum option_trait {
    OPTION_VALUE_OPTIONAL = 1 << 0, /* given only as --NAME=VALUE */
    OPTION_READS_SYMBOLS = 1 << 1,  /* so bin/steady hands over to steady-tools */
    OPTION_NATIVE_TOO = 1 << 2,     /* an exact option that native comparisons heed as well */
    /* What a suite's key accepts besides one text. */
    OPTION_LIST = 1 << 3,    /* a list, whose items are applied in turn */
    OPTION_COMMAND = 1 << 4, /* a list of words */
    OPTION_MAP = 1 << 5,     /* a mapping, as NAME=VALUE */
    OPTION_ADDS_UP = 1 << 6, /* a benchmark's values add to the suite's, and do not hide them */
    OPTION_NEEDS_UNIT = 1 << 7,
};

struct option_row {
    const char *name;  /* without dashes; null if there is only a letter */
    char letter;       /* or 0 */
    const char *value; /* its placeholder, such as "FILE"; null for a switch */
    const char *help;  /* one clause; null leaves the option out of the help and the manual */
    void (*apply)(const struct option_use *use);
    size_t offset;
    uint64_t least, most; /* of a number; a `most` of 0 means INT64_MAX */
    const char *alias;    /* a second long name */
    unsigned traits;
    const char *more; /* whole sentences, for the manual alone */
};

/* Rows under one title, and where their struct lies within a command's options. */
struct option_group {
    const char *title;
    const struct option_row *rows; /* ends in zeroes */
    size_t offset;
};

// clang-format off
/* These refer to the struct that OPTIONS names. SETS picks its handler by the member's type. */
#define SETS(member) CALLS_ON(member, _Generic(((OPTIONS *)0)->member, \
    bool: option_set_switch, \
    const char *: option_set_text, \
    uint64_t: option_set_count, \
    text_list: option_add_text))
#define CALLS_ON(member, handler) .apply = handler, .offset = offsetof(OPTIONS, member)
#define CALLS(handler) .apply = handler

/* For a command's -S and -N, which set one text: see `command_line_from_string`. */
#define SHELL_OPTIONS(member) \
    {"shell", 'S', "SHELL", "run the command under SHELL", CALLS_ON(member, option_set_shell)}, \
    {NULL, 'N', NULL, "never run it under a shell", CALLS_ON(member, option_set_shell)}
// clang-format on

/* A switch takes a value only in a suite, where it is true or false. */
void option_set_switch(const struct option_use *use);
void option_set_text(const struct option_use *use);
void option_set_count(const struct option_use *use);
void option_add_text(const struct option_use *use);
void option_set_shell(const struct option_use *use);
void option_ignore(const struct option_use *use);

/* Takes a percentage, and stores a `double` in which 1 is the whole. */
void option_set_share(const struct option_use *use);

/* Joins all values by commas, in an allocated text. */
void option_join(const struct option_use *use);

bool option_is_named(const struct option_row *row, const char *name);

/* Runs the row's handler. `options` is the struct that the group's offset refers to. */
void option_apply(const struct option_group *group, struct option_use use, void *options);
