/* From the verdicts on the events to the one on the comparison. A comparison passes only if both
 * sides did the same work, and every event is shown to be within its limit. Whatever stands in the
 * way becomes a doubt, with advice. */
#pragma once

#include "compare/judge.h"

/* Judges the sides, explains the changes and raises the doubts. Call it once, when all is measured.
 */
void conclude_comparison(struct comparison *comparison, const struct criteria *criteria);

/* A benchmark that only the baseline has. */
struct comparison *conclude_removed(const char *name, const struct criteria *criteria);
