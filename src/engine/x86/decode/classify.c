#include "engine/x86/decode/classify.h"

#include "engine/memory/shared.h"
#include "engine/x86/state/estimates.h"
#include "engine/x86/state/machine.h"

static RUN_SHARED bool accepted[ZYDIS_ISA_SET_MAX_VALUE + 1];
static RUN_SHARED bool has_accepted_any;

static bool is_in_v4(ZydisISASet set)
{
    return (set >= ZYDIS_ISA_SET_AVX512BW_128 && set <= ZYDIS_ISA_SET_AVX512DQ_SCALAR) ||
           (set >= ZYDIS_ISA_SET_AVX512F_128 && set <= ZYDIS_ISA_SET_AVX512F_SCALAR);
}

static enum cpu_model least_model(const ZydisDecodedInstruction *zydis)
{
    switch (zydis->meta.isa_ext) {
    case ZYDIS_ISA_EXT_BASE:
    case ZYDIS_ISA_EXT_LONGMODE:
    case ZYDIS_ISA_EXT_X87:
    case ZYDIS_ISA_EXT_MMX:
    case ZYDIS_ISA_EXT_SSE:
    case ZYDIS_ISA_EXT_SSE2:
    case ZYDIS_ISA_EXT_SSE3:
    case ZYDIS_ISA_EXT_SSSE3:
    case ZYDIS_ISA_EXT_SSE4:
    case ZYDIS_ISA_EXT_AES:
    case ZYDIS_ISA_EXT_PCLMULQDQ:
    case ZYDIS_ISA_EXT_CLFSH:
    case ZYDIS_ISA_EXT_PAUSE:
    case ZYDIS_ISA_EXT_RDTSCP:
    case ZYDIS_ISA_EXT_RDPID:
    case ZYDIS_ISA_EXT_RDWRFSGS:
    case ZYDIS_ISA_EXT_AMD3DNOW_PREFETCH:
        return CPU_X86_64_V2;
    case ZYDIS_ISA_EXT_BMI1: /* compilers use tzcnt as a bsf that every processor runs */
        return zydis->mnemonic == ZYDIS_MNEMONIC_TZCNT ? CPU_X86_64_V2 : CPU_X86_64_V3;
    case ZYDIS_ISA_EXT_AVX:
    case ZYDIS_ISA_EXT_AVX2:
    case ZYDIS_ISA_EXT_AVX2GATHER:
    case ZYDIS_ISA_EXT_AVXAES:
    case ZYDIS_ISA_EXT_BMI2:
    case ZYDIS_ISA_EXT_F16C:
    case ZYDIS_ISA_EXT_FMA:
    case ZYDIS_ISA_EXT_LZCNT:
    case ZYDIS_ISA_EXT_MOVBE:
        return CPU_X86_64_V3;
    default:
        return is_in_v4(zydis->meta.isa_set) ? CPU_X86_64_V4 : CPU_HOST;
    }
}

void classify_accept_extension(const struct full_instruction *full)
{
    accepted[full->zydis.meta.isa_set] = has_accepted_any = true;
}

bool classify_has_accepted_any(void)
{
    return has_accepted_any;
}

static bool is_emulated(const ZydisDecodedInstruction *zydis)
{
    switch (zydis->mnemonic) {
    case ZYDIS_MNEMONIC_CPUID:
    case ZYDIS_MNEMONIC_XGETBV:
    case ZYDIS_MNEMONIC_RDPMC:
    case ZYDIS_MNEMONIC_RDRAND:
    case ZYDIS_MNEMONIC_RDSEED:
    case ZYDIS_MNEMONIC_LSL:
    case ZYDIS_MNEMONIC_RDPKRU:
    case ZYDIS_MNEMONIC_WRPKRU:
    case ZYDIS_MNEMONIC_XBEGIN:
    case ZYDIS_MNEMONIC_POPF:
    case ZYDIS_MNEMONIC_POPFQ:
    case ZYDIS_MNEMONIC_FXSAVE:
    case ZYDIS_MNEMONIC_FXSAVE64:
    case ZYDIS_MNEMONIC_FXRSTOR:
    case ZYDIS_MNEMONIC_FXRSTOR64:
    case ZYDIS_MNEMONIC_XSAVE:
    case ZYDIS_MNEMONIC_XSAVE64:
    case ZYDIS_MNEMONIC_XSAVEC:
    case ZYDIS_MNEMONIC_XSAVEC64:
    case ZYDIS_MNEMONIC_XSAVEOPT:
    case ZYDIS_MNEMONIC_XSAVEOPT64:
    case ZYDIS_MNEMONIC_XRSTOR:
    case ZYDIS_MNEMONIC_XRSTOR64:
    case ZYDIS_MNEMONIC_INT:
    case ZYDIS_MNEMONIC_INT1:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
        return true;
    case ZYDIS_MNEMONIC_XCHG: /* xchg rbx, rbx may end a client request */
        return zydis->length == 3 && zydis->operand_width == 64 && zydis->raw.rex.W &&
               !zydis->raw.rex.R && !zydis->raw.rex.B && zydis->raw.modrm.mod == 3 &&
               zydis->raw.modrm.reg == RBX && zydis->raw.modrm.rm == RBX;
    default:
        return zydis->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
    }
}

