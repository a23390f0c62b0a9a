/* Branches within a superblock are linked at once, and others when they are first taken. A new
 * superblock takes on the lag of the branch that led to it, so that branch needs no charge.
 *
 * The budget is checked ahead of a branch that may be a stopping point. A check that fails only
 * leaves translated code: the run loop ops the last instruction or two, and decides. A branch
 * that is unlikely to be taken is left bare, and gets its charge and check on the way to its
 * target. */
#include "engine/x86/translate/translate.h"

#include "base/error.h"
#include "engine/code/table.h"
#include "engine/x86/instrument/copies.h"
#include "engine/x86/instrument/instrument.h"
#include "engine/x86/translate/calls.h"

/* Whether a forward branch over these ops is sure to fit in 8 bits. */
static bool is_short_way(const struct superblock *block, int from, int to)
{
    enum {
        MOST_FOR_A_JOIN = 2 * LONGEST_CHARGE_BYTES,
        MOST_FOR_OTHERS = 90
    };
    int bytes = MOST_FOR_A_JOIN;

    for (int i = from + 1; i < to && fits_8_bits(bytes); i++) {
        const struct instruction *instruction = &block->ops[i].instruction;
        bool copied = (instruction->kind == KIND_PLAIN || instruction->kind == KIND_NOP) &&
                      !instruction->rip_relative;

        if (instruction->reads || instruction->writes || instruction->x87 || instruction->rewrite)
            return false;
        bytes += (copied ? instruction->length : MOST_FOR_OTHERS) +
                 (block->ops[i].is_target ? MOST_FOR_A_JOIN : 0);
    }
    return fits_8_bits(bytes) && !block->unit->checks_itself && !instrument_watch;
}

static void emit_exit(struct builder *b, enum exit_kind kind, guest_addr target)
{
    builder_unpark(b);
    emit_jump(&b->out, builder_exit(b, kind, target)->code);
}

void emit_goto_indirect(struct superblock *block)
{
    struct emitter *e = &block->b.out;

    if (block->unit && table_covers(block->unit->start)) {
        emit_table_jump(e);
    } else {
        emit_store_32(e, &SLOTS->left_from, (uintptr_t)e->at);
        emit_jump_through(e, &SLOTS->to_miss);
    }
}

void emit_goto_entry(struct builder *b, const struct entry *entry)
{
    builder_set_lag(b, entry->lag);
    emit_jump(&b->out, entry_code(entry));
}

void emit_goto(struct superblock *block, guest_addr target)
{
    struct builder *b = &block->b;
    const struct entry *entry = superblock_find_entry(block, target);

    builder_join(b);
    if (entry) {
        emit_goto_entry(b, entry);
    } else if (!block->unit) {
        emit_exit(b, EXIT_ONWARD, target);
    } else if (!unit_contains(block->unit, target)) {
        builder_set_lag(b, 0);
        emit_guest_address(&b->out, R10, target);
        emit_goto_indirect(block);
    } else {
        struct exit *exit = builder_exit(b, EXIT_JUMP, target);

        if (crosses_line(b->out.at, sizeof(uint64_t)))
            emit_nop(&b->out, -(uintptr_t)b->out.at % HOST_LINE_BYTES);
        exit_set_patch(exit, b->out.at);
        emit_jump(&b->out, exit->code);
        b->out.at += LONGEST_CHARGE_BYTES;
    }
}

/* Compilers put what is rare far away, and a loop's head has been run before its end is. */
static bool is_unlikely(const struct superblock *block, const struct block_op *branch)
{
    enum {
        NEAR_BYTES = 1024
    };
    const struct instruction *instruction = &branch->instruction;

    return instruction_is_conditional(instruction) && branch->target == NO_OP &&
           superblock_can_link(block, instruction->target) &&
           (instruction->target - instruction->address + NEAR_BYTES > 2UL * NEAR_BYTES ||
            !superblock_find_entry(block, instruction->target));
}

/* Settles the lag and checks the budget for a branch that is `ahead` instructions from done. This
 * goes in front of the compare if there is one, or the two would no longer fuse. */
static void prepare_branch(struct superblock *block, const struct block_op *branch, guest_addr rip,
                           int ahead)
{
    const struct instruction *instruction = &branch->instruction;
    struct builder *b = &block->b;

    if (is_unlikely(block, branch)) {
        builder_unpark(b);
        return;
    }
    if (instruction_is_indirect_branch(instruction)) {
        builder_set_lag(b, -ahead);
    } else if (branch->target != NO_OP) {
        if (block->ops[branch->target].has_lag)
            builder_set_lag(b, block->ops[branch->target].lag - ahead);
    } else if (instruction_is_conditional(instruction)) {
        const struct entry *entry = superblock_find_entry(block, instruction->target);

        if (entry)
            builder_set_lag(b, entry->lag - ahead);
    }
    if (block->unit && instruction_is_stopping_point(instruction))
        builder_check_budget(b, rip, ahead);
    builder_unpark(b);
}

