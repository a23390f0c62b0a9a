/* Compares two results that were saved earlier. */
#pragma once

#include "compare/judge.h"

/* Whether an operand of `steady compare` names a saved result rather than a command. */
bool saved_is_named(const char *operand);

/* Gives the comparison its sides and changes, or fails it. A bad file is fatal. */
void saved_compare(const char *const paths[SIDES], struct criteria criteria,
                   struct comparison *comparison);
