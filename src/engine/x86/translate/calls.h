/* Calls and returns. The guest's stack only ever shows the guest's own return addresses. */
#pragma once

#include "engine/code/table.h"
#include "engine/x86/translate/superblock.h"

enum {
    PROLOGUE_BYTES = 4
};

/* With the lag settled and the budget checked. */
void emit_call(struct superblock *block, int index);
void emit_return(struct superblock *block, const struct instruction *instruction);

/* At the end of the superblock. */
void emit_call_thunks(struct superblock *block);

/* Lets returns reach the superblock, once it is whole. */
void publish_landings(struct superblock *block);

/* What a paired call runs first, and what a paired return to `address` does. */
void emit_prologue(struct emitter *e);
void emit_landing(struct emitter *e, guest_addr address);