/* Emits the branch without its aim: a displacement of 8 or 32 bits ends it. */
static void emit_condition(struct builder *b, const struct instruction *instruction, bool is_short)
{
    uint8_t opcode = instruction->bytes[instruction->opcode_at];

    if (instruction->kind == KIND_LOOP) {
        if (instruction->short_address)
            EMIT(&b->out, 0x67);
        EMIT(&b->out, opcode, 2, 0xeb, 0);

        uint8_t *jump = b->out.at;
        emit_keep_patchable(&b->out, JUMP_BYTES);
        EMIT(&b->out, 0xe9, 0, 0, 0, 0);
        jump[-1] = b->out.at - jump;
    } else if (is_short) {
        EMIT(&b->out, 0x70 | (opcode & 0x0f), 0);
    } else {
        emit_keep_patchable(&b->out, JUMP_BYTES + 1);
        EMIT(&b->out, 0x0f, 0x80 | (opcode & 0x0f), 0, 0, 0, 0);
    }
}

static void aim_branch(const struct block_op *branch, const uint8_t *target)
{
    if (!branch->short_branch) {
        patch_32(branch->branch_end, target);
        return;
    }
    CHECK(fits_8_bits(target - branch->branch_end), "a short branch at %#lx does not reach",
          branch->instruction.address);
    branch->branch_end[-1] = target - branch->branch_end;
}

/* Where a conditional branch goes to leave the superblock. */
static const uint8_t *way_out(struct superblock *block, const struct block_op *branch)
{
    struct builder *b = &block->b;
    guest_addr target = branch->instruction.target;
    const struct entry *entry = superblock_find_entry(block, target);
    bool owes_check =
        instruction_is_stopping_point(&branch->instruction) && is_unlikely(block, branch);

    if (entry && entry->lag == b->lag && !owes_check)
        return entry_code(entry);
    if (!block->unit)
        return builder_exit(b, EXIT_ONWARD, target)->code;
    if (unit_contains(block->unit, target)) {
        struct exit *exit =
            builder_exit(b, owes_check ? EXIT_UNCHECKED_BRANCH : EXIT_BRANCH, target);

        exit_set_patch(exit, branch->branch_end);
        return exit->code;
    }

    struct builder hot = *b;
    uint8_t *start = b->out.at = b->arena->cold;
    emit_goto(block, target);
    b->arena->cold = b->out.at;
    *b = hot;
    return start;
}

static void emit_conditional(struct superblock *block, int index)
{
    struct builder *b = &block->b;
    struct block_op *branch = &block->ops[index];
    struct block_op *target = branch->target == NO_OP ? NULL : &block->ops[branch->target];

    builder_unpark(b);
    b->lag++;
    if (target && branch->instruction.kind == KIND_CONDITIONAL)
        branch->short_branch = target > branch ? is_short_way(block, index, branch->target)
                                               : fits_8_bits(target->translation - (b->out.at + 2));
    emit_condition(b, &branch->instruction, branch->short_branch);
    branch->branch_end = b->out.at;
    if (!target) {
        aim_branch(branch, way_out(block, branch));
    } else if (target <= branch) {
        aim_branch(branch, target->translation);
    } else {
        target->has_lag = true;
        target->lag = b->lag;
        branch->next_waiting = target->first_waiting;
        target->first_waiting = (int16_t)index;
    }
}

static void emit_jump_op(struct superblock *block, const struct block_op *op)
{
    struct builder *b = &block->b;

    if (op->instruction.kind == KIND_JUMP_INDIRECT)
        builder_load_target(b, &op->instruction);
    b->lag++;
    if (op->instruction.kind == KIND_JUMP_INDIRECT)
        emit_goto_indirect(block);
    else if (op->target != NO_OP)
        emit_jump(&b->out, block->ops[op->target].translation);
    else
        emit_goto(block, op->instruction.target);
}

/* Whether the guest's r10 and r11 would take turns in one register so often, before the next
 * branch, that parking the counter is cheaper. */
static bool uses_both_stolen(const struct superblock *block, int index)
{
    enum {
        LOOK_AHEAD = 24,
        MOST_RELOADS = 2
    };
    unsigned held = STOLEN_R11, reloads = 0;

    for (int i = index + 1; i < MIN(block->count, index + LOOK_AHEAD); i++) {
        const struct instruction *instruction = &block->ops[i].instruction;
        unsigned used = instruction->reads | instruction->writes;

        if (block->ops[i].is_target || instruction->kind > KIND_NOP)
            break;
        if (used == (STOLEN_R10 | STOLEN_R11))
            return true;
        reloads += instruction->reads && used != held;
        held = used ?: held;
    }
    return reloads > MOST_RELOADS;
}

