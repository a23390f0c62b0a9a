/* What a reader needs beside the verdict: which inputs differ, which functions moved, and what
 * weakens the numbers. */
#pragma once

#include "result/comparison.h"

/* Call it once, after the last `judge_changes`. */
void explain_comparison(struct comparison *comparison);

/* Self costs of the first event, added up by name and in order of name. They are on side A of each
 * item. */
typedef VECTOR(struct function_change) function_costs;
function_costs explain_costs_by_name(const struct profile *profile);
void function_costs_free(function_costs *costs);
