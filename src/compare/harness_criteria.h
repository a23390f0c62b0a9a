/* How a benchmark of a harness is judged. It has two times for an iteration. That under the clock
 * of instructions is sharp, but blind to caches and branches. The forecast, under the clock of
 * modelled cycles, sees those but has a margin. */
#pragma once

#include "compare/arbiter.h"
#include "compare/plan.h"

#define FORECAST_EVENT "duration_time"
#define ALLOCATIONS_EVENT "allocations"

bool harness_rows_have_event(const char *name);

/* These two give criteria with lists of their own, whose names they only borrow. The first is for
 * the events of one of the harness's rows. */
struct criteria harness_criteria(const struct plan *plan, const struct result *result,
                                 size_t row_count);
struct criteria harness_criteria_copy(const struct criteria *criteria);
void harness_criteria_free(struct criteria *criteria);
