/* The programs that a user's command comes to. `go test` and `cargo bench` build theirs and then
 * run them, and only the second step is to be counted. So they run natively, with a recorder in the
 * place of each program. Any other command is one program. */
#pragma once

#include "base/command_line.h"
#include "harness/harness.h"

struct harness_program {
    char *text;      /* for a shell */
    char **words;    /* the same, split; they end in a null */
    char *preamble;  /* shell text that gives it its directory and variables */
    char *prefix;    /* of its benchmarks' names */
    bool uses_shell; /* the text is more than those words */
};

/* Zeroed memory is nothing. */
struct harness_programs {
    const struct harness *harness;
    VECTOR(struct harness_program) list;
    char *store; /* holds what was recorded; or null */
    int lock_fd;
};

struct harness_search {
    const struct harness *harness; /* or null, to recognise it */
    const struct command_line *command;
    const char *directory; /* or null */
    const char *key;       /* tells apart searches that are in use at once */
};

/* Gives null; or what is wrong, allocated. */
char *harness_programs_find(struct harness_programs *programs, const struct harness_search *search);
void harness_programs_free(struct harness_programs *programs);