static void emit_op(struct superblock *block, int index)
{
    const struct instruction *instruction = &block->ops[index].instruction;
    struct builder *b = &block->b;

    if (instruction->kind <= KIND_NOP) {
        if (UNLIKELY(instruction->r11_fields) && instruction->kind == KIND_PLAIN && !b->is_parked &&
            !instrument_adds_code() && uses_both_stolen(block, index))
            builder_load_stolen(b, instruction->reads, instruction->writes);
        (UNLIKELY(instrument_watch == WATCH_COPIES) ? copies_emit : builder_copy)(b, instruction);
    } else if (instruction_is_conditional(instruction)) {
        emit_conditional(block, index);
    } else if (instruction->kind == KIND_SYSCALL || instruction->kind == KIND_PAUSE) {
        b->lag++;
        emit_exit(b, instruction->kind == KIND_SYSCALL ? EXIT_SYSCALL : EXIT_PAUSE,
                  instruction_end(instruction));
    } else if (instruction->kind == KIND_TIME_STAMP) {
        builder_read_clock(b, instruction);
        emit_goto(block, instruction_end(instruction));
    } else if (instruction_is_call(instruction)) {
        emit_call(block, index);
    } else if (instruction->kind == KIND_RETURN) {
        emit_return(block, instruction);
    } else {
        emit_jump_op(block, &block->ops[index]);
    }
}

static void emit_label(struct superblock *block, struct block_op *op)
{
    struct builder *b = &block->b;

    builder_join(b);
    if (op->has_lag)
        builder_set_lag(b, op->lag);
    op->has_lag = true;
    op->lag = b->lag;
    op->translation = b->out.at;
    for (int i = op->first_waiting; i != NO_OP; i = block->ops[i].next_waiting)
        aim_branch(&block->ops[i], op->translation);
    if (!superblock_find_entry(block, op->instruction.address))
        entries_set(&block->unit->entries, op->instruction.address, op->translation, op->lag);
}

static bool fuses_with_next(const struct superblock *block, int index)
{
    const struct block_op *next = &block->ops[index + 1];

    return block->unit && index + 1 < block->count && block->ops[index].instruction.fuses &&
           next->instruction.kind == KIND_CONDITIONAL && !next->is_target &&
           !block->unit->checks_itself;
}

/* Code that checks itself can leave ahead of any instruction, with no site to take a count back. */
static bool begins_stretch(const struct superblock *block, int index)
{
    return index == 0 || block->ops[index].is_target ||
           instruction_is_call(&block->ops[index - 1].instruction) ||
           (instrument_watch == WATCH_EXECUTIONS && block->unit && block->unit->checks_itself);
}

static void emit_ops(struct superblock *block)
{
    bool prepared = false;

    for (int i = 0; i < block->count; i++) {
        struct block_op *op = &block->ops[i];
        const struct instruction *instruction = &op->instruction;

        if (op->is_target)
            emit_label(block, op);
        if (block->unit && superblock_leaves_at(instruction)) {
            emit_exit(&block->b, EXIT_SPECIAL, instruction->address);
            return;
        }
        if (block->unit && block->unit->checks_itself)
            builder_check_bytes(&block->b, instruction);
        if (instrument_adds_code())
            instrument_before(&block->b, instruction, begins_stretch(block, i));

        bool is_branch = instruction_is_direct_branch(instruction) ||
                         instruction_is_indirect_branch(instruction);
        if (is_branch && !prepared)
            prepare_branch(block, op, instruction->address, 1);
        prepared = fuses_with_next(block, i);
        if (prepared)
            prepare_branch(block, op + 1, instruction->address, 2);
        emit_op(block, i);
        if (instrument_watch & (WATCH_REPEATS | WATCH_STACK))
            instrument_after(&block->b);
    }
    if (instruction_falls_through(&block->ops[block->count - 1].instruction))
        emit_goto(block, block->end);
}

static void emit_superblock(struct superblock *block, struct arena *arena, int32_t lag)
{
    if (block->unit) {
        arena_prepare(arena);
        unit_note_translated(block->unit, block->ops[0].instruction.address, block->end);
    }
    block->b = builder_open(arena, lag);
    emit_ops(block);
    emit_call_thunks(block);
    instrument_end_superblock();
    builder_close(&block->b);
    publish_landings(block);
}

static struct superblock the_block;

struct entry *translate_superblock(struct unit *unit, guest_addr start, int32_t lag)
{
    superblock_decode(&the_block, unit, start, MOST_INSTRUCTIONS);
    entries_set(&unit->entries, start, unit->arena->code, lag);
    emit_superblock(&the_block, unit->arena, lag);
    return entries_find(&unit->entries, start);
}

bool translate_short_tail(struct unit *unit, guest_addr start, int32_t lag)
{
    enum {
        SHORT_INSTRUCTIONS = 12
    };

    superblock_decode(&the_block, unit, start, SHORT_INSTRUCTIONS);

    const struct instruction *last = &the_block.ops[the_block.count - 1].instruction;
    if (last->kind != KIND_RETURN && last->kind != KIND_JUMP_INDIRECT && last->kind != KIND_JUMP)
        return false;
    emit_superblock(&the_block, unit->arena, lag);
    return true;
}

const uint8_t *translate_step(const struct instruction *instruction)
{
    arena_clear(&step_arena);
    superblock_of_one(&the_block, instruction);
    emit_superblock(&the_block, &step_arena, 0);
    return step_arena.code_start;
}
