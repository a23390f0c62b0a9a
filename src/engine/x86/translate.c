/* A superblock runs through conditional branches and calls, and keeps the guest's order of
 * instructions. Branches within it are linked at once, and others when they are first taken. A new
 * superblock takes on the lag of the branch that led to it, so that branch needs no charge.
 *
 * The budget is checked ahead of every branch that may be a stopping point. A check that fails only
 * leaves translated code: the run loop steps the last instruction or two, and decides. */
#include "engine/x86/translate.h"

#include "base/error.h"
#include "engine/x86/instrument.h"
#include "engine/x86/machine.h"
#include "engine/x86/table.h"

enum {
    MOST_INSTRUCTIONS = 200,
    /* Up to here, copying code that is translated already is better than jumping to it. */
    DUPLICATED_INSTRUCTIONS = 24,
    NO_STEP = -1,
};

struct step {
    struct instruction instruction;
    int16_t target; /* the step that a direct branch goes to, if it is in the superblock */
    int16_t first_waiting, next_waiting; /* the branches that wait to be aimed at a step */
    bool is_target, has_lag, short_branch;
    int32_t lag;
    uint8_t *host, *branch_end;
};

struct superblock {
    struct builder b;
    struct unit *unit; /* null when stepping */
    int count;
    guest_addr end;
    struct step steps[MOST_INSTRUCTIONS];
};

static bool is_call(const struct instruction *instruction)
{
    return instruction->kind == KIND_CALL || instruction->kind == KIND_CALL_INDIRECT;
}

static bool is_conditional(const struct instruction *instruction)
{
    return instruction->kind == KIND_CONDITIONAL || instruction->kind == KIND_LOOP;
}

static bool falls_through(const struct instruction *instruction)
{
    return instruction->kind <= KIND_NOP || is_conditional(instruction);
}

static struct entry *find_entry(const struct superblock *block, guest_addr address)
{
    return block->unit && unit_contains(block->unit, address)
               ? entries_find(&block->unit->entries, address)
               : NULL;
}

static bool continues_after(const struct superblock *block, const struct instruction *last)
{
    int most = machine.debug & DEBUG_SINGLE_BLOCKS ? 1 : MOST_INSTRUCTIONS;

    if (block->count == most || last->special || !unit_contains(block->unit, block->end))
        return false;
    if (is_call(last)) {
        const struct entry *landing = find_entry(block, block->end);

        return !landing || landing->lag != 0;
    }
    return falls_through(last) &&
           (block->count < DUPLICATED_INSTRUCTIONS || !find_entry(block, block->end));
}

static void start_step(struct step *step)
{
    step->target = step->first_waiting = NO_STEP;
    step->is_target = step->has_lag = step->short_branch = false;
}

static void decode_superblock(struct superblock *block, guest_addr start)
{
    struct step *step;

    block->count = 0;
    block->end = start;
    do {
        step = &block->steps[block->count++];
        start_step(step);
        decode(&step->instruction, block->end, guest_pointer(block->end),
               block->unit->readable_end - block->end);
        block->end += step->instruction.length;
    } while (continues_after(block, &step->instruction));
}

static int find_step(const struct superblock *block, guest_addr address)
{
    int low = 0, high = block->count;

    if (address < block->steps[0].instruction.address || address >= block->end)
        return NO_STEP;
    while (high - low > 1) {
        int middle = (low + high) / 2;

        *(block->steps[middle].instruction.address <= address ? &low : &high) = middle;
    }
    return block->steps[low].instruction.address == address ? low : NO_STEP;
}

static void find_inner_branches(struct superblock *block)
{
    for (int i = 0; i < block->count; i++) {
        struct step *step = &block->steps[i];
        const struct instruction *instruction = &step->instruction;

        if (instruction->special ||
            !(is_conditional(instruction) || instruction->kind == KIND_JUMP))
            continue;
        step->target = (int16_t)find_step(block, instruction->target);
        if (step->target != NO_STEP)
            block->steps[step->target].is_target = true;
    }
}

