/* What the commands share. Each gets its own name as argv[0], and returns the exit status. */
#pragma once

#include <getopt.h>

#include "base/command_line.h"
#include "cli/syntax.h"

#define COMMAND(name, summary)                                                                     \
    extern const struct cli_syntax name##_syntax;                                                  \
    int name##_main(int argc, char **argv);
#include "cli/commands.def"
#undef COMMAND

/* The same for the executable `steady-timeit`. */
extern const struct cli_syntax timeit_syntax;
int timeit_main(int argc, char **argv);

/* The one command that follows the options: a single string, or words. `shell` is as for
 * `command_line_from_string`. */
struct command_line cli_measured_command(int argc, char **argv, const char *shell);

/* The words as they are, unless `shell` names one. */
struct command_line cli_command_from_words(char *const *given, const char *shell);

/* Keeps our own files off a closed standard stream. The measured program still finds it closed. */
void cli_hold_closed_streams(void);

/* Standard input for several runs; null if it is closed. */
struct exact_input *cli_repeatable_input(void);