static bool names_segment_register(const struct full_instruction *full)
{
    for (int i = 0; i < full->zydis.operand_count; i++) {
        const ZydisDecodedOperand *operand = &full->operands[i];

        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            (operand->reg.value == ZYDIS_REGISTER_FS || operand->reg.value == ZYDIS_REGISTER_GS))
            return true;
    }
    return false;
}

static bool needs_segments(const struct full_instruction *full)
{
    for (int i = 0; i < full->zydis.operand_count; i++)
        if (full->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
            full->operands[i].mem.segment == ZYDIS_REGISTER_GS)
            return true;
    if (names_segment_register(full))
        return true;
    return full->zydis.meta.isa_ext == ZYDIS_ISA_EXT_RDWRFSGS &&
           full->zydis.mnemonic != ZYDIS_MNEMONIC_RDFSBASE;
}

static bool is_estimate(ZydisMnemonic mnemonic)
{
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_RCPPS:
    case ZYDIS_MNEMONIC_RCPSS:
    case ZYDIS_MNEMONIC_VRCPPS:
    case ZYDIS_MNEMONIC_VRCPSS:
    case ZYDIS_MNEMONIC_RSQRTPS:
    case ZYDIS_MNEMONIC_RSQRTSS:
    case ZYDIS_MNEMONIC_VRSQRTPS:
    case ZYDIS_MNEMONIC_VRSQRTSS:
        return true;
    default:
        return false;
    }
}

static bool is_transcendental(ZydisMnemonic mnemonic)
{
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_FSIN:
    case ZYDIS_MNEMONIC_FCOS:
    case ZYDIS_MNEMONIC_FSINCOS:
    case ZYDIS_MNEMONIC_FPTAN:
    case ZYDIS_MNEMONIC_FPATAN:
    case ZYDIS_MNEMONIC_F2XM1:
    case ZYDIS_MNEMONIC_FYL2X:
    case ZYDIS_MNEMONIC_FYL2XP1:
        return true;
    default:
        return false;
    }
}

/* Whether GS serves only an ordinary memory operand of an instruction that does not branch. */
static bool is_plain_gs_access(const struct full_instruction *full)
{
    const ZydisDecodedOperand *memory = decode_memory_operand(full);

    return memory && memory->mem.segment == ZYDIS_REGISTER_GS &&
           memory->mem.type == ZYDIS_MEMOP_TYPE_MEM && memory->mem.base != ZYDIS_REGISTER_RIP &&
           memory->mem.base != ZYDIS_REGISTER_EIP && !names_segment_register(full) &&
           full->zydis.meta.branch_type == ZYDIS_BRANCH_TYPE_NONE &&
           full->zydis.meta.category != ZYDIS_CATEGORY_POP &&
           full->zydis.mnemonic != ZYDIS_MNEMONIC_NOP;
}

static enum rewrite rewrite_of(const struct full_instruction *full)
{
    if (is_estimate(full->zydis.mnemonic) && !estimates_are_native())
        return REWRITE_ESTIMATE;
    return is_plain_gs_access(full) ? REWRITE_GS : REWRITE_NONE;
}

static enum special special_of(const struct full_instruction *full, enum rewrite rewrite)
{
    const ZydisDecodedInstruction *zydis = &full->zydis;

    if (is_emulated(zydis))
        return SPECIAL_EMULATED;
    if (zydis->mnemonic == ZYDIS_MNEMONIC_FNSTENV || zydis->mnemonic == ZYDIS_MNEMONIC_FNSAVE)
        return SPECIAL_X87_POINTER;
    if (least_model(zydis) > machine.model && !accepted[zydis->meta.isa_set])
        return SPECIAL_BEYOND_MODEL;
    if (is_transcendental(zydis->mnemonic))
        return SPECIAL_BY_VENDOR;
    return rewrite != REWRITE_GS && needs_segments(full) ? SPECIAL_SEGMENTS : SPECIAL_NONE;
}

