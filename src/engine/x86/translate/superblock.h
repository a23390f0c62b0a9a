/* A superblock runs through conditional branches and calls, in the guest's order of instructions.
 * This is the translator's working state for one: superblock.c finds its extent and inner branches,
 * translate.c emits it, and calls.c its calls and returns. */
#pragma once

#include "engine/code/unit.h"
#include "engine/x86/emit/builder.h"
#include "engine/x86/instrument/instrument.h"

enum {
    MOST_INSTRUCTIONS = 200,
    NO_OP = -1
};

struct block_op {
    struct instruction instruction;
    int16_t target;                      /* the op that a direct branch goes to, if any */
    int16_t first_waiting, next_waiting; /* the branches that wait to be aimed at an op */
    bool is_target, has_lag, short_branch;
    int32_t lag;
    uint8_t *translation, *branch_end;
};

struct superblock {
    struct builder b;
    struct unit *unit; /* null when stepping */
    int count;
    guest_addr end;
    int first_far_call; /* the calls that wait for a thunk, by `next_waiting` */
    int landing_count;
    guest_addr landings[MOST_INSTRUCTIONS]; /* where its calls return */
    struct block_op ops[MOST_INSTRUCTIONS];
};

void superblock_decode(struct superblock *block, struct unit *unit, guest_addr address, int most);
void superblock_of_one(struct superblock *block, const struct instruction *instruction);

/* Whether the instruction is left to the run loop, to op. */
static inline bool superblock_leaves_at(const struct instruction *instruction)
{
    return instruction->special || instrument_stops_at(instruction);
}

static inline bool superblock_can_link(const struct superblock *block, guest_addr address)
{
    return block->unit && unit_contains(block->unit, address);
}

static inline struct entry *superblock_find_entry(const struct superblock *block,
                                                  guest_addr address)
{
    return superblock_can_link(block, address) ? entries_find(&block->unit->entries, address)
                                               : NULL;
}

/* Goes to a guest address, or to the one in r10 with no lag. */
void emit_goto(struct superblock *block, guest_addr target);
void emit_goto_indirect(struct superblock *block);

void emit_goto_entry(struct builder *b, const struct entry *entry);
