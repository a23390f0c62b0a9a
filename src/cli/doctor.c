/* `steady doctor`. */
#include <stdlib.h>

#include "base/error.h"
#include "cli/cli.h"
#include "host/doctor.h"
#include "report/doctor.h"

static const char help[] =
    "Usage: steady doctor [--json]\n\n"
    "Lists what makes native timings noisy on this machine, with the cost and the cure\n"
    "of each, and measures the noise. It changes nothing.\n\n"
    "      --json   report as JSON\n";

static const struct option long_options[] = {{"json", no_argument, NULL, 'j'}, {0}};
static const struct cli_syntax syntax = {"", long_options, help};

int doctor_main(int argc, char **argv)
{
    bool json = false;

    while (cli_next_option(argc, argv, &syntax) != -1)
        json = true;
    if (optind < argc)
        die("unexpected '%s': doctor examines the machine, not a command", argv[optind]);

    struct findings findings = doctor_examine();

    (json ? doctor_write_json : doctor_write_text)(stdout, &findings);
    doctor_free(&findings);
    if (fflush(stdout) != 0)
        die_errno("cannot write the report");
    return EXIT_SUCCESS;
}
