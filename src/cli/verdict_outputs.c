#include "cli/verdict_outputs.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "report/compare/compare.h"

/* In the order of `enum verdict_option`. */
static void (*const writers[])(FILE *stream, const struct comparison_report *report) = {
    compare_write_html,   compare_write_markdown, compare_write_json, compare_write_bencher,
    compare_write_github, compare_write_lnt,      compare_write_lit,
};

bool verdict_outputs_apply(struct verdict_outputs *outputs, int code, const char *value)
{
    if (code == VERDICT_OPTION_REVISION)
        outputs->revision = value;
    if (code < VERDICT_OPTION_HTML || code >= VERDICT_OPTION_REVISION)
        return code == VERDICT_OPTION_REVISION;

    struct output_file **file = &outputs->files[code - VERDICT_OPTION_HTML];

    if (*file)
        die("one kind of report is asked for twice: '%s' and '%s'", (*file)->path, value);
    for (size_t i = 0; i < COUNT_OF(writers); i++)
        if (outputs->files[i] && strcmp(outputs->files[i]->path, value) == 0)
            die("two reports cannot both go to '%s'", value);
    *file = output_file_open(value);
    outputs->takes_stdout |= strcmp(value, "-") == 0;
    return true;
}

static int exit_status(const struct comparison_report *report)
{
    int status = EXIT_SUCCESS;

    for (size_t i = 0; i < report->comparisons.count; i++) {
        if (report->comparisons.items[i]->failure)
            return EXIT_CANNOT_MEASURE;
        if (comparison_is_over_limit(report->comparisons.items[i]))
            status = EXIT_FAILURE;
    }
    return status;
}

int verdict_outputs_finish(struct verdict_outputs *outputs, struct comparison_report *report)
{
    int status = exit_status(report);

    report->revision = outputs->revision;
    /* Files come first: they must not be lost to a closed pipe on standard output. */
    for (size_t i = 0; i < COUNT_OF(writers); i++) {
        if (outputs->files[i]) {
            writers[i](outputs->files[i]->stream, report);
            output_file_commit(outputs->files[i]);
        }
    }
    /* A status other than 0 always comes with its reason. */
    if (!outputs->takes_stdout || status)
        compare_write_text(outputs->takes_stdout ? stderr : stdout, report);
    if (fflush(stdout) != 0 || ferror(stdout))
        die("cannot write the report to standard output");
    comparison_report_free(report);
    return status;
}
