/* Zydis is the only authority, but costs more than all the rest of translating. So what it says of
 * a common form (prefix, opcode, ModRM's reg field) is remembered, for all processes of the run,
 * and the next instruction of that form only has its ModRM bytes measured. */
#include "engine/x86/decode/decode.h"

#include <string.h>

#include "base/error.h"
#include "base/macros.h"
#include "engine/memory/shared.h"
#include "engine/x86/decode/classify.h"

/* What an instruction does to the general register that a field names; 0 if it names none. */
enum use {
    USE_READS = 1,
    USE_WRITES = 2
};

/* Processes share these with no lock, so each is read and written whole. */
struct __attribute__((aligned(2))) form {
    uint8_t known : 1, has_modrm : 1, fuses : 1, kind : 5;
    uint8_t immediate_bytes : 4;
    uint8_t reg_use : 2, rm_use : 2; /* with no ModRM, the second is for the opcode's register */
};

enum {
    PREFIX_CLASSES = 4,
    FORM_COUNT = PREFIX_CLASSES * 2 * 2 * 256 * 16
};

static RUN_SHARED struct form forms[FORM_COUNT];
static ZydisDecoder decoder;

/* By ModRM byte. */
static struct operand_shape {
    uint8_t bytes; /* with the SIB byte and the displacement */
    bool is_relative;
    bool may_lack_base; /* if the SIB byte says so, and then there is a long displacement */
    uint8_t suspects;   /* the REX bits with which it may name r10 or r11 */
} shapes[256];

static struct operand_shape shape_of(unsigned modrm)
{
    unsigned mod = modrm >> 6;
    bool has_sib = mod != 3 && (modrm & 7) == RSP, is_relative = mod == 0 && (modrm & 7) == RBP;

    return (struct operand_shape){
        .bytes = 1 + has_sib +
                 (mod == 1                  ? 1
                  : mod == 2 || is_relative ? 4
                                            : 0),
        .is_relative = is_relative,
        .may_lack_base = has_sib && mod == 0,
        .suspects = ((modrm >> 3 & 6) == 2 ? REX_R : 0) | ((modrm & 6) == 2 ? REX_B : 0) |
                    (has_sib ? REX_X | REX_B : 0),
    };
}

void decode_init(void)
{
    for (unsigned modrm = 0; modrm < COUNT_OF(shapes); modrm++)
        shapes[modrm] = shape_of(modrm);
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    /* These extensions are off for the guest, which leaves their instructions no-ops. */
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MPX, ZYAN_FALSE);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_CET, ZYAN_FALSE);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_CLDEMOTE, ZYAN_FALSE);
}

/* Opcodes for which the form does not settle everything. */
static bool is_irregular(const ZydisDecodedInstruction *zydis)
{
    uint8_t opcode = zydis->opcode;

    if (zydis->opcode_map !=
        ZYDIS_OPCODE_MAP_DEFAULT) /* system groups, 3DNow!, control registers, three-byte maps */
        return zydis->opcode_map != ZYDIS_OPCODE_MAP_0F || opcode <= 0x07 ||
               (opcode & 0xf8) == 0x20;
    return opcode == 0x87 || opcode == 0x90 || opcode == 0x8f || (opcode & 0xf8) == 0xd8;
}

/* Passes over only everyday prefixes, and takes any other for the opcode. Sets `rex` and
 * `opcode_at`, and `rest` to the bytes from the opcode on. Each instruction waits for the length of
 * the one before it, so this keeps to registers, and has no branch that could not be predicted. */
ALWAYS_INLINE struct form *find_form(struct instruction *instruction, uint32_t *rest)
{
    static const uint8_t CLASS_OF_PREFIX[256] = {[0x66] = 1, [0xf2] = 2, [0xf3] = 3};
    static const bool IS_PREFIX[256] = {[0x3e] = 1, [0x64] = 1, [0x66] = 1, [0xf2] = 1, [0xf3] = 1};
    size_t prefix = 0, at = 0;
    uint64_t word;

    memcpy(&word, instruction->bytes, sizeof word);
    if (UNLIKELY(IS_PREFIX[word & 0xff])) {
        at = !CLASS_OF_PREFIX[word & 0xff];
        prefix = CLASS_OF_PREFIX[instruction->bytes[at]];
        at += prefix != 0;
        word >>= 8 * at;
    }

    size_t has_rex = (word & 0xf0) == REX, rex = word & 0x0f & -has_rex;
    word >>= 8 * has_rex;

    size_t escaped = (word & 0xff) == 0x0f;
    word >>= 8 * escaped;
    instruction->rex = rex;
    instruction->opcode_at = at + has_rex + escaped;
    *rest = word;

    size_t page = (prefix * 2 + escaped) * 2 + rex / REX_W;
    return &forms[(page * 256 + (word & 0xff)) * 16 + (size_t)((word & 0xc000) == 0xc000) * 8 +
                  (word >> 11 & 7)];
}

