#include "cli/verdict_outputs.h"

#include <stdlib.h>
#include <string.h>

#include "report/compare/compare.h"

/* Opens the file at once, so that a bad path costs no time. */
static void add_output(const struct option_use *use,
                       void (*write)(FILE *stream, const struct comparison_report *report))
{
    struct verdict_outputs *outputs = use->target;

    for (size_t i = 0; i < outputs->files.count; i++) {
        const struct verdict_output *other = &outputs->files.items[i];

        if (other->write == write)
            die("one kind of report is asked for twice: '%s' and '%s'", other->file->path,
                use->value);
        if (strcmp(other->file->path, use->value) == 0)
            die("two reports cannot both go to '%s'", use->value);
    }
    VECTOR_PUSH(&outputs->files, (struct verdict_output){output_file_open(use->value), write});
    outputs->takes_stdout |= strcmp(use->value, "-") == 0;
    outputs->annotation.has_page |= write == compare_write_html;
}

#define OUTPUT_HANDLER(format)                                                                     \
    static void add_##format(const struct option_use *use)                                         \
    {                                                                                              \
        add_output(use, compare_write_##format);                                                   \
    }

OUTPUT_HANDLER(html)
OUTPUT_HANDLER(markdown)
OUTPUT_HANDLER(json)
OUTPUT_HANDLER(bencher)
OUTPUT_HANDLER(bencher_1)
OUTPUT_HANDLER(github)
OUTPUT_HANDLER(lit)
OUTPUT_HANDLER(lnt)

#define OPTIONS struct verdict_outputs
const struct option_row verdict_option_rows[] = {
    {"html", 0, "FILE", "one page, with charts, annotated source and a differential flame graph",
     CALLS(add_html)},
    {"export-markdown", 0, "FILE", "for a pull request", CALLS(add_markdown)},
    {"export-json", 0, "FILE", "verdicts, intervals and samples", CALLS(add_json)},
    {"export-bencher", 0, "FILE", "Bencher's metric format, version 0", CALLS(add_bencher)},
    {"export-bencher-v1", 0, "FILE", "version 1, on which new projects start",
     CALLS(add_bencher_1)},
    {"export-github", 0, "FILE", "for github-action-benchmark", CALLS(add_github)},
    {"export-lit", 0, "FILE", "lit's JSON, for the LLVM test-suite's compare.py", CALLS(add_lit)},
    {"export-lnt", 0, "FILE", "LNT's JSON", CALLS(add_lnt)},
    {"revision", 0, "N", "the run's order, for LNT", SETS(revision)},
    {"machine", 0, "NAME", "its machine's name", SETS(machine)},
    {0},
};

void verdict_outputs_refuse_wishes(const struct verdict_outputs *outputs, const char *reason)
{
    if (annotation_is_wished(&outputs->annotation.wishes))
        die("--annotate, --assembly and --callers need a profile, %s", reason);
}

static int exit_status(const struct comparison_report *report)
{
    static const int statuses[] = {
        [STANDING_PASSED] = EXIT_SUCCESS,
        [STANDING_UNDECIDED] = 2,
        [STANDING_OVER_LIMIT] = EXIT_FAILURE,
        [STANDING_FAILED] = EXIT_CANNOT_MEASURE,
    };
    enum standing worst = STANDING_PASSED;

    for (size_t i = 0; i < report->comparisons.count; i++)
        if (comparison_standing(report->comparisons.items[i]) > worst)
            worst = comparison_standing(report->comparisons.items[i]);
    return statuses[worst];
}

int verdict_outputs_finish(struct verdict_outputs *outputs, struct comparison_report *report)
{
    int status = exit_status(report);

    report->revision = outputs->revision;
    report->machine = outputs->machine;
    /* Files come first: they must not be lost to a closed pipe on standard output. */
    for (size_t i = 0; i < outputs->files.count; i++) {
        outputs->files.items[i].write(outputs->files.items[i].file->stream, report);
        output_file_commit(outputs->files.items[i].file);
    }
    free(outputs->files.items);
    /* A status other than 0 always comes with its reason. */
    if (!outputs->takes_stdout || status)
        compare_write_text(outputs->takes_stdout ? stderr : stdout, report);
    if (fflush(stdout) != 0 || ferror(stdout))
        die("cannot write the report to standard output");
    comparison_report_free(report);
    return status;
}
