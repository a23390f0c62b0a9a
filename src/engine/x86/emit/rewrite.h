/* Plain instructions that would give a wrong result if they were copied, and are too common to
 * step: an access through GS, which points to the tables, and an estimate such as `rcpps` on a host
 * whose own differ from the virtual CPU's. */
#pragma once

#include "engine/x86/emit/builder.h"

/* With the stolen registers loaded that the instruction uses. */
void rewrite_emit(struct builder *b, const struct instruction *instruction);
