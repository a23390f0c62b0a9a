#include "engine/x86/emit/rewrite.h"

#include "base/error.h"
#include "engine/x86/state/estimates.h"

/* lea r10, [operand]; with a long displacement, since EVEX scales a short one */
static void emit_operand_offset(struct emitter *e, const struct instruction *instruction,
                                const ZydisDecodedOperandMem *memory)
{
    enum reg base = decode_general_register(memory->base);
    enum reg index = decode_general_register(memory->index);

    if (instruction->short_address)
        EMIT(e, PREFIX_SHORT_ADDRESS);
    EMIT(e, REX | REX_W | REX_R | (instruction->rex & (index == REG_COUNT ? REX_B : REX_X | REX_B)),
         0x8d, modrm(base == REG_COUNT ? 0 : 2, R10, RSP),
         modrm(__builtin_ctz(MAX(memory->scale, 1)), index == REG_COUNT ? RSP : index,
               base == REG_COUNT ? RBP : base));
    emit_32(e, memory->disp.value);
}

/*     lea r10, [operand]
 *     mov base, [gs_base]        a borrowed register
 *     lea base, [r10 + base]
 *     op  [base]
 */
static void emit_gs_access(struct builder *b, const struct instruction *instruction,
                           const struct full_instruction *full)
{
    const ZydisDecodedInstructionRaw *raw = &full->zydis.raw;
    const uint8_t *bytes = instruction->bytes;
    size_t immediate_bytes = (raw->imm[0].size + raw->imm[1].size) / 8;
    enum reg base = builder_spare_base(instruction, decode_used_registers(instruction));
    struct emitter *e = &b->out;

    emit_operand_offset(e, instruction, &decode_memory_operand(full)->mem);
    b->scratch = SCRATCH_NOTHING;
    emit_store(e, &SLOTS->borrowed, base);
    emit_load(e, base, &SLOTS->gs_base);
    EMIT(e, rex_wide(base, R10) | (base >= R8 ? REX_X : 0), 0x8d, modrm(0, base, RSP),
         modrm(0, base, R10));
    builder_load_stolen(b, instruction->reads, instruction->writes);
    builder_site(b, instruction->address, base);
    for (size_t i = 0; i <= instruction->opcode_at; i++) {
        bool is_of_address =
            i < raw->prefix_count &&
            (bytes[i] == PREFIX_FS || bytes[i] == PREFIX_GS || bytes[i] == PREFIX_SHORT_ADDRESS);

        EMIT(e, is_of_address ? 0x3e : bytes[i]); /* a prefix that means nothing */
    }
    EMIT(e, modrm(0, raw->modrm.reg, base));
    emit_bytes(e, bytes + instruction->length - immediate_bytes, immediate_bytes);
    emit_load(e, base, &SLOTS->borrowed);
}

/* An instruction that moves the estimate's input to where its result goes, and faults as it would.
 */
static void emit_move_of_input(struct builder *b, const struct instruction *instruction,
                               const struct full_instruction *full, bool is_scalar)
{
    bool is_vex = full->zydis.encoding == ZYDIS_INSTRUCTION_ENCODING_VEX;
    uint8_t bytes[LONGEST_INSTRUCTION];
    ZyanUSize length = sizeof bytes;
    ZydisEncoderRequest request;
    struct instruction move;

    ZydisEncoderDecodedInstructionToEncoderRequest(&full->zydis, full->operands,
                                                   full->zydis.operand_count_visible, &request);
    if (is_scalar) {
        request.mnemonic = is_vex ? ZYDIS_MNEMONIC_VINSERTPS : ZYDIS_MNEMONIC_INSERTPS;
        request.operands[request.operand_count++].type = ZYDIS_OPERAND_TYPE_IMMEDIATE;
    } else {
        request.mnemonic = is_vex ? ZYDIS_MNEMONIC_VMOVUPS : ZYDIS_MNEMONIC_MOVAPS;
    }
    CHECK(ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&request, bytes, &length)),
          "cannot rewrite the estimate at %#lx", instruction->address);
    decode(&move, instruction->address, bytes, length);
    move.target = instruction->target;
    builder_copy_rewritten(b, &move, instruction);
}

/* (v)movups, between the register and the lanes */
static void emit_move_of_lanes(struct emitter *e, const struct full_instruction *full, bool stores)
{
    unsigned reg = (uint8_t)ZydisRegisterGetId(full->operands[0].reg.value);

    if (full->zydis.encoding == ZYDIS_INSTRUCTION_ENCODING_VEX)
        EMIT(e, 0xc5, (reg < 8) << 7 | 0x78 | (full->operands[0].size == 256) << 2);
    else
        EMIT(e, REX | (reg < 8 ? 0 : REX_R), 0x0f);
    EMIT(e, 0x10 | stores, modrm(0, reg, RBP));
    emit_slot_distance(e, ESTIMATE_REQUEST->lanes);
}

/* The engine works the lanes out, by a call that saves only general registers. */
static void emit_estimate(struct builder *b, const struct instruction *instruction,
                          const struct full_instruction *full)
{
    enum {
        ROOT_OPCODE = 0x52,
        JUMP_THROUGH_BYTES = 6
    };
    unsigned lane_count = full->operands[full->zydis.operand_count_visible - 1].size / 32;
    struct emitter *e = &b->out;

    emit_move_of_input(b, instruction, full, lane_count == 1);
    emit_move_of_lanes(e, full, true);
    emit_store_32(e, &ESTIMATE_REQUEST->lane_count, lane_count);
    emit_store_32(e, &ESTIMATE_REQUEST->is_of_root, full->zydis.opcode == ROOT_OPCODE);
    EMIT(e, rex_wide(R10, RAX), 0x8d, modrm(0, R10, RBP));
    emit_32(e, JUMP_THROUGH_BYTES);
    emit_jump_through(e, &SLOTS->to_estimates);
    b->scratch = SCRATCH_NOTHING;
    emit_move_of_lanes(e, full, false);
}

void rewrite_emit(struct builder *b, const struct instruction *instruction)
{
    struct full_instruction full;

    decode_full(instruction, &full);
    (instruction->rewrite == REWRITE_GS ? emit_gs_access : emit_estimate)(b, instruction, &full);
}
