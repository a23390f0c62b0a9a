/* One benchmark of a harness, for a profile. */
#pragma once

#include "exact/exact.h"
#include "harness/harness.h"

/* As `exact_run_to_end`, but counts as little besides that benchmark as the harness allows. A null
 * harness is recognised. It is fatal if there is no such benchmark. */
struct exact_run *harness_run_one(const struct exact_job *job, const struct harness *harness,
                                  const char *name);
