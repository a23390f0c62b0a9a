/* `steady verify`: runs a command twice, and names the first difference. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/output_file.h"
#include "cli/cli.h"
#include "exact/repeat.h"
#include "report/verify.h"

struct verify_options {
    struct exact_options exact;
    const char *shell, *pre, *post, *save, *against;
};

#define OPTIONS struct verify_options
static const struct option_row rows[] = {
    {"pre", 0, "COMMAND", "run this before each run, uncounted", SETS(pre)},
    {"post", 0, "COMMAND", "run this after each run, uncounted", SETS(post)},
    {"save", 0, "FILE", "save the first run's digest", SETS(save),
     .more =
         "It holds the counts, and a fingerprint of what each system call was given and wrote."},
    {"against", 0, "FILE", "run once, and compare with a saved digest", SETS(against),
     .more = "For one from another machine, give both runs --portable."},
    {"event", 'e', "LIST", "compare these counts too", CALLS_ON(exact.events, exact_add_events)},
    SHELL_OPTIONS(shell),
    {0},
};

const struct cli_syntax verify_syntax = {
    .introduction =
        "Usage: steady verify [OPTION...] -- PROGRAM [ARGUMENT...]\n"
        "       steady verify [OPTION...] 'COMMAND'\n\n"
        "Runs a command twice, and compares its counts, its output and all that it saw.\n"
        "If the runs differ, names the first difference and its cure, and exits with 1.\n",
    .groups =
        (const struct option_group[]){
            {"Verifying", rows, 0},
            EXACT_OPTION_GROUPS(offsetof(struct verify_options, exact)),
            {0},
        },
    .ends_at_operand = true,
};

static struct verify_options read_options(int argc, char **argv)
{
    struct verify_options options = {.exact = exact_options_default()};

    exact_events_add(&options.exact.events, "instructions,syscalls,context-switches");
    cli_read_options(argc, argv, &verify_syntax, &options);
    return options;
}

/* Exits if the run does not finish: there is then nothing to compare. */
static void run_into(struct digest *digest, const struct verify_options *options,
                     struct exact_job job, const char *label)
{
    exact_run_hook("--pre", options->pre);
    job.progress = label;
    job.digest_fd = fileno(digest->records);
    digest->result = exact_result_create(&job);
    exact_result_describe_inputs(&digest->result, &job);

    struct exact_run *run = exact_run_to_end(&job);
    bool finished = exact_finished(run);
    int status = exact_explain_end(run);

    exact_result_add(&digest->result, run);
    exact_run_free(run);
    exact_run_hook("--post", options->post);
    interrupt_reraise();
    if (!finished)
        exit(status);
}

int verify_main(int argc, char **argv)
{
    struct verify_options options = read_options(argc, argv);
    struct command_line command = cli_measured_command(argc, argv, options.shell);
    struct exact_job job = {.options = options.exact, .command = &command};
    struct digest first = options.against ? digest_load(options.against) : digest_create();
    struct digest second = digest_create();
    struct output_file *saved = options.save ? output_file_open(options.save) : NULL;
    char *directory = options.exact.portable ? xstrdup(ENGINE_PORTABLE_DIRECTORY) : getcwd(NULL, 0);

    job.input = cli_repeatable_input();
    interrupt_catch();
    if (!options.against)
        run_into(&first, &options, job, "run 1: ");
    run_into(&second, &options, job, options.against ? "" : "run 2: ");
    interrupt_release();

    struct difference difference = difference_find(&first, &second);
    int status = difference.type == DIFFERENCE_NONE ? EXIT_SUCCESS : EXIT_FAILURE;

    verify_write_text(stderr, &difference,
                      (struct verify_style){options.against != NULL, directory ? directory : "/"});
    if (saved) {
        digest_write(options.against ? &second : &first, saved->stream);
        output_file_commit(saved);
    }
    difference_free(&difference);
    digest_free(&first);
    digest_free(&second);
    exact_input_free(job.input);
    command_line_free(&command);
    free(directory);
    return status;
}
