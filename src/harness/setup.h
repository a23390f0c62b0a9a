/* What a harness adds to the user's command. It becomes part of a shell script, in which $report
 * is an empty directory. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct harness_setup {
    char *const *words; /* of the user's command; they end in a null */
    const char *chosen; /* the one benchmark to run, for a profile; or null */

    /* A harness may set these. */
    unsigned clock_gain;  /* see `struct engine_settings` */
    const char *function; /* the chosen benchmark runs within it */
    bool marks_chosen;    /* or else a plug-in marks it through the mark file */
    const char *leading;  /* shell words to go before the user's arguments */

    FILE *preamble, *arguments;
};

/* Whether any of the words matches the pattern, as for `fnmatch` with its extensions. */
bool words_have(char *const *words, const char *pattern);

/* These take shell text. Arguments go after the user's. */
void setup_pass(struct harness_setup *setup, const char *arguments);
void setup_export(struct harness_setup *setup, const char *assignment);

/* These take plain text. The second makes a file in $report. */
void setup_pass_text(struct harness_setup *setup, const char *flag, const char *value);
void setup_add_file(struct harness_setup *setup, const char *name, const char *contents);

/* Passes the flag with a regular expression that matches the chosen name alone. */
void setup_pass_pattern(struct harness_setup *setup, const char *flag, const char *name);

/* The name, with a backslash before each of `special`; allocated. */
char *setup_escape(const char *name, const char *special);

#define REGEX_SPECIAL "\\.+*?()|[]{}^$"

/* Loads steady's plug-in into pytest. */
void setup_pytest(struct harness_setup *setup);
