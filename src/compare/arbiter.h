/* The default verdict. A count is sharp, but can point the wrong way; modelled time points the
 * right way, but has an error. So time decides where it moves beyond its margin, and the count
 * elsewhere.
 */
#pragma once

#include "compare/judge.h"

/* How far relinking and sampling can move modelled time. */
#define TIME_MARGIN 0.03

/* What a harness reports for an iteration under the clock of instructions. */
#define INSTRUCTION_TIME_EVENT "instruction_time"

/* The results of a harness whose benchmarks run under a JIT have this setting. */
#define JIT_SETTING "jit"

bool event_is_modelled_time(const struct result_event *event);

/* The index of the event that would be heard beside the result's instructions, or -1. */
int arbiter_find_time(const struct result *result);

/* Weighs the judged changes against each other, if the criteria hear time and both are there. One
 * with a limit of its own, by name, keeps to that whatever the other says. */
void arbiter_weigh(struct comparison *comparison, const struct criteria *criteria);

/* Whether more seeds could hardly change what the time has to say. */
bool arbiter_time_is_settled(const struct comparison *comparison);

/* Whether time decides because of lines that bounce between cores. Moving data can cause that, but
 * it is no luck that the next link undoes. */
bool arbiter_blames_sharing(const struct comparison *comparison);

/* Sets the comparison's reason, once its verdicts are final. */
void arbiter_give_reason(struct comparison *comparison);
