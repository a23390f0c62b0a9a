/* The figures are round ones, between those of Intel's and AMD's cores of recent years. */
#include "engine/x86/instrument/timing.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/macros.h"
#include "engine/memory/shared.h"

enum {
    FIRST_GENERAL = 2,
    FIRST_VECTOR = FIRST_GENERAL + REG_COUNT,
    FIRST_MASK = FIRST_VECTOR + 32,
    FLAGS = FIRST_MASK + 8,
    X87_STACK,
};

/* The first row that matches the mnemonic holds. Times are in cycles. */
static const struct class
{
    const char *names;
    float latency, occupancy, slots;
    enum execution_unit unit;
    uint8_t flags;
} CLASSES[] = {
    {"mov|movzx|movbe|push|pop|nop|endbr64|prefetch*|vzero*", 0, 0, 1, UNIT_NONE, 0},
    {"?(v)mov@([au]p[sd]|dq[au]*|nt*|s[sd])|?(v)lddqu|f@(ld|st|stp|xch|ldz|ld1)", 0, 0, 1,
     UNIT_NONE, 0},
    {"add|sub|and|andn|or|xor|cmp|test|inc|dec|neg|not|lea|movsx*|c[bwdq]*|bls*|bzhi", 1, 0, 1,
     UNIT_NONE, 0},
    {"jmp|ret", 0, 0, 1, UNIT_NONE, 0},
    {"j*", 1, 0.5F, 0, UNIT_SHIFT, 0}, /* nearly always fused with a comparison */
    {"call|leave|bswap|bextr", 1, 0, 2, UNIT_NONE, 0},
    {"@(sh|sa|ro)[lr]?(x)|cmov*|set*|adc*|sbb|adox|bt*", 1, 0.5F, 1, UNIT_SHIFT, 0},
    {"imul|crc32|pdep|pext|sh[lr]d", 3, 1, 1, UNIT_MULTIPLY, 0},
    {"mul?(x)", 4, 1, 2, UNIT_MULTIPLY, 0},
    {"popcnt|[lt]zcnt|bs[fr]", 2.5F, 0.75F, 1, UNIT_MULTIPLY, 0},
    {"?(i)div", 20, 6, 6, UNIT_DIVIDE, 0},
    {"xchg|xadd|cmpxchg*|rc[lr]|loop*|@(lods|stos|movs|scas|cmps)[bwq]|@(lods|stos|scas)d", 2, 0, 3,
     UNIT_NONE, 0},
    {"?(v)div?s", 11, 3.5F, 1, UNIT_DIVIDE, 0},
    {"?(v)div?d|f?(i)div*", 14, 4.5F, 1, UNIT_DIVIDE, 0},
    {"?(v)sqrt?s", 13, 4, 1, UNIT_DIVIDE, 0},
    {"?(v)sqrt?d|fsqrt", 19, 7, 1, UNIT_DIVIDE, 0},
    {"vf?(n)m@(add|sub)*", 4, 0.5F, 1, UNIT_FLOAT, 0},
    {"?(v)@(add|sub|mul|addsub)[sp][sd]|?(v)@(rcp|rsqrt)*", 3.5F, 0.4F, 1, UNIT_FLOAT, 0},
    {"?(v)@(min|max|cmp)[sp][sd]", 3, 0.4F, 1, UNIT_FLOAT, 0},
    {"?(v)?(u)comis?|?(v)?(p)movmsk*|?(v)mov[dq]|?(v)ptest|vtestp?|kmov*|kortest*", 3, 0.75F, 1,
     UNIT_FLOAT, 0},
    {"?(v)@(cvt|round|rndscale)*", 5, 0.8F, 1.5F, UNIT_FLOAT, 0},
    {"?(v)pmulld", 7, 0.8F, 1.5F, UNIT_FLOAT, 0},
    {"?(v)@(pmul|pmadd|psad|mpsad|aes)*", 4, 0.5F, 1, UNIT_FLOAT, 0},
    {"?(v)@(?(p)hadd|?(p)hsub|pclmul|phminpos|sha)*", 5, 2, 3, UNIT_SHUFFLE, 0},
    {"?(v)@(dpp?|pcmp[ie]str*)", 11, 3, 3, UNIT_SHUFFLE, 0},
    {"v*@(gather|scatter)*", 14, 6, 8, UNIT_SHUFFLE, 0},
    {"v@(perm!(il*)|@(extract|insert)[if]*|?(p)broadcast*)|?(v)@(pextr|pinsr|extractps)*", 3, 0.9F,
     1, UNIT_SHUFFLE, 0},
    {"?(v)@(?(p)shuf|?(p)unpck|pack|palignr|permil|pmov|mov|insertps|ps[lr]ldq)*", 1, 0.75F, 1,
     UNIT_SHUFFLE, 0},
    {"?(v)@(ps[lr][la]|?(p)blendv|?(p)maskmov)*", 1.5F, 0.5F, 1, UNIT_VECTOR, 0},
    {"pause", 40, 40, 4, UNIT_DIVIDE, 0},
    {"rdtsc?(p)|rdpid|?(v)ldmxcsr|fldcw|?(pop|push)fq", 25, 25, 6, UNIT_DIVIDE, 0},
    {"f@(sin|cos|sincos|ptan|patan|yl2x*|2xm1|prem*|scale)", 70, 70, 6, UNIT_DIVIDE, 0},
    {"cpuid|rdrand|rdseed|?(f)x@(save|rstor)*", 120, 0, 6, UNIT_NONE, TIMING_DRAINS},
    {"syscall|lfence", 4, 0, 1, UNIT_NONE, TIMING_DRAINS},
    {"mfence", 10, 0, 3, UNIT_NONE, TIMING_LOCKS},
    {"f*", 3, 0.75F, 1, UNIT_FLOAT, 0},
    {"?(v)@(p|and|or|xor|blend|k)*", 1, 0.3F, 1, UNIT_VECTOR, 0},
    {"*", 1, 0, 1, UNIT_NONE, 0},
};

