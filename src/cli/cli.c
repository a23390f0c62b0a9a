#include "cli/cli.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "exact/input.h"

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

struct exact_input *cli_repeatable_input(void)
{
    /* Close-on-exec marks a stream that was closed, and must stay so for the program. */
    return fcntl(STDIN_FILENO, F_GETFD) & FD_CLOEXEC ? NULL : exact_input_create(STDIN_FILENO);
}
