#include "engine/x86/translate/superblock.h"

#include "engine/machine/settings.h"

enum {
    /* Up to here, copying code that is translated already is better than jumping to it. */
    DUPLICATED_INSTRUCTIONS = 24,
    USUAL_BYTES = 256,
};

/* Returns go to one place only, so what follows a call is translated there once. */
static bool has_landing(const struct superblock *block, guest_addr address)
{
    const struct entry *entry = superblock_find_entry(block, address);

    return entry && (block->unit->pairs_returns ? entry->call_bytes != 0 : entry->lag == 0);
}

static bool continues_after(const struct superblock *block, const struct instruction *last,
                            int most)
{
    if (block->count == most || settings->debug & DEBUG_SINGLE_BLOCKS ||
        superblock_leaves_at(last) || !unit_contains(block->unit, block->end))
        return false;
    if (instruction_is_call(last))
        return !has_landing(block, block->end);
    return instruction_falls_through(last) &&
           (block->count < DUPLICATED_INSTRUCTIONS || !superblock_find_entry(block, block->end));
}

static void start(struct superblock *block, struct unit *unit, guest_addr address)
{
    block->unit = unit;
    block->count = block->landing_count = 0;
    block->end = address;
    block->first_far_call = NO_OP;
}

static struct block_op *add_op(struct superblock *block)
{
    struct block_op *op = &block->ops[block->count++];

    op->target = op->first_waiting = NO_OP;
    op->is_target = op->has_lag = op->short_branch = false;
    return op;
}

static int find_op(const struct superblock *block, guest_addr address)
{
    int low = 0;

    if (address < block->ops[0].instruction.address || address >= block->end)
        return NO_OP;
    for (int left = block->count; left > 1; left -= left / 2)
        low += block->ops[low + left / 2].instruction.address <= address ? left / 2 : 0;
    return block->ops[low].instruction.address == address ? low : NO_OP;
}

void superblock_decode(struct superblock *block, struct unit *unit, guest_addr address, int most)
{
    int branch_count = 0;
    struct block_op *branches[MOST_INSTRUCTIONS];
    struct instruction *last;

    start(block, unit, address);
    entries_prefetch(&unit->entries, address);
    for (guest_addr ahead = address; ahead < address + USUAL_BYTES; ahead += HOST_LINE_BYTES)
        __builtin_prefetch(guest_pointer(ahead));
    do {
        struct block_op *op = branches[branch_count] = add_op(block);

        last = &op->instruction;
        decode(last, block->end, guest_pointer(block->end), unit->readable_end - block->end);
        if (UNLIKELY(instruction_pops_arguments(last)) && unit->pairs_returns &&
            !(settings->debug & DEBUG_PAIRED_RETURNS))
            last->special = SPECIAL_UNPAIRED;
        block->end += last->length;
        if (instruction_is_direct_branch(last))
            entries_prefetch(&unit->entries, last->target);
        if (instruction_is_call(last))
            entries_prefetch(&unit->entries, block->end);
        branch_count += instruction_is_direct_branch(last) & (last->kind != KIND_CALL);
    } while (continues_after(block, last, most));

    for (int i = 0; i < branch_count; i++) {
        int target = find_op(block, branches[i]->instruction.target);

        branches[i]->target = (int16_t)target;
        if (target != NO_OP)
            block->ops[target].is_target = true;
    }
}

void superblock_of_one(struct superblock *block, const struct instruction *instruction)
{
    start(block, NULL, instruction_end(instruction));
    add_op(block)->instruction = *instruction;
}
