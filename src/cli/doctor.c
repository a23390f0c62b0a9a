/* `steady doctor`. */
#include <stdlib.h>

#include "base/error.h"
#include "cli/cli.h"
#include "host/doctor.h"
#include "report/doctor.h"

struct doctor_options {
    bool json;
};

#define OPTIONS struct doctor_options
static const struct option_row rows[] = {
    {"json", 0, NULL, "report as JSON", SETS(json)},
    {0},
};

const struct cli_syntax doctor_syntax = {
    .introduction =
        "Usage: steady doctor [--json]\n\n"
        "Lists what makes native timings noisy on this machine, with the cost and the cure\n"
        "of each, and measures the noise. It changes nothing.\n",
    .groups =
        (const struct option_group[]){
            {"Options", rows, 0},
            {0},
        },
};

int doctor_main(int argc, char **argv)
{
    struct doctor_options options = {0};

    cli_read_options(argc, argv, &doctor_syntax, &options);
    if (optind < argc)
        die("unexpected '%s': doctor examines the machine, not a command", argv[optind]);

    struct findings findings = doctor_examine();

    (options.json ? doctor_write_json : doctor_write_text)(stdout, &findings);
    doctor_free(&findings);
    if (fflush(stdout) != 0)
        die_errno("cannot write the report");
    return EXIT_SUCCESS;
}
