/* `steady quiet`. */
#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "cli/cli.h"
#include "host/quiet.h"

struct quiet_request {
    struct quiet_options options;
    bool is_dry_run, restores;
};

static void skip_cures(const struct option_use *use)
{
    bool *skipped = use->target;
    char *copy = xstrdup(use->value), *rest = copy;

    for (char *name; (name = strsep(&rest, ","));)
        skipped[option_choice("--skip", name, cure_names)] = true;
    free(copy);
}

#define OPTIONS struct quiet_request
static const struct option_row rows[] = {
    {"cpus", 0, "LIST", "reserve these CPUs: 3, or 2,4-5 (one or two of the last cores)",
     SETS(options.cpus)},
    {"tmpfs", 0, "DIR", "run on a copy of DIR in memory; DIR itself stays unchanged",
     SETS(options.memory_directories),
     .more = "Files written in the copy are saved under /var/tmp. It can be repeated."},
    {"skip", 0, "LIST",
     "leave these alone: governor, turbo, aslr, huge-pages, swap, pmu, interrupts, isolation, smt",
     CALLS_ON(options.skipped, skip_cures)},
    {"dry-run", 'n', NULL, "list the changes; make none, and run nothing", SETS(is_dry_run)},
    {"restore", 0, NULL, "undo the changes of a 'steady quiet' that was killed", SETS(restores),
     .more = "The next run does so too."},
    {0},
};

const struct cli_syntax quiet_syntax = {
    .introduction =
        "Usage: sudo steady quiet [OPTION...] -- PROGRAM [ARGUMENT...]\n"
        "       sudo steady quiet --restore\n\n"
        "Quiets the machine, runs a command on reserved CPUs as the user who called sudo,\n"
        "then puts every setting back. It lists what it could not do.\n",
    .groups =
        (const struct option_group[]){
            {"Options", rows, 0},
            {0},
        },
    .ends_at_operand = true,
};

int quiet_main(int argc, char **argv)
{
    struct quiet_request request = {0};
    struct command_line command = {0};

    cli_read_options(argc, argv, &quiet_syntax, &request);
    if (request.restores && argc > 2)
        die("--restore takes no command and no other option");
    if (!request.restores && !request.is_dry_run)
        command = cli_measured_command(argc, argv, NULL);

    int status = request.restores     ? quiet_restore()
                 : request.is_dry_run ? quiet_describe(&request.options)
                                      : quiet_run(&request.options, command.argv);

    command_line_free(&command);
    free(request.options.memory_directories.items);
    return status;
}
