/* The reports that `steady compare` and `steady check` share, and their options. */
#pragma once

#include "base/option.h"
#include "base/output_file.h"
#include "cli/annotation_options.h"
#include "compare/annotate.h"

struct verdict_output {
    struct output_file *file;
    void (*write)(FILE *stream, const struct comparison_report *report);
};

/* Zeroed memory is the text report alone. */
struct verdict_outputs {
    VECTOR(struct verdict_output) files;
    const char *revision, *machine;
    struct annotation_request annotation;
    bool takes_stdout;
};

extern const struct option_row verdict_option_rows[];

#define VERDICT_OPTION_GROUP(offset)                                                               \
    {                                                                                              \
        "Reports (a FILE of - is standard output, in place of the usual report)",                  \
            verdict_option_rows, offset                                                            \
    }

/* Refuses to show a function, for the reason given. */
void verdict_outputs_refuse_wishes(const struct verdict_outputs *outputs, const char *reason);

/* Writes them all, frees the report, and gives the exit status. */
int verdict_outputs_finish(struct verdict_outputs *outputs, struct comparison_report *report);