static enum instruction_kind kind_of(const struct full_instruction *full)
{
    bool direct = full->zydis.raw.imm[0].is_relative;

    switch (full->zydis.mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        return KIND_NOP;
    case ZYDIS_MNEMONIC_RDTSC:
    case ZYDIS_MNEMONIC_RDTSCP:
        return KIND_TIME_STAMP;
    case ZYDIS_MNEMONIC_RDPID:
        return KIND_CORE_NUMBER;
    case ZYDIS_MNEMONIC_LOOP:
    case ZYDIS_MNEMONIC_LOOPE:
    case ZYDIS_MNEMONIC_LOOPNE:
    case ZYDIS_MNEMONIC_JRCXZ:
    case ZYDIS_MNEMONIC_JECXZ:
        return KIND_LOOP;
    case ZYDIS_MNEMONIC_JMP:
        return direct ? KIND_JUMP : KIND_JUMP_INDIRECT;
    case ZYDIS_MNEMONIC_CALL:
        return direct ? KIND_CALL : KIND_CALL_INDIRECT;
    case ZYDIS_MNEMONIC_RET:
        return KIND_RETURN;
    case ZYDIS_MNEMONIC_SYSCALL:
        return KIND_SYSCALL;
    case ZYDIS_MNEMONIC_PAUSE:
        return KIND_PAUSE;
    default:
        return direct ? KIND_CONDITIONAL : KIND_PLAIN;
    }
}

static enum x87_effect x87_effect_of(const ZydisDecodedInstruction *zydis)
{
    if (zydis->opcode_map != ZYDIS_OPCODE_MAP_DEFAULT || (zydis->opcode & 0xf8) != 0xd8 ||
        zydis->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
        return X87_NONE;
    switch (zydis->mnemonic) {
    case ZYDIS_MNEMONIC_FNINIT:
        return X87_CLEARS_POINTER;
    case ZYDIS_MNEMONIC_FNCLEX:
    case ZYDIS_MNEMONIC_FLDCW:
    case ZYDIS_MNEMONIC_FNSTCW:
    case ZYDIS_MNEMONIC_FNSTSW:
    case ZYDIS_MNEMONIC_FLDENV:
    case ZYDIS_MNEMONIC_FNSTENV:
    case ZYDIS_MNEMONIC_FRSTOR:
    case ZYDIS_MNEMONIC_FNSAVE:
        return X87_NONE;
    default:
        return X87_SETS_POINTER;
    }
}

static bool fuses_with_branch(ZydisMnemonic mnemonic)
{
    return mnemonic == ZYDIS_MNEMONIC_CMP || mnemonic == ZYDIS_MNEMONIC_TEST ||
           mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB ||
           mnemonic == ZYDIS_MNEMONIC_AND || mnemonic == ZYDIS_MNEMONIC_INC ||
           mnemonic == ZYDIS_MNEMONIC_DEC;
}

void classify(struct instruction *instruction, const struct full_instruction *full)
{
    instruction->rewrite = rewrite_of(full);
    instruction->special = special_of(full, instruction->rewrite);
    instruction->kind = instruction->special == SPECIAL_EMULATED ? KIND_PLAIN : kind_of(full);
    instruction->x87 = x87_effect_of(&full->zydis);
    instruction->fuses = fuses_with_branch(full->zydis.mnemonic);
}

/* A short list, since some "written" registers are kept at times, as by bsf of zero. */
bool classify_replaces_whole_register(const struct full_instruction *full,
                                      const ZydisDecodedOperand *operand)
{
    const ZydisDecodedOperand *operands = full->operands;

    if (operand->size < 32)
        return false;
    switch (full->zydis.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_MOVD:
    case ZYDIS_MNEMONIC_MOVQ:
    case ZYDIS_MNEMONIC_LEA:
    case ZYDIS_MNEMONIC_POP:
        return operand->actions == ZYDIS_OPERAND_ACTION_WRITE;
    case ZYDIS_MNEMONIC_XOR:
        return operands[0].type == operands[1].type &&
               operands[0].reg.value == operands[1].reg.value;
    default:
        return false;
    }
}
