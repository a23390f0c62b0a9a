/* `steady mark`: lets a script say which part of a run counts. */
#include <stdlib.h>

#include "base/parse.h"
#include "cli/cli.h"
#include "steady.h"

const struct cli_syntax mark_syntax = {
    .introduction =
        "Usage: steady mark start|stop\n\n"
        "For a script that runs under steady. From start to stop, all processes of the run\n"
        "are in the region 'marked', which '--region marked' counts. Natively it does\n"
        "nothing.\n",
    .groups = (const struct option_group[]){{0}},
};

int mark_main(int argc, char **argv)
{
    cli_read_options(argc, argv, &mark_syntax, NULL);
    if (argc - optind != 1)
        die("'steady mark' needs one word: start or stop");

    bool stops = option_choice("mark", argv[optind], (const char *[]){"start", "stop", NULL});

    steady_request(stops ? STEADY_REQUEST_STOP_ALL : STEADY_REQUEST_START_ALL, "");
    return EXIT_SUCCESS;
}
