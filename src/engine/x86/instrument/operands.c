#include "engine/x86/instrument/operands.h"

#include <string.h>

#include "base/macros.h"
#include "engine/x86/instrument/timing.h"

static const uint8_t branch_kinds[] = {
    [KIND_CONDITIONAL] = BRANCH_CONDITIONAL,
    [KIND_LOOP] = BRANCH_CONDITIONAL,
    [KIND_JUMP] = BRANCH_JUMP,
    [KIND_CALL] = BRANCH_CALL,
    [KIND_JUMP_INDIRECT] = BRANCH_INDIRECT_JUMP,
    [KIND_CALL_INDIRECT] = BRANCH_INDIRECT_CALL,
    [KIND_RETURN] = BRANCH_RETURN,
    [KIND_TIME_STAMP] = BRANCH_NONE,
};

static bool only_hints(const ZydisDecodedInstruction *zydis)
{
    switch (zydis->mnemonic) {
    case ZYDIS_MNEMONIC_CLFLUSH:
    case ZYDIS_MNEMONIC_CLFLUSHOPT:
    case ZYDIS_MNEMONIC_CLWB:
    case ZYDIS_MNEMONIC_PREFETCHWT1:
        return true;
    default:
        return zydis->meta.category == ZYDIS_CATEGORY_PREFETCH;
    }
}

static bool repeats(const ZydisDecodedInstruction *zydis)
{
    return zydis->meta.category == ZYDIS_CATEGORY_STRINGOP &&
           (zydis->attributes &
            (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE));
}

static struct address_form address_of(const struct instruction *instruction,
                                      const ZydisDecodedInstruction *zydis,
                                      const ZydisDecodedOperand *operand)
{
    const ZydisDecodedOperandMem *memory = &operand->mem;
    bool is_hidden = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    struct address_form form = {
        .base = decode_general_register(memory->base),
        /* xlat's index, al, is left out: no address has such a form. */
        .index = is_hidden ? REG_COUNT : decode_general_register(memory->index),
        .scale = MAX(memory->scale, 1),
        .is_short = instruction->short_address && memory->base != ZYDIS_REGISTER_RSP,
        .displacement = memory->disp.value,
    };

    if (memory->base == ZYDIS_REGISTER_RIP || memory->base == ZYDIS_REGISTER_EIP)
        form.displacement = (int64_t)instruction->target;
    else if (form.base == RSP && is_hidden && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
        form.displacement -= operand->size / 8; /* a push */
    else if (form.base == RSP && !is_hidden && zydis->mnemonic == ZYDIS_MNEMONIC_POP)
        form.displacement += operand->size / 8;
    return form;
}

static unsigned register_bytes(ZydisRegister name)
{
    return ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, name) / 8;
}

static void describe_lanes(struct description *description, const struct full_instruction *full,
                           const ZydisDecodedOperand *memory)
{
    const ZydisDecodedOperand *operands = full->operands;
    bool has_bit_mask = full->zydis.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    ZydisRegister data = operands[memory == operands ? 2 : 0].reg.value;
    unsigned index_bytes = full->zydis.opcode & 1 ? 8 : 4;

    description->lane_indexes = memory->mem.index;
    description->lane_mask = operands[has_bit_mask ? 1 : 2].reg.value;
    description->op.form = FORM_SCATTERED;
    description->op.lanes = (struct lanes){
        .count = MIN(register_bytes(memory->mem.index) / index_bytes,
                     register_bytes(data) / (memory->size / 8)),
        .index_bytes = index_bytes,
        .scale = memory->mem.scale,
        .has_bit_mask = has_bit_mask,
    };
}

static void add_accesses(struct description *description, const struct instruction *instruction,
                         const struct full_instruction *full, bool loads)
{
    for (const ZydisDecodedOperand *operand = full->operands;
         operand < full->operands + full->zydis.operand_count; operand++) {
        unsigned index = description->op.access_count;

        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || index == OP_MOST_ACCESSES ||
            (operand->mem.type != ZYDIS_MEMOP_TYPE_MEM &&
             operand->mem.type != ZYDIS_MEMOP_TYPE_VSIB) ||
            loads != !!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ))
            continue;
        description->op.access_count++;
        description->addresses[index] = address_of(instruction, &full->zydis, operand);
        description->accesses[index] = (struct data_access){
            .bytes = MAX(operand->size / 8, 1),
            .loads = loads,
            .stores = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
            .segment = operand->mem.segment == ZYDIS_REGISTER_FS   ? SEGMENT_FS
                       : operand->mem.segment == ZYDIS_REGISTER_GS ? SEGMENT_GS
                                                                   : SEGMENT_FLAT,
        };
        if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
            describe_lanes(description, full, operand);
    }
}

