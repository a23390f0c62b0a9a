/* `steady link`: runs a compiler or linker so that a seed picks the order of the code. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/cli.h"
#include "compare/link_order.h"

struct link_options {
    uint64_t seed;
};

#define OPTIONS struct link_options
static const struct option_row rows[] = {
    {"seed", 0, "N", "pick the order (0)", SETS(seed)},
    {0},
};

const struct cli_syntax link_syntax = {
    .introduction =
        "Usage: steady link --seed N -- COMPILER [ARGUMENT...]\n\n"
        "Runs a compiler or linker so that the seed picks the layout of the program: the\n"
        "order of functions with lld or mold, or of object files with another linker.\n"
        "It can stand for the compiler throughout: make CC='steady link --seed 3 -- cc'.\n",
    .groups =
        (const struct option_group[]){
            {"Options", rows, 0},
            {0},
        },
    .ends_at_operand = true,
};

int link_main(int argc, char **argv)
{
    struct link_options options = {0};

    cli_read_options(argc, argv, &link_syntax, &options);
    if (optind == argc)
        die("no command to run; try 'steady link --seed 1 -- cc -o program *.o'");

    char *program = path_search_or_die(argv[optind]);

    execv(program, link_order_apply(argv + optind, options.seed));
    die_with_status(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run '%s': %s",
                    program, strerror(errno));
}