/* Matching names is slow, so it is done once for each mnemonic. */
struct traits {
    const struct class *class;
    bool may_zero, may_only_load;
};

static bool is_among(ZydisMnemonic mnemonic, const char *names)
{
    char pattern[128];

    snprintf(pattern, sizeof pattern, "@(%s)", names);
    return fnmatch(pattern, ZydisMnemonicGetString(mnemonic), FNM_EXTMATCH) == 0;
}

static const struct traits *traits_of(ZydisMnemonic mnemonic)
{
    static RUN_SHARED struct traits known[ZYDIS_MNEMONIC_MAX_VALUE + 1];

    for (const struct class *next = CLASSES; !known[mnemonic].class; next++)
        if (is_among(mnemonic, next->names))
            known[mnemonic] = (struct traits){
                next, is_among(mnemonic, "?(v)?(p)xor*|sub|?(v)psub[bwdq]|?(v)pcmp@(eq|gt)?"),
                is_among(mnemonic, "*@(broadcast*|mov@(sx*|d|q|ddup))")};
    return &known[mnemonic];
}

/* Pushes and pops move the stack pointer at no cost, so nothing waits for it. */
static uint8_t number_of(ZydisRegister reg)
{
    enum reg general = decode_general_register(reg);

    switch (ZydisRegisterGetClass(reg)) {
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM:
    case ZYDIS_REGCLASS_MMX:
        return FIRST_VECTOR + ZydisRegisterGetId(reg);
    case ZYDIS_REGCLASS_MASK:
        return FIRST_MASK + ZydisRegisterGetId(reg);
    case ZYDIS_REGCLASS_X87:
        return X87_STACK;
    default:
        return general == REG_COUNT || general == RSP ? REGISTER_NONE : FIRST_GENERAL + general;
    }
}

static void add_register(uint8_t *list, size_t room, uint8_t empty, uint8_t number)
{
    uint8_t *place = memchr(list, number, room) ?: memchr(list, empty, room);

    if (place && number != REGISTER_NONE)
        *place = number;
}

static void add_source(struct op_timing *timing, uint8_t number)
{
    add_register(timing->sources, MOST_SOURCES, REGISTER_NONE, number);
}

static bool has_memory_operand(const struct full_instruction *full, ZydisOperandActions actions)
{
    for (int i = 0; i < full->zydis.operand_count_visible; i++)
        if (full->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY &&
            full->operands[i].actions & actions)
            return true;
    return false;
}

/* A write to a part of a register keeps the rest, and so waits for it. */
static bool merges(const struct full_instruction *full, const ZydisDecodedOperand *operand)
{
    ZydisRegisterClass class = ZydisRegisterGetClass(operand->reg.value);
    ZydisMnemonic mnemonic = full->zydis.mnemonic;

    if (class != ZYDIS_REGCLASS_XMM)
        return class == ZYDIS_REGCLASS_GPR8 || class == ZYDIS_REGCLASS_GPR16;
    if (mnemonic == ZYDIS_MNEMONIC_MOVSS || mnemonic == ZYDIS_MNEMONIC_MOVSD)
        return !has_memory_operand(full, ZYDIS_OPERAND_ACTION_MASK_READ);
    return operand->size < 128 && full->zydis.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
           mnemonic != ZYDIS_MNEMONIC_MOVD && mnemonic != ZYDIS_MNEMONIC_MOVQ;
}

