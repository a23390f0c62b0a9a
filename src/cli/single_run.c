#include "cli/single_run.h"

#include <string.h>
#include <unistd.h>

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
