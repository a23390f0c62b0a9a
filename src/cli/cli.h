/* What the commands share. Each gets its own name as argv[0], and returns the exit status. */
#pragma once

#include <getopt.h>

#include "base/command_line.h"

#define COMMAND(name, summary) int name##_main(int argc, char **argv);
#include "cli/commands.def"
#undef COMMAND

struct cli_syntax {
    const char *short_options; /* as for getopt; a leading '+' stops at the first operand */
    const struct option *long_options;
    const char *help; /* printed for -h and --help, which need no entry above */
};

/* `getopt_long`, but an unknown flag or a missing value is fatal, with one line that names it. */
int cli_next_option(int argc, char **argv, const struct cli_syntax *syntax);

/* The one command that follows the options: a single string, or words. `shell` is as for
 * `command_line_from_string`. */
struct command_line cli_measured_command(int argc, char **argv, const char *shell);

/* The words as they are, unless `shell` names one. */
struct command_line cli_command_from_words(char *const *given, const char *shell);

/* Keeps our own files off a closed standard stream. The measured program still finds it closed. */
void cli_hold_closed_streams(void);

/* Runs the command of an option such as --pre, if there is one. Its failure is fatal. */
void cli_run_hook(const char *option, const char *text);

/* Standard input for several runs; null if it is closed. */
struct exact_input *cli_repeatable_input(void);
