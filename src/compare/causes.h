/* Where a change begins.
 *
 * A function that is called twice as often costs twice as much, and so do all that it calls; none
 * of them is to blame. So each function gets a *growth*, the share by which its calls rose, and a
 * cause is what that does not account for: more calls, dearer calls of a library, or more work of
 * its own. The blame only chooses and orders the causes. What a cause says is counted. */
#pragma once

#include "result/comparison.h"

/* The tables are matched, and `own_costs` has all their functions. */
cause_list causes_find(const struct cost_table tables[SIDES],
                       const function_change_list *own_costs);
