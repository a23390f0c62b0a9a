/* bin/steady: `steady stat` and `steady mark`, and a door to the rest.
 *
 * Loading libdw, libarchive and libpfm takes longer than counting a short program. So this
 * executable has none of them, and hands all that needs them to libexec/steady/steady-tools. */
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/installation.h"
#include "cli/cli.h"
#include "exact/options.h"

static bool is_plain_stat(int argc, char **argv)
{
    return argc > 1 && strcmp(argv[1], "stat") == 0 &&
           !cli_has_option(argc - 1, argv + 1, &stat_syntax, exact_option_reads_symbols);
}

int main(int argc, char **argv)
{
    if (is_plain_stat(argc, argv)) {
        cli_hold_closed_streams();
        return stat_main(argc - 1, argv + 1);
    }
    if (argc > 1 && strcmp(argv[1], "mark") == 0)
        return mark_main(argc - 1, argv + 1);

    char *tools = installation_helper_path("steady-tools");

    execv(tools, argv);
    die_errno("cannot start '%s'", tools);
}
