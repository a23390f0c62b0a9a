/* `steady bench`: the benchmarks of one harness. It is a suite of one entry, which has no name. */
#include <stdlib.h>

#include "cli/cli.h"
#include "cli/suite_options.h"
#include "cli/verdict_outputs.h"
#include "compare/check.h"

struct bench_options {
    struct check_request request;
    struct verdict_outputs outputs;
    const char *saved_path;
};

#define OPTIONS struct bench_options
static const struct option_row judging_rows[] = {
    {"save", 0, "FILE", "write the figures as a baseline", SETS(saved_path)},
    {"baseline", 0, "FILE", "judge them against that", SETS(request.baseline_path)},
    {"against", 0, "REVISION", "or against that git revision", SETS(request.against),
     .more = "Both sides are scratch copies, which --setup builds."},
    {"setup", 0, "SCRIPT", "run this first, uncounted", SETS(request.suite.setup)},
    {0},
};

const struct cli_syntax bench_syntax = {
    .introduction =
        "Usage: steady bench [OPTION...] -- PROGRAM [ARGUMENT...]\n"
        "       steady bench [OPTION...] 'COMMAND'\n\n"
        "Runs the benchmarks of Google Benchmark, Go, criterion, Catch2, pytest-benchmark,\n"
        "vitest or CodSpeed's plug-ins as they are, and gives each a figure that repeats.\n",
    .conclusion = "With nothing to judge against, one seed is run. The exit statuses are those of\n"
                  "'steady check'.\n",
    .groups =
        (const struct option_group[]){
            {"Judging", judging_rows, 0},
            {"The harness", suite_harness_rows, 0},
            SUITE_OPTION_GROUPS,
            VERDICT_OPTION_GROUP(offsetof(struct bench_options, outputs)),
            EXACT_OPTION_GROUPS(0),
            {0},
        },
    .ends_at_operand = true,
    .filter = suite_keep_setting,
};

static void add_default(suite_settings *settings, const char *key, const char *value)
{
    for (size_t i = 0; i < settings->count; i++)
        if (option_is_named(settings->items[i].key.row, key))
            return;
    VECTOR_PUSH(settings,
                (struct suite_setting){.key = suite_key_named(key), .value = xstrdup(value)});
}

int bench_main(int argc, char **argv)
{
    struct bench_options options = {0};
    struct check_request *request = &options.request;

    cli_read_options(argc, argv, &bench_syntax, &options);
    if (!!options.saved_path + !!request->baseline_path + !!request->against > 1)
        die("--save, --baseline and --against do not go together; choose one");

    struct command_line command = cli_measured_command(argc, argv, NULL);
    bool judges = request->baseline_path || request->against;
    struct comparison_report report = {
        .is_suite = true, .is_update = !judges, .is_listing = !judges};

    add_default(&request->suite.settings, "command", command.text);
    add_default(&request->suite.settings, "harness", HARNESS_AUTO);
    add_default(&request->suite.settings, "portable", "false");
    if (!judges && !options.saved_path)
        add_default(&request->suite.settings, "seeds", "1");
    request->updates = !judges;
    request->baseline_path = request->baseline_path ?: options.saved_path;
    check_run(request, &report);

    int status = verdict_outputs_finish(&options.outputs, &report);

    if (options.saved_path)
        warn_user(status ? "'%s' is left as it was" : "wrote '%s'", options.saved_path);
    suite_settings_free(&request->suite.settings);
    command_line_free(&command);
    return status;
}
