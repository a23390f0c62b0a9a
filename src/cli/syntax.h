/* A command's usage and options, and reading a command line by them. */
#pragma once

#include <stdio.h>

#include "base/option.h"

/* Returns whether it has dealt with the option, whose handler is then not run. */
typedef bool option_filter(const struct option_group *group, const struct option_use *use,
                           void *options);

struct cli_syntax {
    const char *introduction;          /* the help's usage lines and first paragraph */
    const struct option_group *groups; /* ends in zeroes */
    const char *conclusion;            /* or null */
    bool ends_at_operand;              /* all that follows the first operand is another command's */
    void (*take_operand)(void *options, const char *word); /* or null: they gather from `optind` */
    option_filter *filter;                                 /* or null */
};

/* Applies each option to `options`, and leaves `optind` at the operands. An unknown option or a
 * missing value is fatal, with one line that names it. -h and --help print the help, and exit. */
void cli_read_options(int argc, char **argv, const struct cli_syntax *syntax, void *options);

/* Whether an option is given that passes the test. It applies none. */
bool cli_has_option(int argc, char **argv, const struct cli_syntax *syntax,
                    bool (*test)(const struct option_use *use));

void cli_write_help(FILE *stream, const struct cli_syntax *syntax);

/* "-e, --event LIST", allocated. */
char *cli_option_heading(const struct option_row *row);