/* The STOLEN_ bit of the register that a field of three bits would name, or 0. */
static unsigned stolen_in(unsigned field, bool extended)
{
    return (unsigned)extended << (field & 7) >> (R10 & 7) & (STOLEN_R10 | STOLEN_R11);
}

static void add_use(struct instruction *instruction, unsigned stolen, enum use use,
                    enum field field)
{
    instruction->reads |= use & USE_READS ? stolen : 0;
    instruction->writes |= use & USE_WRITES ? stolen : 0;
    instruction->r11_fields |= stolen & STOLEN_R11 ? field : 0;
}

/* False if only Zydis knows: a register that is named twice may not be read at all. */
__attribute__((noinline)) static bool describe_stolen(struct instruction *instruction,
                                                      struct form form, uint32_t rest)
{
    unsigned rex = instruction->rex, modrm = (form.has_modrm ? rest >> 8 : 0xc0 | rest) & 0xff;
    bool is_register = modrm >= 0xc0, has_sib = !is_register && (modrm & 7) == RSP;
    enum use base_use = is_register ? form.rm_use : USE_READS;
    unsigned in_reg = stolen_in(modrm >> 3, form.reg_use && rex & REX_R);
    unsigned in_base = stolen_in(has_sib ? rest >> 16 : modrm, base_use && rex & REX_B);

    if (is_register && in_reg && in_reg == in_base)
        return false;
    add_use(instruction, in_reg, form.reg_use, FIELD_REG);
    add_use(instruction, stolen_in(rest >> 19, has_sib && rex & REX_X), USE_READS, FIELD_INDEX);
    add_use(instruction, in_base, base_use,
            has_sib          ? FIELD_BASE
            : form.has_modrm ? FIELD_RM
                             : FIELD_OPCODE);
    return true;
}

ALWAYS_INLINE bool decode_by_form(struct instruction *instruction, struct form form, uint32_t rest)
{
    const struct operand_shape shape = shapes[rest >> 8 & 0xff];
    size_t has_modrm = form.has_modrm, rex = instruction->rex;
    size_t lacks_base = shape.may_lack_base & ((rest >> 16 & 7) == RBP);
    size_t operand_bytes = (shape.bytes + 4 * lacks_base) & -has_modrm;
    size_t suspects = has_modrm ? shape.suspects : ((rest & 6) == 2) * REX_B;

    if (UNLIKELY(rex & suspects) && !describe_stolen(instruction, form, rest))
        return false;
    instruction->length = instruction->opcode_at + 1 + operand_bytes + form.immediate_bytes;
    instruction->kind = form.kind;
    instruction->fuses = form.fuses;
    instruction->rip_relative = shape.is_relative & has_modrm;

    int32_t distance;
    uint64_t has_target = instruction->rip_relative | instruction_is_direct_branch(instruction);

    memcpy(&distance, instruction->bytes + instruction->opcode_at + 1 + has_modrm, sizeof distance);
    distance = (!has_modrm & (form.immediate_bytes == 1)) ? (int8_t)distance : distance;
    instruction->target = (instruction_end(instruction) + distance) & -has_target;
    return true;
}

static enum use use_of(const struct full_instruction *full, const ZydisDecodedOperand *operand)
{
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
        decode_general_register(operand->reg.value) == REG_COUNT)
        return 0;
    return (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? USE_WRITES : 0) |
           (classify_replaces_whole_register(full, operand) ? 0 : USE_READS);
}

