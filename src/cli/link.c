/* `steady link`: runs a compiler or linker so that a seed picks the order of the code. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/parse.h"
#include "cli/cli.h"
#include "compare/link_order.h"

static const char help[] =
    "Usage: steady link --seed N -- COMPILER [ARGUMENT...]\n\n"
    "Runs a compiler or linker so that the seed picks the layout of the program: the\n"
    "order of functions with lld or mold, or of object files with another linker.\n"
    "It can stand for the compiler throughout: make CC='steady link --seed 3 -- cc'.\n\n"
    "      --seed N           pick the order (0)\n";

static const struct option long_options[] = {{"seed", required_argument, NULL, 's'}, {0}};
static const struct cli_syntax syntax = {"+", long_options, help};

int link_main(int argc, char **argv)
{
    uint64_t seed = 0;

    while (cli_next_option(argc, argv, &syntax) != -1)
        seed = option_count("--seed", optarg, 0, INT64_MAX);
    if (optind == argc)
        die("no command to run; try 'steady link --seed 1 -- cc -o program *.o'");

    char *program = path_search_or_die(argv[optind]);

    execv(program, link_order_apply(argv + optind, seed));
    die_with_status(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run '%s': %s",
                    program, strerror(errno));
}