/* Whether a forward branch over these steps is sure to fit in 8 bits. */
static bool is_short_way(const struct superblock *block, int from, int to)
{
    enum {
        MOST_FOR_A_JOIN = 2 * LONGEST_CHARGE_BYTES,
        MOST_FOR_OTHERS = 64
    };
    int bytes = MOST_FOR_A_JOIN;

    for (int i = from + 1; i < to && fits_8_bits(bytes); i++) {
        const struct instruction *instruction = &block->steps[i].instruction;
        bool copied = instruction->kind <= KIND_NOP && !instruction->reads &&
                      !instruction->writes && !instruction->x87 && !instruction->rip_relative;

        if (!copied && (instruction->reads || instruction->writes || instruction->x87))
            return false;
        bytes += (copied ? instruction->length : MOST_FOR_OTHERS) +
                 (block->steps[i].is_target ? MOST_FOR_A_JOIN : 0);
    }
    return fits_8_bits(bytes) && !block->unit->checks_itself && !instrument_watch;
}

static void emit_exit(struct builder *b, enum exit_kind kind, guest_addr target)
{
    builder_unpark(b);
    emit_jump(&b->out, builder_exit(b, kind, target)->code);
}

/* Goes to the guest address in r10, with no lag. */
static void emit_indirect(struct superblock *block)
{
    if (block->unit && table_covers(block->unit->start))
        emit_table_jump(&block->b.out);
    else
        emit_jump_through(&block->b.out, &SLOTS->to_miss);
}

static void emit_goto_entry(struct builder *b, const struct entry *entry)
{
    builder_set_lag(b, entry->lag);
    emit_jump(&b->out, entry_code(entry));
}

static void emit_goto(struct superblock *block, guest_addr target)
{
    struct builder *b = &block->b;
    const struct entry *entry = find_entry(block, target);

    builder_join(b);
    if (entry) {
        emit_goto_entry(b, entry);
    } else if (!block->unit) {
        emit_exit(b, EXIT_ONWARD, target);
    } else if (!unit_contains(block->unit, target)) {
        builder_set_lag(b, 0);
        emit_constant(&b->out, R10, target);
        emit_indirect(block);
    } else {
        struct exit *exit = builder_exit(b, EXIT_JUMP, target);

        exit->patch = (uintptr_t)b->out.at;
        emit_jump(&b->out, exit->code);
        b->out.at += LONGEST_CHARGE_BYTES;
    }
}

/* Settles the lag and checks the budget for a branch that is `ahead` instructions from done. This
 * goes in front of the compare if there is one, or the two would no longer fuse. */
static void prepare_branch(struct superblock *block, const struct step *branch, guest_addr rip,
                           int ahead)
{
    const struct instruction *instruction = &branch->instruction;
    struct builder *b = &block->b;

    if (instruction_is_indirect_branch(instruction)) {
        builder_set_lag(b, -ahead);
    } else if (branch->target != NO_STEP) {
        if (block->steps[branch->target].has_lag)
            builder_set_lag(b, block->steps[branch->target].lag - ahead);
    } else if (is_conditional(instruction)) {
        const struct entry *entry = find_entry(block, instruction->target);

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
        EMIT(&b->out, opcode, 2, 0xeb, JUMP_BYTES, 0xe9, 0, 0, 0, 0);
    } else if (is_short) {
        EMIT(&b->out, 0x70 | (opcode & 0x0f), 0);
    } else {
        EMIT(&b->out, 0x0f, 0x80 | (opcode & 0x0f), 0, 0, 0, 0);
    }
}

