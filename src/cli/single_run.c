#include "cli/single_run.h"

#include <string.h>
#include <unistd.h>

void single_run_apply(struct single_run_options *options, int code, const char *value)
{
    if (code == SINGLE_RUN_OPTION_FORMAT)
        options->format_name = value;
    else if (code == SINGLE_RUN_OPTION_QUIET)
        options->quiet = true;
    else if (code == 'o')
        options->output = value;
    else if (code == 'S' || code == 'N')
        options->shell = code == 'S' ? value : "none";
    else
        exact_options_apply(&options->exact, code, value);
}

struct exact_job single_run_job(const struct single_run_options *options,
                                const struct command_line *command)
{
    return (struct exact_job){
        .options = options->exact,
        .command = command,
        .output_fd = options->output && strcmp(options->output, "-") == 0 ? STDERR_FILENO : 0,
        .progress = options->quiet ? NULL : "",
    };
}
