#include "cli/cli.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/interrupt.h"
#include "base/output_file.h"
#include "exact/input.h"

/* How many long options begin with the name in `word`, which is "--NAME" or "--NAME=VALUE". */
static int count_matches(const char *word, const struct option *options)
{
    int matches = 0;

    for (; options && options->name; options++)
        matches += strncmp(options->name, word + 2, strcspn(word + 2, "=")) == 0;
    return matches;
}

/* What an option names, as in `--save >(jq .)`, is ours, and must not become an input of the run.
 */
static void keep_from_programs(const char *value)
{
    int fd = value ? named_descriptor(value) : -1;

    if (fd > STDERR_FILENO)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
}

int cli_next_option(int argc, char **argv, const struct cli_syntax *syntax)
{
    const char *letters = syntax->short_options;
    int order_length = (int)strspn(letters, "+-");
    char *specification = xasprintf("%.*s:%s", order_length, letters, letters + order_length);
    int first_word = optind;
    int code = getopt_long(argc, argv, specification, syntax->long_options, NULL);

    free(specification);
    if (code != '?' && code != ':') {
        keep_from_programs(code == -1 ? NULL : optarg);
        return code;
    }

    /* Inside a cluster such as -zq, getopt has not moved past the word yet. */
    const char *word = optind > first_word ? argv[optind - 1] : "";
    bool is_long = strncmp(word, "--", 2) == 0;

    if (is_long ? strcmp(word, "--help") == 0 : optopt == 'h') {
        fputs(syntax->help, stdout);
        exit(EXIT_SUCCESS);
    }
    if (code == ':')
        die("option '%s' needs a value", word);
    if (!is_long)
        die("unknown option '-%c'; see 'steady %s --help'", optopt, argv[0]);
    if (optopt)
        die("option '%.*s' takes no value", (int)strcspn(word, "="), word);
    die("%s option '%s'; see 'steady %s --help'",
        count_matches(word, syntax->long_options) > 1 ? "ambiguous" : "unknown", word, argv[0]);
}

struct command_line cli_command_from_words(char *const *given, const char *shell)
{
    struct command_line words = command_line_from_words(given);

    if (!shell || strcmp(shell, "none") == 0)
        return words;

    struct command_line in_shell = command_line_from_string(words.text, shell);

    command_line_free(&words);
    return in_shell;
}

struct command_line cli_measured_command(int argc, char **argv, const char *shell)
{
    if (optind >= argc)
        die("no command to measure; try 'steady %s -- PROGRAM [ARGUMENT...]'", argv[0]);
    if (optind == argc - 1 && strcmp(argv[optind - 1], "--") != 0)
        return command_line_from_string(argv[optind], shell);
    return cli_command_from_words(argv + optind, shell);
}

void cli_hold_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
}

void cli_run_hook(const char *option, const char *text)
{
    int status = text ? command_line_run_hook(text, NULL, 0) : 0;

    if (status && !interrupt_signal())
        die("the %s command failed with status %d: %s", option, status, text);
}

struct exact_input *cli_repeatable_input(void)
{
    /* Close-on-exec marks a stream that was closed, and must stay so for the program. */
    return fcntl(STDIN_FILENO, F_GETFD) & FD_CLOEXEC ? NULL : exact_input_create(STDIN_FILENO);
}
