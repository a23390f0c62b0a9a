/* The profile of an exact run.
 *
 *     job.profile = PROFILE_FLAT;
 *     run = exact_run_to_end(&job);
 *     if (exact_finished(run))
 *         profile = exact_profile(run, false);
 *
 * The run's counts are the same as without a profile, and parallel runs work as usual. */
#pragma once

#include "exact/exact.h"
#include "result/profile.h"

/* For a finished run. Looking up the source lines of the system's libraries takes longer. Free it
 * with `profile_free`. */
struct profile *exact_profile(const struct exact_run *run, bool with_all_lines);

/* Whether the engine counts the event by instruction. */
bool exact_profile_takes(const struct exact_event *event);

/* Whether the profile's total is the run's. Threads overlap in time, and processes in memory. */
bool exact_profile_adds_up(const struct exact_event *event);