static void learn_form(struct form *form, const struct instruction *instruction,
                       const struct full_instruction *full)
{
    const ZydisDecodedInstruction *zydis = &full->zydis;
    bool has_modrm = zydis->attributes & ZYDIS_ATTRIB_HAS_MODRM;
    int immediate_bytes = has_modrm ? (zydis->raw.imm[0].size + zydis->raw.imm[1].size) / 8
                                    : zydis->length - instruction->opcode_at - 1;
    struct form learnt = {true, has_modrm, instruction->fuses, instruction->kind, immediate_bytes,
                          0,    0};

    for (const ZydisDecodedOperand *operand = full->operands;
         operand < full->operands + zydis->operand_count; operand++) {
        enum use use = use_of(full, operand);

        /* This one may have been of a register with itself. */
        if (zydis->mnemonic == ZYDIS_MNEMONIC_XOR && operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
            use |= USE_READS;
        if (operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_REG)
            learnt.reg_use = use;
        else if (operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM ||
                 operand->encoding == ZYDIS_OPERAND_ENCODING_OPCODE)
            learnt.rm_use = use;
    }
    __atomic_store(form, &learnt, __ATOMIC_RELAXED);
}

static uint8_t extension_bits(const ZydisDecodedInstruction *zydis)
{
    const ZydisDecodedInstructionRaw *raw = &zydis->raw;

    switch (zydis->encoding) {
    case ZYDIS_INSTRUCTION_ENCODING_VEX:
        return !raw->vex.X * REX_X | !raw->vex.B * REX_B;
    case ZYDIS_INSTRUCTION_ENCODING_EVEX:
        return !raw->evex.X * REX_X | !raw->evex.B * REX_B;
    case ZYDIS_INSTRUCTION_ENCODING_XOP:
        return !raw->xop.X * REX_X | !raw->xop.B * REX_B;
    default:
        return raw->rex.W * REX_W | raw->rex.R * REX_R | raw->rex.X * REX_X | raw->rex.B * REX_B;
    }
}

enum reg decode_general_register(ZydisRegister reg)
{
    if (reg < ZYDIS_REGISTER_AL || reg > ZYDIS_REGISTER_R15)
        return REG_COUNT;
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg) - ZYDIS_REGISTER_RAX;
}

static uint32_t register_bit(ZydisRegister reg)
{
    return 1U << decode_general_register(reg) & ((1U << REG_COUNT) - 1);
}

static uint32_t operand_registers(const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return register_bit(operand->mem.base) | register_bit(operand->mem.index);
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? register_bit(operand->reg.value) : 0;
}

static unsigned stolen_bit(ZydisRegister reg)
{
    return register_bit(reg) >> R10 & (STOLEN_R10 | STOLEN_R11);
}

static enum field field_of(const struct full_instruction *full, const ZydisDecodedOperand *operand)
{
    switch (operand->encoding) {
    case ZYDIS_OPERAND_ENCODING_OPCODE:
        return FIELD_OPCODE;
    case ZYDIS_OPERAND_ENCODING_MODRM_RM:
        return full->zydis.attributes & ZYDIS_ATTRIB_HAS_SIB ? FIELD_BASE : FIELD_RM;
    case ZYDIS_OPERAND_ENCODING_MODRM_REG:
        return FIELD_REG;
    case ZYDIS_OPERAND_ENCODING_NDSNDD:
        return full->zydis.encoding == ZYDIS_INSTRUCTION_ENCODING_VEX ? FIELD_VEX : FIELD_OTHER;
    default:
        return FIELD_OTHER;
    }
}

static void describe_operand(struct instruction *instruction, const struct full_instruction *full,
                             const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        add_use(instruction, stolen_bit(operand->reg.value), use_of(full, operand),
                field_of(full, operand));
    } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        add_use(instruction, stolen_bit(operand->mem.base), USE_READS, field_of(full, operand));
        add_use(instruction, stolen_bit(operand->mem.index), USE_READS, FIELD_INDEX);
    }

    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
        (operand->mem.base == ZYDIS_REGISTER_RIP || operand->mem.base == ZYDIS_REGISTER_EIP)) {
        instruction->rip_relative = true;
        instruction->target = instruction_end(instruction) + operand->mem.disp.value;
    } else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative) {
        instruction->target = instruction_end(instruction) + operand->imm.value.s;
    }
}

