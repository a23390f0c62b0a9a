/* The reports that `steady compare` and `steady check` share, and their options. */
#pragma once

#include <getopt.h>

#include "base/output_file.h"
#include "result/comparison.h"

enum verdict_option {
    VERDICT_OPTION_HTML = 0x3000,
    VERDICT_OPTION_MARKDOWN,
    VERDICT_OPTION_JSON,
    VERDICT_OPTION_BENCHER,
    VERDICT_OPTION_GITHUB,
    VERDICT_OPTION_LNT,
    VERDICT_OPTION_LIT,
    VERDICT_OPTION_REVISION,
};

// clang-format off
#define VERDICT_LONG_OPTIONS \
    {"html", required_argument, NULL, VERDICT_OPTION_HTML}, \
    {"export-markdown", required_argument, NULL, VERDICT_OPTION_MARKDOWN}, \
    {"export-json", required_argument, NULL, VERDICT_OPTION_JSON}, \
    {"export-bencher", required_argument, NULL, VERDICT_OPTION_BENCHER}, \
    {"export-github", required_argument, NULL, VERDICT_OPTION_GITHUB}, \
    {"export-lnt", required_argument, NULL, VERDICT_OPTION_LNT}, \
    {"export-lit", required_argument, NULL, VERDICT_OPTION_LIT}, \
    {"revision", required_argument, NULL, VERDICT_OPTION_REVISION}

#define VERDICT_OPTIONS_HELP \
    "Reports (a FILE of - is standard output, in place of the usual report):\n" \
    "      --html FILE        one page, with charts and a differential flame graph\n" \
    "      --export-markdown FILE  for a pull request\n" \
    "      --export-json FILE      verdicts, intervals and samples\n" \
    "      --export-bencher FILE   Bencher's metric format\n" \
    "      --export-github FILE    for github-action-benchmark\n" \
    "      --export-lit FILE       lit's JSON, for the LLVM test-suite's compare.py\n" \
    "      --export-lnt FILE       LNT's JSON; --revision N gives the run's order\n\n"
// clang-format on

/* Zeroed memory is the text report alone. */
struct verdict_outputs {
    struct output_file *files[VERDICT_OPTION_REVISION - VERDICT_OPTION_HTML];
    const char *revision;
    bool takes_stdout;
};

/* Opens the file at once, so that a bad path costs no time. Gives false for another option. */
bool verdict_outputs_apply(struct verdict_outputs *outputs, int code, const char *value);

static inline bool verdict_outputs_have_html(const struct verdict_outputs *outputs)
{
    return outputs->files[0] != NULL;
}

/* Writes them all, frees the report, and gives the exit status. */
int verdict_outputs_finish(struct verdict_outputs *outputs, struct comparison_report *report);
