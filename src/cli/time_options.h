/* The command line of `steady time`, which takes all of hyperfine's. */
#pragma once

#include "native/parameters.h"
#include "native/timing.h"
#include "report/time/time.h"

struct time_export {
    void (*write)(FILE *stream, const struct time_report *report);
    const char *path;
};

struct time_options {
    text_list commands;
    char **words; /* one more command, from after "--"; or null */
    const char *reference, *reference_name;
    parameter_list parameters;
    const char *shell;
    text_list variables;

    /* Each of these is given once for all commands, or once for each. */
    text_list names, hooks[HOOK_COUNT], outputs, saves;

    struct timing_plan plan;
    struct native_settings settings;
    struct time_report report;
    VECTOR(struct time_export) exports;
    bool silent; /* no text report */
};

/* Bad usage is fatal. */
struct time_options time_options_read(int argc, char **argv);
void time_options_free(struct time_options *options);