static void describe(struct instruction *instruction, const struct full_instruction *full)
{
    const ZydisDecodedInstruction *zydis = &full->zydis;
    int after_opcode = zydis->attributes & ZYDIS_ATTRIB_HAS_MODRM ? zydis->raw.modrm.offset
                       : zydis->raw.imm[0].size                   ? zydis->raw.imm[0].offset
                       : zydis->raw.disp.size                     ? zydis->raw.disp.offset
                                                                  : zydis->length;

    instruction->length = zydis->length;
    instruction->opcode_at = after_opcode - 1;
    instruction->rex = extension_bits(zydis);
    instruction->short_address = zydis->address_width == 32;
    for (int i = 0; i < zydis->operand_count; i++)
        describe_operand(instruction, full, &full->operands[i]);
    classify(instruction, full);
}

/* `form` may be null. */
__attribute__((noinline)) static void decode_by_zydis(struct instruction *instruction,
                                                      size_t available, struct form *form)
{
    struct full_instruction full;
    int form_opcode_at = instruction->opcode_at;
    ZyanStatus status =
        ZydisDecoderDecodeFull(&decoder, instruction->bytes, available, &full.zydis, full.operands);
    if (!ZYAN_SUCCESS(status)) {
        instruction->special = status == ZYDIS_STATUS_NO_MORE_DATA           ? SPECIAL_TRUNCATED
                               : status == ZYDIS_STATUS_INSTRUCTION_TOO_LONG ? SPECIAL_TOO_LONG
                                                                             : SPECIAL_INVALID;
        return;
    }
    describe(instruction, &full);
    /* The opcode is elsewhere if what the form took for it is a rarer prefix. */
    if (form && instruction->opcode_at == form_opcode_at && !instruction->special &&
        !instruction->rewrite && !is_irregular(&full.zydis))
        learn_form(form, instruction, &full);
}

void decode(struct instruction *instruction, guest_addr address, const uint8_t *bytes,
            size_t available)
{
    *instruction = (struct instruction){
        .address = address, .bytes = bytes, .padded = available > LONGEST_INSTRUCTION};

    uint32_t rest = 0;
    struct form *place = available >= LONGEST_INSTRUCTION ? find_form(instruction, &rest) : NULL;
    struct form form = {0};

    if (LIKELY(place))
        __atomic_load(place, &form, __ATOMIC_RELAXED);
    if (UNLIKELY(!form.known || !decode_by_form(instruction, form, rest)))
        decode_by_zydis(instruction, available, place);
}

void decode_full(const struct instruction *instruction, struct full_instruction *full)
{
    ZyanStatus status = ZydisDecoderDecodeFull(&decoder, instruction->bytes, instruction->length,
                                               &full->zydis, full->operands);

    CHECK(ZYAN_SUCCESS(status), "the instruction at %#lx no longer decodes", instruction->address);
}

uint32_t decode_used_registers(const struct instruction *instruction)
{
    struct full_instruction full;
    uint32_t used = 0;

    decode_full(instruction, &full);
    for (int i = 0; i < full.zydis.operand_count; i++)
        used |= operand_registers(&full.operands[i]);
    return used;
}

const ZydisDecodedOperand *decode_memory_operand(const struct full_instruction *full)
{
    for (int i = 0; i < full->zydis.operand_count_visible; i++)
        if (full->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
            full->operands[i].encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM)
            return &full->operands[i];
    return NULL;
}

static uint64_t register_value(const struct cpu *cpu, ZydisRegister reg)
{
    enum reg general = decode_general_register(reg);

    return general < REG_COUNT ? cpu->regs[general] : 0;
}

guest_addr decode_operand_address(const struct full_instruction *full, int index,
                                  const struct cpu *cpu, guest_addr next)
{
    const ZydisDecodedOperandMem *memory = &full->operands[index].mem;
    bool relative = memory->base == ZYDIS_REGISTER_RIP || memory->base == ZYDIS_REGISTER_EIP;
    guest_addr address = (relative ? next : register_value(cpu, memory->base)) +
                         register_value(cpu, memory->index) * memory->scale + memory->disp.value;

    if (full->zydis.address_width == 32)
        address = (uint32_t)address;
    return address + (memory->segment == ZYDIS_REGISTER_FS   ? cpu->fs_base
                      : memory->segment == ZYDIS_REGISTER_GS ? cpu->gs_base
                                                             : 0);
}
