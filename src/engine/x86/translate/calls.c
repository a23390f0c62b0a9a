/* The plain form has the fewest instructions, but leaves returns to the indirect branch predictor:
 *
 *     call f    push guest_return ; jmp f
 *     ret       pop r10 ; jmp gs:[r10*9]
 *
 * Large programs overwhelm that, so they get real pairs. Each puts a host address on the stack for
 * a moment, and its target puts the guest's back, in a dead slot too: a collector might read it.
 *
 *     call f    mov r10, guest_return ; call f
 *               prologue: mov [rsp], r10
 *     call X    mov r10, X ; call thunk
 *               thunk: mov [rsp], guest_return ; jmp gs:[r10*9]
 *     ret       pop r10 ; not r10 ; push gs:[r10*5] ; ret
 *               landing: mov [rsp-8], guest_return
 *
 * Either form of return finds its way after either form of call. One that pops arguments has no
 * paired form, as the landing would not find its slot. */
#include "engine/x86/translate/calls.h"

void emit_prologue(struct emitter *e)
{
    emit_store_scratch_on_stack(e, 0);
}

void emit_landing(struct emitter *e, guest_addr address)
{
    if (fits_32_bits((int64_t)address)) {
        emit_store_on_stack(e, -8, address);
    } else {
        emit_guest_address(e, R10, address);
        emit_store_scratch_on_stack(e, -8);
    }
}

size_t landing_bytes(guest_addr address)
{
    uint8_t code[2 * LONGEST_INSTRUCTION];
    struct emitter e = {.at = code};

    emit_landing(&e, address);
    return e.at - code;
}

static bool is_paired(const struct superblock *block)
{
    return block->unit && block->unit->pairs_returns;
}

/* Pushes it, or puts it over the top of the stack. A wide one goes through r10: the `pop` of two
 * halves would wait for both to reach the cache. An indirect call's target stays in r10. */
static void emit_return_address(struct emitter *e, const struct instruction *call, bool pushes)
{
    guest_addr address = instruction_end(call);

    if (fits_32_bits((int64_t)address)) {
        pushes ? emit_push(e, address) : emit_store_on_stack(e, 0, address);
        return;
    }
    if (call->kind == KIND_CALL_INDIRECT)
        emit_store(e, &SLOTS->borrowed, R10);
    emit_guest_address(e, R10, address);
    pushes ? emit_push_scratch(e) : emit_store_scratch_on_stack(e, 0);
    if (call->kind == KIND_CALL_INDIRECT)
        emit_load(e, R10, &SLOTS->borrowed);
}

static void emit_plain_call(struct superblock *block, const struct instruction *call)
{
    struct builder *b = &block->b;

    builder_site(b, call->address, REG_COUNT);
    emit_return_address(&b->out, call, true);
    b->lag++;
    if (call->kind == KIND_CALL)
        emit_goto(block, call->target);
    else
        emit_goto_indirect(block);
}

static const uint8_t *direct_callee(struct superblock *block, guest_addr target)
{
    struct builder *b = &block->b;
    const struct entry *entry = superblock_find_entry(block, target);
    struct emitter prologue = {.at = b->arena->cold};
    const uint8_t *start = prologue.at;

    if (entry && entry->has_prologue)
        return entry_code(entry) - PROLOGUE_BYTES;
    emit_prologue(&prologue);
    b->arena->cold = prologue.at;
    exit_set_patch(builder_exit(b, EXIT_CALL, target), b->out.at + JUMP_BYTES);
    return start;
}

/* The `call` that an earlier translation of this one made. Only from there is its return predicted.
 */
static const uint8_t *earlier_call(const struct superblock *block, const struct instruction *call)
{
    const struct entry *landing = superblock_find_entry(block, instruction_end(call));

    if (!landing || landing->call_bytes != call->length || block->unit->checks_itself)
        return NULL;
    return entry_code(landing) - landing_bytes(instruction_end(call)) - JUMP_BYTES;
}

static void emit_paired_call(struct superblock *block, int index)
{
    struct block_op *op = &block->ops[index];
    const struct instruction *call = &op->instruction;
    struct builder *b = &block->b;
    bool is_near = call->kind == KIND_CALL && superblock_can_link(block, call->target);
    const uint8_t *earlier = earlier_call(block, call);

    builder_set_lag(b, -1);
    if (call->kind == KIND_CALL)
        emit_guest_address(&b->out, R10, is_near ? instruction_end(call) : call->target);
    if (earlier) {
        emit_jump(&b->out, earlier);
        return;
    }
    builder_site(b, call->address, REG_COUNT);
    b->lag++;
    emit_keep_patchable(&b->out, JUMP_BYTES);
    emit_call_to(&b->out, is_near ? direct_callee(block, call->target) : b->out.at);
    if (!is_near) {
        op->branch_end = b->out.at;
        op->next_waiting = (int16_t)block->first_far_call;
        block->first_far_call = index;
    }
}

void emit_call(struct superblock *block, int index)
{
    const struct instruction *call = &block->ops[index].instruction;
    guest_addr next = instruction_end(call);
    struct builder *b = &block->b;

    if (call->kind == KIND_CALL_INDIRECT)
        builder_load_target(b, call);
    if (is_paired(block))
        emit_paired_call(block, index);
    else
        emit_plain_call(block, call);
    builder_join(b);
    b->lag = 0;
    if (index + 1 == block->count)
        return;

    if (is_paired(block))
        emit_landing(&b->out, next);
    entries_set(&block->unit->entries, next, b->out.at, 0)->call_bytes =
        is_paired(block) ? call->length : 0;
    block->landings[block->landing_count++] = next;
}

void publish_landings(struct superblock *block)
{
    for (int i = 0; i < block->landing_count; i++) {
        guest_addr address = block->landings[i];
        struct entry *entry = entries_get(&block->unit->entries, address);

        if (is_paired(block))
            unit_publish_return(block->unit, address, entry,
                                entry_code(entry) - landing_bytes(address));
        else
            unit_publish(block->unit, address, entry);
    }
}

void emit_call_thunks(struct superblock *block)
{
    struct builder *b = &block->b;

    for (int i = block->first_far_call; i != NO_OP; i = block->ops[i].next_waiting) {
        const struct instruction *call = &block->ops[i].instruction;

        patch_32(block->ops[i].branch_end, b->out.at);
        emit_return_address(&b->out, call, false);
        if (call->kind == KIND_CALL && !fits_32_bits((int64_t)instruction_end(call)))
            emit_guest_address(&b->out, R10, call->target);
        builder_site(b, call->address, REG_COUNT);
        emit_goto_indirect(block);
    }
}

void emit_return(struct superblock *block, const struct instruction *instruction)
{
    struct builder *b = &block->b;
    uint16_t pops = instruction_return_pops(instruction);

    builder_site(b, instruction->address, REG_COUNT);
    emit_pop_scratch(&b->out);
    b->lag++;
    if (pops)
        emit_add(&b->out, RSP, pops);
    if (pops || !is_paired(block))
        emit_goto_indirect(block);
    else
        emit_table_return(&b->out);
}
