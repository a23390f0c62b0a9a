/* `steady quiet`. */
#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "cli/cli.h"
#include "host/quiet.h"

static const char help[] =
    "Usage: sudo steady quiet [OPTION...] -- PROGRAM [ARGUMENT...]\n"
    "       sudo steady quiet --restore\n\n"
    "Quiets the machine, runs a command on reserved CPUs as the user who called sudo,\n"
    "then puts every setting back. It lists what it could not do.\n\n"
    "      --cpus LIST    reserve these CPUs: 3, or 2,4-5 (one or two of the last cores)\n"
    "      --tmpfs DIR    run on a copy of DIR in memory; DIR itself stays unchanged\n"
    "      --skip LIST    leave these alone: governor, turbo, aslr, huge-pages, swap,\n"
    "                     pmu, interrupts, isolation, smt\n"
    "  -n, --dry-run      list the changes; make none, and run nothing\n"
    "      --restore      undo the changes of a 'steady quiet' that was killed\n";

enum {
    OPTION_CPUS = 256,
    OPTION_TMPFS,
    OPTION_SKIP,
    OPTION_RESTORE,
};

static const struct option long_options[] = {
    {"cpus", required_argument, NULL, OPTION_CPUS},
    {"tmpfs", required_argument, NULL, OPTION_TMPFS},
    {"skip", required_argument, NULL, OPTION_SKIP},
    {"dry-run", no_argument, NULL, 'n'},
    {"restore", no_argument, NULL, OPTION_RESTORE},
    {0},
};

static const struct cli_syntax syntax = {"+n", long_options, help};

static void skip_cures(struct quiet_options *options, const char *list)
{
    char *copy = xstrdup(list), *rest = copy;

    for (char *name; (name = strsep(&rest, ","));)
        options->skipped[option_choice("--skip", name, cure_names)] = true;
    free(copy);
}

int quiet_main(int argc, char **argv)
{
    struct quiet_options options = {0};
    struct command_line command = {0};
    bool dry_run = false, restore = false;

    for (int code; (code = cli_next_option(argc, argv, &syntax)) != -1;) {
        if (code == OPTION_CPUS)
            options.cpus = optarg;
        else if (code == OPTION_TMPFS)
            VECTOR_PUSH(&options.memory_directories, optarg);
        else if (code == OPTION_SKIP)
            skip_cures(&options, optarg);
        dry_run |= code == 'n';
        restore |= code == OPTION_RESTORE;
    }
    if (restore && argc > 2)
        die("--restore takes no command and no other option");
    if (!restore && !dry_run)
        command = cli_measured_command(argc, argv, NULL);

    int status = restore   ? quiet_restore()
                 : dry_run ? quiet_describe(&options)
                           : quiet_run(&options, command.argv);

    command_line_free(&command);
    free(options.memory_directories.items);
    return status;
}
