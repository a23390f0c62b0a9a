/* Where a run's counts cover less or more than was asked. */
#pragma once

#include "exact/exact.h"

/* Whether a heap event's count would mislead, as a runtime's own heap holds what it stands for. */
bool coverage_hides_heap(const struct exact_run *run, uint64_t count);

void coverage_add_caveats(struct result *result, const struct exact_run *run);
