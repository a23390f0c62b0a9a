/* `steady COMMAND`: finds the command in commands.def. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "cli/cli.h"
#include "exact/probe_link.h"
#include "protocol/engine.h"

struct subcommand {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
};

static const struct subcommand subcommands[] = {
#define COMMAND(name, summary) {#name, summary, name##_main},
#include "cli/commands.def"
#undef COMMAND
    {0},
};

static void print_help(FILE *stream)
{
    fputs("Usage: steady COMMAND [OPTION...] [-- PROGRAM [ARGUMENT...]]\n\n"
          "Measures programs, and gives the same number every time.\n\n"
          "Commands:\n",
          stream);
    for (const struct subcommand *command = subcommands; command->name; command++)
        fprintf(stream, "  %-9s %s\n", command->name, command->summary);
    fputs("\nStart with 'steady stat -- ls'. 'steady COMMAND --help' lists a command's options.\n",
          stream);
}

static int run_subcommand(int argc, char **argv)
{
    for (const struct subcommand *command = subcommands; command->name; command++)
        if (strcmp(command->name, argv[0]) == 0)
            return command->run(argc, argv);
    die("unknown %s '%s'; see 'steady --help'", *argv[0] == '-' ? "option" : "command", argv[0]);
}

static bool is_any(const char *word, const char *bare, const char *brief)
{
    return strcmp(word + (strncmp(word, "--", 2) == 0 ? 2 : 0), bare) == 0 ||
           strcmp(word, brief) == 0;
}

int main(int argc, char **argv)
{
    exact_links = &probe_link_service;
    cli_hold_closed_streams();
    if (argc < 2) {
        print_help(stderr);
        return EXIT_CANNOT_MEASURE;
    }
    if (is_any(argv[1], "version", "-V")) {
        printf("steady %s (model %d)\n", STEADY_VERSION, ENGINE_MODEL);
        return EXIT_SUCCESS;
    }
    if (!is_any(argv[1], "help", "-h"))
        return run_subcommand(argc - 1, argv + 1);
    if (argc > 2)
        return run_subcommand(2, (char *[]){argv[2], "--help", NULL});
    print_help(stdout);
    return EXIT_SUCCESS;
}
