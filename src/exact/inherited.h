/* The descriptors above 2 that steady was started with, which are an input to each run.
 *
 * They are listed once, before the first run, so that none that a library opens later can reach a
 * program. Under --portable a run gets only those that its arguments name, as after the shell's
 * <(...): CI runners leak others. */
#pragma once

#include <spawn.h>

#include "exact/exact.h"

typedef VECTOR(int) descriptor_list;

/* Those that the job's program gets, in order. Free `items`. */
descriptor_list inherited_list(const struct exact_job *job);

/* Adds actions that close all above 2 but those and `kept`. A file that an earlier run was given
 * for reading is opened anew, at the offset that it had at first; the caller closes the descriptors
 * that this returns once the child has started. */
descriptor_list inherited_pass_on(const struct exact_job *job, const descriptor_list *kept,
                                  posix_spawn_file_actions_t *actions);

/* After a run: a pipe cannot be read twice. */
void inherited_add_caveats(const struct exact_job *job, struct result *result);
