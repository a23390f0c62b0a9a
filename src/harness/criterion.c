/* Rust's criterion, in a program that `cargo bench` has built. It gets a directory of its own, so
 * its earlier results are no input. */
#include <math.h>
#include <stdlib.h>

#include "harness/harness.h"

/* Version 0.3 takes only whole seconds, and a group's own times override the flags. */
enum {
    CLOCK_GAIN = 100
};

static void set_up(struct harness_setup *setup)
{
    setup_export(setup, "CRITERION_HOME=$report");
    if (!words_have(setup->words, "--bench"))
        setup_pass(setup, "--bench");
    if (!words_have(setup->words, "@(-n|--noplot)"))
        setup_pass(setup, "--noplot");
    if (!words_have(setup->words, "--nresamples*"))
        setup_pass(setup, "--nresamples 100");
    if (!words_have(setup->words, "--sample-size*"))
        setup_pass(setup, "--sample-size 10");
    if (!words_have(setup->words, "--@(measurement|warm-up)-time*")) {
        setup_pass(setup, setup->chosen ? "--warm-up-time 1 --measurement-time 10"
                                        : "--warm-up-time 1 --measurement-time 2");
        setup->clock_gain = CLOCK_GAIN;
    }
    if (setup->chosen)
        setup_pass_pattern(setup, "", setup->chosen);
}

/* Each benchmark.json is followed by its estimates.json. The slope is what criterion prints, where
 * it has one. */
static void read_document(json_t *document, struct figures *figures, void *context)
{
    char **name = context;
    json_t *slope = json_object_get(document, "slope");

    if (json_object_get(document, "full_id")) {
        free(*name);
        *name = xstrdup(member_text(document, "full_id"));
    } else if (*name) {
        figures_add(figures, *name,
                    member_number(json_is_object(slope) ? slope : json_object_get(document, "mean"),
                                  "point_estimate"),
                    NAN);
    }
}

static char *read_report(const struct harness_report *report, struct figures *figures)
{
    char *name = NULL, *problem = figures_read_json(report, figures, read_document, &name);

    free(name);
    return problem;
}

#define AT_DEPTH(levels) "$report/" levels "new/[be]*.json "

const struct harness criterion_harness = {
    .name = "criterion",
    .texts_in_program = {"CRITERION_HOME"},
    .output_pattern = " time: +\\[[^]]*s[^]]*\\]",
    .set_up = set_up,
    .report_files = AT_DEPTH("*/") AT_DEPTH("*/*/") AT_DEPTH("*/*/*/"),
    .read = read_report,
};
