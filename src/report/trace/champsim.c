/* ChampSim tells the kinds of branch apart by their registers alone: the stack pointer, the flags,
 * the instruction pointer, and any other. So a branch gets just the registers that its kind needs.
 * Other numbers only name dependencies. */
#include "report/trace/champsim.h"

#include <Zydis/Zydis.h>

#include "base/macros.h"

enum {
    STACK_POINTER = 6,
    FLAGS = 25,
    INSTRUCTION_POINTER = 26,
    FIRST_GENERAL = 32,
    FIRST_VECTOR = 64,
    FIRST_MASK = 96,
    FIRST_FLOAT = 104,
    TARGET_IN_MEMORY = 112, /* for an indirect branch that reads no other register */
};

_Static_assert(sizeof(struct champsim_record) == 64, "the size is ChampSim's");

static uint8_t register_number(ZydisRegister name)
{
    ZydisRegister whole =
        ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name) ?: name;
    int id = (uint8_t)ZydisRegisterGetId(whole);

    switch (ZydisRegisterGetClass(whole)) {
    case ZYDIS_REGCLASS_GPR64:
        return whole == ZYDIS_REGISTER_RSP ? STACK_POINTER : FIRST_GENERAL + id;
    case ZYDIS_REGCLASS_ZMM:
        return FIRST_VECTOR + id;
    case ZYDIS_REGCLASS_MASK:
        return FIRST_MASK + id;
    case ZYDIS_REGCLASS_X87:
    case ZYDIS_REGCLASS_MMX:
        return FIRST_FLOAT + id;
    default:
        return name == ZYDIS_REGISTER_RFLAGS || name == ZYDIS_REGISTER_EFLAGS ||
                       name == ZYDIS_REGISTER_FLAGS
                   ? FLAGS
                   : 0;
    }
}

#define ADD_TO_SLOTS(slots, value)                                                                 \
    for (size_t slot = 0; slot < COUNT_OF(slots) && (slots)[slot] != (value); slot++)              \
        if (!(slots)[slot]) {                                                                      \
            (slots)[slot] = (value);                                                               \
            break;                                                                                 \
        }

static void add_read(struct champsim_record *record, uint8_t number)
{
    ADD_TO_SLOTS(record->read, number)
}

static void add_written(struct champsim_record *record, uint8_t number)
{
    ADD_TO_SLOTS(record->written, number)
}

static void add_operands(struct champsim_record *record, const struct instruction_record *source)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];

    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, source->bytes, source->length, &instruction,
                                           operands)) ||
        instruction.mnemonic == ZYDIS_MNEMONIC_NOP)
        return;
    for (const ZydisDecodedOperand *operand = operands;
         operand < operands + instruction.operand_count; operand++) {
        bool is_register = operand->type == ZYDIS_OPERAND_TYPE_REGISTER;

        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            add_read(record, register_number(operand->mem.base));
            add_read(record, register_number(operand->mem.index));
        }
        /* What is written only at times, as by cmov, depends on its old value. */
        if (is_register &&
            (operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE)))
            add_read(record, register_number(operand->reg.value));
        if (is_register && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            add_written(record, register_number(operand->reg.value));
    }
}

static void describe_branch(struct champsim_record *record, const struct champsim_record *operands,
                            enum branch_kind kind)
{
    bool is_call = kind == BRANCH_CALL || kind == BRANCH_INDIRECT_CALL;
    bool is_indirect = kind == BRANCH_INDIRECT_CALL || kind == BRANCH_INDIRECT_JUMP;
    bool reads_other = false;

    record->is_branch = true;
    add_written(record, INSTRUCTION_POINTER);
    if (is_call || kind == BRANCH_RETURN) {
        add_read(record, STACK_POINTER);
        add_written(record, STACK_POINTER);
    }
    if (is_call || kind == BRANCH_CONDITIONAL)
        add_read(record, INSTRUCTION_POINTER);
    for (size_t i = 0; (is_indirect || kind == BRANCH_CONDITIONAL) && i < COUNT_OF(record->read);
         i++)
        if (operands->read[i] && operands->read[i] != STACK_POINTER) {
            add_read(record, operands->read[i]);
            reads_other = true;
        }
    if (is_indirect && !reads_other)
        add_read(record, TARGET_IN_MEMORY);
}

void champsim_describe(struct champsim_record *record, const struct instruction_record *instruction)
{
    struct champsim_record operands = {0};

    add_operands(&operands, instruction);
    *record = instruction->branch ? (struct champsim_record){0} : operands;
    if (instruction->branch)
        describe_branch(record, &operands, instruction->branch);
}

bool champsim_add_access(struct champsim_record *record, bool is_load, uint64_t address)
{
    uint64_t *slots = is_load ? record->loads : record->stores;

    for (size_t i = 0; i < (is_load ? COUNT_OF(record->loads) : COUNT_OF(record->stores)); i++)
        if (!slots[i] || slots[i] == address) {
            slots[i] = address;
            return true;
        }
    return false;
}
