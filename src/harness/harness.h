/* A benchmark harness repeats each benchmark until some time has passed, so its total count says
 * nothing. But the times in its own report come from the virtual clock: they repeat, and follow a
 * change. Each harness is one file that fills in a `struct harness`, and a line in harnesses.def.
 */
#pragma once

#include "harness/figures.h"
#include "harness/setup.h"

struct harness {
    const char *name; /* for the key `harness` */

    /* How it is recognised. Either of the first two may be left out. */
    const char *texts_in_program[3]; /* an executable that is built with it has one of them */
    bool (*is_called_by)(char *const *words); /* they end in a null */
    const char *output_pattern;               /* a POSIX regular expression for its usual output */

    bool has_jit; /* so which code is timed is partly a seed's luck */

    /* Given the mark file, it times each benchmark outside marks and then within them. One run then
     * serves for both clocks, and a long start is not modelled. */
    bool times_twice;

    /* Makes it measure briefly, and write its report. */
    void (*set_up)(struct harness_setup *setup);
    const char *report_files; /* shell words; or null, if the report is its standard output */

    /* Gives null; or what is wrong with the report, allocated. If it is null, the harness makes
     * callgrind's client requests, and the figures are the counts of its dumps. */
    char *(*read)(const struct harness_report *report, struct figures *figures);
};

#define HARNESS(name) extern const struct harness name##_harness;
#include "harness/harnesses.def"
#undef HARNESS

#define HARNESS_AUTO "auto"

/* Null for "auto". Any other unknown name is fatal. */
const struct harness *harness_named(const char *option, const char *name);

/* These give null if they recognise none. Programs are looked for from `directory`, if any. */
const struct harness *harness_of_command(char *const *words, const char *directory);
const struct harness *harness_of_output(const char *text);
