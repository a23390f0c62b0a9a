/* What the translator needs to know of an instruction. */
#pragma once

#include <Zydis/Zydis.h>

#include "engine/x86/state/registers.h"

enum {
    LONGEST_INSTRUCTION = 15
};

enum instruction_kind {
    KIND_PLAIN,       /* is copied */
    KIND_CORE_NUMBER, /* rdpid */
    KIND_NOP,         /* is only counted */
    KIND_CONDITIONAL,
    KIND_LOOP, /* loop, loope, loopne and jrcxz, which have no long form */
    KIND_JUMP,
    KIND_CALL,
    KIND_JUMP_INDIRECT,
    KIND_CALL_INDIRECT,
    KIND_RETURN,
    KIND_SYSCALL,
    KIND_PAUSE,
    KIND_TIME_STAMP, /* rdtsc and rdtscp */
};

/* Why an instruction leaves translated code, to be run on its own. */
enum special {
    SPECIAL_NONE,
    SPECIAL_EMULATED,
    SPECIAL_SEGMENTS,    /* needs the guest's own GS, or FS selector, in the processor */
    SPECIAL_X87_POINTER, /* stores the address of the last x87 instruction */
    SPECIAL_BY_VENDOR,   /* its result has to be corrected: see run/vendor.h */
    SPECIAL_UNPAIRED,    /* a return that cannot be paired, in a unit that pairs them */
    SPECIAL_BEYOND_MODEL,
    SPECIAL_TRUNCATED,
    SPECIAL_TOO_LONG,
    SPECIAL_INVALID,
};

/* Why a plain instruction cannot be copied: see emit/rewrite.h. */
enum rewrite {
    REWRITE_NONE,
    REWRITE_GS,
    REWRITE_ESTIMATE,
};

/* The two registers that translated code keeps for itself. */
enum {
    STOLEN_R10 = 1,
    STOLEN_R11 = 2
};

/* Where an instruction names a register. */
enum field {
    FIELD_OPCODE = 1 << 0,
    FIELD_RM = 1 << 1,
    FIELD_REG = 1 << 2,
    FIELD_BASE = 1 << 3, /* these two of the SIB byte */
    FIELD_INDEX = 1 << 4,
    FIELD_VEX = 1 << 5,
    FIELD_OTHER = 1 << 6,
};

enum {
    REX_B = 1,
    REX_X = 2,
    REX_R = 4,
    REX_W = 8,
    REX = 0x40
};

enum x87_effect {
    X87_NONE,
    X87_SETS_POINTER,
    X87_CLEARS_POINTER
};

struct instruction {
    guest_addr address;
    guest_addr target; /* of a direct branch, or of a RIP-relative operand */
    const uint8_t *bytes;
    uint8_t length;
    uint8_t kind;          /* enum instruction_kind */
    uint8_t special;       /* enum special */
    uint8_t rewrite;       /* enum rewrite */
    uint8_t opcode_at;     /* the last opcode byte; ModRM, if any, is next */
    uint8_t rex;           /* W, R, X and B, from whichever prefix holds them */
    uint8_t reads, writes; /* STOLEN_ bits */
    uint8_t r11_fields;    /* enum field bits */
    uint8_t x87;           /* enum x87_effect */
    bool padded;           /* 16 bytes can be read at `bytes` */
    bool rip_relative;
    bool short_address; /* has the address-size prefix */
    bool fuses;         /* with a conditional branch that follows it */
};

struct full_instruction {
    ZydisDecodedInstruction zydis;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

void decode_init(void);

/* Decodes the instruction at `address` from `available` bytes, which must outlive it. */
void decode(struct instruction *instruction, guest_addr address, const uint8_t *bytes,
            size_t available);

/* For an instruction that is valid. */
void decode_full(const struct instruction *instruction, struct full_instruction *full);

/* The general register that `reg` is a part of, or REG_COUNT. */
enum reg decode_general_register(ZydisRegister reg);

/* The one that ModRM names, or null. */
const ZydisDecodedOperand *decode_memory_operand(const struct full_instruction *full);

/* Where a memory operand lies, for an instruction that ends at `next`. */
guest_addr decode_operand_address(const struct full_instruction *full, int index,
                                  const struct cpu *cpu, guest_addr next);

/* A bit for each general register that the instruction uses in any way. */
uint32_t decode_used_registers(const struct instruction *instruction);

static inline guest_addr instruction_end(const struct instruction *instruction)
{
    return instruction->address + instruction->length;
}

static inline bool instruction_is_direct_branch(const struct instruction *instruction)
{
    return instruction->kind >= KIND_CONDITIONAL && instruction->kind <= KIND_CALL;
}

static inline bool instruction_is_indirect_branch(const struct instruction *instruction)
{
    return instruction->kind >= KIND_JUMP_INDIRECT && instruction->kind <= KIND_RETURN;
}

static inline bool instruction_is_call(const struct instruction *instruction)
{
    return instruction->kind == KIND_CALL || instruction->kind == KIND_CALL_INDIRECT;
}

static inline bool instruction_is_conditional(const struct instruction *instruction)
{
    return instruction->kind == KIND_CONDITIONAL || instruction->kind == KIND_LOOP;
}

static inline bool instruction_falls_through(const struct instruction *instruction)
{
    return instruction->kind <= KIND_LOOP;
}

/* Whether a thread may be preempted once this instruction has branched. */
static inline bool instruction_is_stopping_point(const struct instruction *instruction)
{
    return instruction_is_indirect_branch(instruction) ||
           (instruction_is_direct_branch(instruction) &&
            instruction->target <= instruction->address);
}

/* The bytes that a return pops besides its address. */
static inline uint16_t instruction_return_pops(const struct instruction *instruction)
{
    const uint8_t *opcode = instruction->bytes + instruction->opcode_at;

    return *opcode == 0xc2 ? opcode[1] | opcode[2] << 8 : 0;
}

static inline bool instruction_pops_arguments(const struct instruction *instruction)
{
    return instruction->kind == KIND_RETURN && instruction_return_pops(instruction);
}
