/* `steady history`: a suite at each commit of a range. */
#include "compare/history.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/output_file.h"
#include "cli/cli.h"
#include "cli/suite_options.h"
#include "report/compare/history.h"

struct history_options {
    struct history_request request;
    const char *html, *json;
};

#define OPTIONS struct history_options
static const struct option_row rows[] = {
    {"bisect", 0, NULL, "find the first commit that is above the limit beside OLD",
     SETS(request.bisects)},
    {"fresh", 0, NULL, "build and measure again what earlier calls stored", SETS(request.is_fresh)},
    {"html", 0, "FILE", "write one page, with a chart for each benchmark", SETS(html)},
    {"export-json", 0, "FILE", "write the commits, counts and moves; - is standard output",
     SETS(json)},
    {0},
};

const struct cli_syntax history_syntax = {
    .introduction =
        "Usage: steady history [OPTION...] OLD..NEW [SUITE]\n\n"
        "Builds each commit in a scratch copy, counts the benchmarks in SUITE (steady.yaml),\n"
        "and names the commits and functions that moved them. A second call resumes.\n",
    .groups =
        (const struct option_group[]){
            {"History", rows, 0},
            SUITE_OPTION_GROUPS,
            EXACT_OPTION_GROUPS(0),
            {0},
        },
    .filter = suite_keep_setting,
};

static int exit_status(const struct history *history)
{
    for (size_t i = 0; i < history->series.count; i++)
        for (size_t commit = 0; commit < history->commits.count; commit++)
            if (!isnan(history->series.items[i].values[commit]))
                return history->is_bisection && !history->first_bad ? EXIT_FAILURE : EXIT_SUCCESS;
    return EXIT_CANNOT_MEASURE;
}

/* Gives whether it went to standard output. */
static bool write_file(struct output_file *file, const struct history *history,
                       void (*write)(FILE *stream, const struct history *history))
{
    bool is_stdout = file && strcmp(file->path, "-") == 0;

    if (file) {
        write(file->stream, history);
        output_file_commit(file);
    }
    return is_stdout;
}

int history_main(int argc, char **argv)
{
    struct history_options options = {0};

    cli_read_options(argc, argv, &history_syntax, &options);
    if (argc - optind < 1 || argc - optind > 2)
        die("there must be one range of commits, as in: steady history HEAD~20..HEAD");
    if (options.html && options.json && strcmp(options.html, options.json) == 0)
        die("two reports cannot both go to '%s'", options.html);
    options.request.range = argv[optind];
    options.request.suite.path = argv[optind + 1] ?: benchmarks_default_path();

    struct output_file *html = options.html ? output_file_open(options.html) : NULL;
    struct output_file *json = options.json ? output_file_open(options.json) : NULL;
    struct history history = history_run(&options.request);
    int status = exit_status(&history);
    bool takes_stdout = write_file(html, &history, history_write_html);

    takes_stdout |= write_file(json, &history, history_write_json);
    if (!takes_stdout || status)
        history_write_text(takes_stdout ? stderr : stdout, &history);
    if (fflush(stdout) != 0 || ferror(stdout))
        die("cannot write the report to standard output");
    history_free(&history);
    suite_settings_free(&options.request.suite.settings);
    return status;
}
