/* Compares two results, or two baselines, that were saved earlier. */
#pragma once

#include "compare/judge.h"

/* Whether an operand of `steady compare` names a saved result rather than a command. */
bool saved_is_named(const char *operand);

/* Fills in the report from two results or two baselines. A bad file is fatal. */
void saved_compare(const char *const paths[SIDES], struct criteria criteria,
                   struct comparison_report *report);
