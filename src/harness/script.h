/* One counted run of a harness: a shell script that runs its programs, and then sends their reports
 * to standard output. The reports' files lie in the run's private layer, at a path that is the same
 * every time. All that the programs print goes to standard error. */
#pragma once

#include "exact/exact.h"
#include "harness/programs.h"

struct harness_script {
    const struct harness_programs *programs;
    struct command_line command;
    unsigned clock_gain; /* 1 or more; the caller may raise it before the run starts */
    const char *function;
    bool marks_chosen;
};

/* `chosen` names the one benchmark to run, for a profile; or is null. `text` is for reports. */
struct harness_script harness_script_create(const struct harness_programs *programs,
                                            const char *chosen, const char *text);

/* Whether their script would speed up the clock. */
bool harness_programs_gain_clock(const struct harness_programs *programs);

/* Gives the job the script, which must outlive the run, and the settings that it needs. */
void harness_script_to_job(const struct harness_script *script, struct exact_job *job);

/* From all that the run wrote to standard output. Gives null; or what is wrong, allocated. */
char *harness_script_read(const struct harness_script *script, const struct exact_run *run,
                          const char *output, size_t length, struct figures *figures);