static void describe_changes(struct description *description, const struct full_instruction *full)
{
    ZydisMnemonic mnemonic = full->zydis.mnemonic;
    bool shifts = mnemonic == ZYDIS_MNEMONIC_PUSH || mnemonic == ZYDIS_MNEMONIC_POP;

    for (const ZydisDecodedOperand *operand = full->operands;
         operand < full->operands + full->zydis.operand_count; operand++) {
        bool is_hidden = operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
        bool is_written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;

        if (is_hidden && shifts) {
            if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
                description->stack_shift = (is_written ? -operand->size : operand->size) / 8;
        } else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && is_written) {
            description->changed |= 1U << decode_general_register(operand->reg.value);
        } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && is_hidden) {
            /* Zydis does not list the pointers that every string instruction moves. */
            description->changed |= 1U << decode_general_register(operand->mem.base);
        }
    }
    description->changed &= (1U << REG_COUNT) - 1;
}

static bool may_repeat(const struct instruction *instruction)
{
    return memchr(instruction->bytes, 0xf3, instruction->opcode_at) ||
           memchr(instruction->bytes, 0xf2, instruction->opcode_at);
}

/* A move, an exchange or a pop that gives the stack pointer a value from elsewhere. Taking it from
 * itself or from the frame pointer only moves it within a frame. */
static bool loads_stack(const struct instruction *instruction)
{
    const uint8_t *opcode = instruction->bytes + instruction->opcode_at;

    if (instruction->kind != KIND_PLAIN ||
        instruction->opcode_at != ((*instruction->bytes & 0xf0) == REX))
        return false;
    if (*opcode == 0x5c || *opcode == 0x94) /* pop rsp; xchg rax, rsp */
        return !(instruction->rex & REX_B);
    if (*opcode != 0x87 && *opcode != 0x89 && *opcode != 0x8b && *opcode != 0x8d)
        return false;

    unsigned reg = (opcode[1] >> 3 & 7) | (instruction->rex & REX_R) << 1;
    bool is_register = opcode[1] >> 6 == 3, has_sib = !is_register && (opcode[1] & 7) == RSP;
    unsigned other = (opcode[1 + has_sib] & 7) | (instruction->rex & REX_B) << 3;

    if (*opcode == 0x8d)
        return reg == RSP && other != RSP && (other != RBP || instruction->rip_relative);
    if (*opcode != 0x89 && reg == RSP)
        return !is_register || other != RBP;
    return *opcode != 0x8b && is_register && other == RSP && reg != RBP;
}

void instrument_describe(struct description *description, const struct instruction *instruction,
                         unsigned watch)
{
    struct full_instruction full;

    description->op = (struct op){
        .length = instruction->length,
        .branch = branch_kinds[instruction->kind],
        .form = instruction->kind == KIND_SYSCALL ? FORM_SYSCALL : FORM_PLAIN,
        .loads_stack = (watch & WATCH_STACK) && loads_stack(instruction),
    };
    description->changed = description->stack_shift = 0;
    if (watch & WATCH_TIMING) {
        decode_full(instruction, &full);
        description->op.timing = timing_describe(&full);
        description->op.timing.flags |= timing_copied_bytes(instruction) ? TIMING_COPIES : 0;
    }
    if (instruction->kind == KIND_NOP || instruction->kind == KIND_CONDITIONAL ||
        !((watch & WATCH_DATA) || ((watch & WATCH_REPEATS) && may_repeat(instruction))))
        return;
    if (!(watch & WATCH_TIMING))
        decode_full(instruction, &full);
    describe_changes(description, &full);
    if (repeats(&full.zydis))
        description->op.form = FORM_REPEATED;
    else if (!(watch & WATCH_DATA) || only_hints(&full.zydis))
        return;
    add_accesses(description, instruction, &full, true);
    add_accesses(description, instruction, &full, false);
}

uint64_t instrument_evaluate(const struct address_form *form, const struct cpu *cpu)
{
    uint64_t address = form->displacement + (form->base == REG_COUNT ? 0 : cpu->regs[form->base]) +
                       (form->index == REG_COUNT ? 0 : cpu->regs[form->index] * form->scale);

    return form->is_short ? (uint32_t)address : address;
}