static void aim_branch(const struct step *branch, const uint8_t *target)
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
static const uint8_t *way_out(struct superblock *block, const struct step *branch)
{
    struct builder *b = &block->b;
    guest_addr target = branch->instruction.target;
    const struct entry *entry = find_entry(block, target);

    if (entry && entry->lag == b->lag)
        return entry_code(entry);
    if (!block->unit)
        return builder_exit(b, EXIT_ONWARD, target)->code;
    if (unit_contains(block->unit, target)) {
        struct exit *exit = builder_exit(b, EXIT_BRANCH, target);

        exit->patch = (uintptr_t)branch->branch_end;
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
    struct step *branch = &block->steps[index];
    struct step *target = branch->target == NO_STEP ? NULL : &block->steps[branch->target];

    builder_unpark(b);
    b->lag++;
    if (target && branch->instruction.kind == KIND_CONDITIONAL)
        branch->short_branch = target > branch ? is_short_way(block, index, branch->target)
                                               : fits_8_bits(target->host - (b->out.at + 2));
    emit_condition(b, &branch->instruction, branch->short_branch);
    branch->branch_end = b->out.at;
    if (!target) {
        aim_branch(branch, way_out(block, branch));
    } else if (target <= branch) {
        aim_branch(branch, target->host);
    } else {
        target->has_lag = true;
        target->lag = b->lag;
        branch->next_waiting = target->first_waiting;
        target->first_waiting = (int16_t)index;
    }
}

static void emit_push_return(struct builder *b, const struct instruction *call)
{
    builder_site(b, call->address, REG_COUNT);
    emit_push(&b->out, instruction_end(call));
}

/* The guest's stack holds the guest's own return addresses:
 *
 *     call f    push guest_return ; jmp f
 *     jmp X     mov r10, X ; jmp gs:[r10*8]
 *     ret       pop r10 ; jmp gs:[r10*8]
 */
static void emit_transfer(struct superblock *block, const struct step *step)
{
    const struct instruction *instruction = &step->instruction;
    struct builder *b = &block->b;

    if (instruction->kind == KIND_RETURN) {
        builder_site(b, instruction->address, REG_COUNT);
        emit_pop_scratch(&b->out);
        if (instruction_return_pops(instruction))
            emit_add(&b->out, RSP, instruction_return_pops(instruction));
    } else if (instruction_is_indirect_branch(instruction)) {
        builder_load_target(b, instruction);
    }
    if (is_call(instruction))
        emit_push_return(b, instruction);
    b->lag++;
    if (instruction_is_indirect_branch(instruction))
        emit_indirect(block);
    else if (step->target != NO_STEP)
        emit_jump(&b->out, block->steps[step->target].host);
    else
        emit_goto(block, instruction->target);
    b->holds_r10 = false;
}

static void emit_step(struct superblock *block, int index)
{
    const struct instruction *instruction = &block->steps[index].instruction;
    struct builder *b = &block->b;

    if (instruction->kind <= KIND_NOP) {
        builder_copy(b, instruction);
    } else if (is_conditional(instruction)) {
        emit_conditional(block, index);
    } else if (instruction->kind == KIND_SYSCALL || instruction->kind == KIND_PAUSE) {
        b->lag++;
        emit_exit(b, instruction->kind == KIND_SYSCALL ? EXIT_SYSCALL : EXIT_PAUSE,
                  instruction_end(instruction));
    } else {
        emit_transfer(block, &block->steps[index]);
    }
}

static void emit_landing(struct superblock *block, guest_addr address)
{
    struct builder *b = &block->b;

    b->lag = 0;
    unit_publish(block->unit, address, entries_set(&block->unit->entries, address, b->out.at, 0));
}

static void emit_label(struct superblock *block, struct step *step)
{
    struct builder *b = &block->b;

    builder_join(b);
    if (step->has_lag)
        builder_set_lag(b, step->lag);
    step->has_lag = true;
    step->lag = b->lag;
    step->host = b->out.at;
    for (int i = step->first_waiting; i != NO_STEP; i = block->steps[i].next_waiting)
        aim_branch(&block->steps[i], step->host);
    if (!find_entry(block, step->instruction.address))
        entries_set(&block->unit->entries, step->instruction.address, step->host, step->lag);
}

static bool fuses_with_next(const struct superblock *block, int index)
{
    const struct step *next = &block->steps[index + 1];

    return index + 1 < block->count && block->steps[index].instruction.fuses &&
           next->instruction.kind == KIND_CONDITIONAL && !next->is_target &&
           !block->unit->checks_itself;
}

static void emit_superblock(struct superblock *block)
{
    bool prepared = false;

    for (int i = 0; i < block->count; i++) {
        struct step *step = &block->steps[i];
        const struct instruction *instruction = &step->instruction;

        if (i > 0 && is_call(&step[-1].instruction))
            emit_landing(block, instruction->address);
        if (step->is_target)
            emit_label(block, step);
        if (block->unit && (instruction->special || instrument_stops_at(instruction->address))) {
            emit_exit(&block->b, EXIT_SPECIAL, instruction->address);
            return;
        }
        if (block->unit && block->unit->checks_itself)
            builder_check_bytes(&block->b, instruction);
        if (instrument_watch & WATCH_STRETCHES)
            instrument_before(&block->b, instruction, i == 0 || step->is_target);

        bool is_branch = instruction_is_direct_branch(instruction) ||
                         instruction_is_indirect_branch(instruction);
        if (is_branch && !prepared)
            prepare_branch(block, step, instruction->address, 1);
        prepared = fuses_with_next(block, i);
        if (prepared)
            prepare_branch(block, step + 1, instruction->address, 2);
        emit_step(block, i);
        if (instrument_watch & WATCH_REPEATS)
            instrument_after(&block->b);
    }
    if (falls_through(&block->steps[block->count - 1].instruction))
        emit_goto(block, block->end);
}

static struct superblock the_block;

struct entry *translate_superblock(struct unit *unit, guest_addr start, int32_t lag)
{
    struct superblock *block = &the_block;

    block->unit = unit;
    block->b = builder_open(unit->arena, lag);
    decode_superblock(block, start);
    find_inner_branches(block);
    unit_note_translated(unit, start, block->end);
    entries_set(&unit->entries, start, block->b.out.at, lag);
    emit_superblock(block);
    instrument_end_superblock();
    builder_close(&block->b);
    return entries_find(&unit->entries, start);
}

struct entry *translate_link(struct unit *unit, const struct exit *exit)
{
    struct entry *entry = entries_find(&unit->entries, exit->target);
    uint8_t *patch = (uint8_t *)(uintptr_t)exit->patch;
    struct builder b = builder_open(unit->arena, exit->lag);

    if (exit->kind == EXIT_BRANCH) {
        if (!entry) {
            entry = translate_superblock(unit, exit->target, exit->lag);
            patch_32(patch, entry_code(entry));
        } else if (entry->lag == exit->lag) {
            patch_32(patch, entry_code(entry));
        } else {
            patch_32(patch, b.out.at);
            emit_goto_entry(&b, entry);
            builder_close(&b);
        }
        return entry;
    }
    if (!entry && patch + JUMP_BYTES + LONGEST_CHARGE_BYTES == unit->arena->code) {
        unit->arena->code = patch; /* the jump is the last thing made, so the target replaces it */
        return translate_superblock(unit, exit->target, exit->lag);
    }
    if (!entry)
        entry = translate_superblock(unit, exit->target, exit->lag);
    b.out.at = patch;
    emit_goto_entry(&b, entry);
    return entry;
}

const uint8_t *translate_step(const struct instruction *instruction)
{
    struct superblock *block = &the_block;

    arena_clear(&step_arena);
    block->unit = NULL;
    block->b = builder_open(&step_arena, 0);
    block->count = 1;
    block->end = instruction_end(instruction);
    block->steps[0].instruction = *instruction;
    start_step(&block->steps[0]);
    emit_superblock(block);
    instrument_end_superblock();
    builder_close(&block->b);
    return step_arena.code_start;
}