static void add_operand(struct op_timing *timing, const struct full_instruction *full,
                        const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        uint8_t parts[] = {number_of(operand->mem.base), number_of(operand->mem.index)};

        for (size_t i = 0; i < COUNT_OF(parts); i++)
            if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
                add_source(timing, parts[i]);
            else
                add_register(timing->bases, sizeof timing->bases, REGISTER_NONE, parts[i]);
    } else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;

        if (operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE) ||
            (writes && merges(full, operand)))
            add_source(timing, number_of(operand->reg.value));
        if (writes)
            add_register(timing->targets, MOST_TARGETS, REGISTER_SINK,
                         number_of(operand->reg.value));
    }
}

/* As `xor eax, eax`, whose result depends on nothing. */
static bool is_zeroing(const struct full_instruction *full)
{
    const ZydisDecodedOperand *last = &full->operands[full->zydis.operand_count_visible - 1];

    return full->zydis.operand_count_visible >= 2 && last->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           last[-1].type == ZYDIS_OPERAND_TYPE_REGISTER && last->reg.value == last[-1].reg.value &&
           traits_of(full->zydis.mnemonic)->may_zero;
}

static void adjust(struct op_timing *timing, const struct full_instruction *full)
{
    const ZydisDecodedInstruction *zydis = &full->zydis;
    bool loads = has_memory_operand(full, ZYDIS_OPERAND_ACTION_MASK_READ),
         stores = has_memory_operand(full, ZYDIS_OPERAND_ACTION_MASK_WRITE);
    bool only_loads = loads && traits_of(zydis->mnemonic)->may_only_load;

    if (is_zeroing(full))
        memset(timing->sources, REGISTER_NONE, sizeof timing->sources);
    if (only_loads || is_zeroing(full) || (stores && !loads && timing->latency <= 3 * CYCLE))
        timing->latency = timing->occupancy = 0;
    if (loads && timing->targets[0] >= FIRST_VECTOR && timing->targets[0] < FIRST_MASK)
        timing->latency += timing->latency ? 0 : CYCLE;
    if (loads && stores)
        timing->issue_time += ISSUE_SLOT;
    if (zydis->attributes & ZYDIS_ATTRIB_HAS_LOCK ||
        (zydis->mnemonic == ZYDIS_MNEMONIC_XCHG && stores))
        timing->flags |= TIMING_LOCKS;
    if ((zydis->mnemonic == ZYDIS_MNEMONIC_DIV || zydis->mnemonic == ZYDIS_MNEMONIC_IDIV) &&
        zydis->operand_width == 64) {
        timing->latency = 32 * CYCLE;
        timing->occupancy = 20 * CYCLE;
    }
    if (timing->unit == UNIT_DIVIDE && zydis->avx.vector_length > 128)
        timing->occupancy += timing->occupancy / 2;
    if (zydis->mnemonic == ZYDIS_MNEMONIC_LEA && full->operands[1].mem.base &&
        full->operands[1].mem.index && full->operands[1].mem.disp.value)
        timing->latency = 2 * CYCLE;
}

struct op_timing timing_describe(const struct full_instruction *full)
{
    const struct class *class = traits_of(full->zydis.mnemonic)->class;
    const ZydisAccessedFlags *flags = full->zydis.cpu_flags;
    struct op_timing timing = {
        .targets = {REGISTER_SINK, REGISTER_SINK, REGISTER_SINK},
        .unit = class->unit,
        .issue_time = (uint8_t)(class->slots * ISSUE_SLOT),
        .flags = class->flags,
        .latency = (uint16_t)(class->latency * CYCLE),
        .occupancy = (uint16_t)(class->occupancy * CYCLE),
    };

    for (int i = 0; full->zydis.mnemonic != ZYDIS_MNEMONIC_NOP && i < full->zydis.operand_count;
         i++)
        add_operand(&timing, full, &full->operands[i]);
    if (flags->tested & FLAGS_ARITHMETIC)
        add_source(&timing, FLAGS);
    if ((flags->modified | flags->set_0 | flags->set_1 | flags->undefined) & FLAGS_ARITHMETIC)
        add_register(timing.targets, MOST_TARGETS, REGISTER_SINK, FLAGS);
    adjust(&timing, full);
    return timing;
}

unsigned timing_copied_bytes(const struct instruction *instruction)
{
    const uint8_t *bytes = instruction->bytes;
    uint8_t opcode = bytes[instruction->opcode_at];

    if (((opcode & 0xfe) != 0xa4 && (opcode & 0xfe) != 0xaa) ||
        instruction->length != instruction->opcode_at + 1 || instruction->short_address ||
        memchr(bytes, 0x0f, instruction->opcode_at) ||
        !(memchr(bytes, 0xf3, instruction->opcode_at) ||
          memchr(bytes, 0xf2, instruction->opcode_at)))
        return 0;
    return !(opcode & 1)                                 ? 1
           : instruction->rex & REX_W                    ? 8
           : memchr(bytes, 0x66, instruction->opcode_at) ? 2
                                                         : 4;
}
