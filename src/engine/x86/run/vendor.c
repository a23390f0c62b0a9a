#include "engine/x86/run/vendor.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "engine/x86/state/estimates.h"
#include "engine/x86/state/xstate.h"

/* The start of an xsave area. */
union saved_state {
    struct {
        uint16_t control_word, status_word;
        _Alignas(32) long double stack[8];
        uint32_t low_lanes[16][4];
        _Alignas(512) uint8_t header[64];
        uint32_t high_lanes[16][4];
    };
    uint8_t bytes[CPU_STATE_BYTES];
};

enum {
    EXCEPTION_PENDING = 1 << 7, /* in the status word */
    ROUNDED_UP = 1 << 9,
};

static bool is_x87(const struct full_instruction *full)
{
    return full->zydis.meta.isa_ext == ZYDIS_ISA_EXT_X87;
}

static uint32_t *lane(union saved_state *state, ZydisRegister vector, unsigned index)
{
    return &(index < 4 ? state->low_lanes
                       : state->high_lanes)[ZydisRegisterGetId(vector)][index % 4];
}

static int source_index(const struct full_instruction *full)
{
    return full->zydis.operand_count_visible - 1;
}

static unsigned lane_count(const struct full_instruction *full)
{
    return full->operands[source_index(full)].size / 32;
}

void vendor_read_inputs(struct vendor_inputs *inputs, const struct cpu *cpu,
                        const struct instruction *instruction)
{
    const struct full_instruction *full = &inputs->full;
    union saved_state state;

    decode_full(instruction, &inputs->full);
    cpu_save_state(cpu, &state);
    if (is_x87(full))
        memcpy(inputs->stack, state.stack, sizeof inputs->stack);
    else if (full->operands[source_index(full)].type == ZYDIS_OPERAND_TYPE_MEMORY)
        guest_read(
            decode_operand_address(full, source_index(full), cpu, instruction_end(instruction)),
            inputs->lanes, lane_count(full) * sizeof *inputs->lanes);
    else
        for (unsigned i = 0; i < lane_count(full); i++)
            inputs->lanes[i] = *lane(&state, full->operands[source_index(full)].reg.value, i);
}

static void correct_estimates(const struct vendor_inputs *inputs, union saved_state *state)
{
    enum {
        RECIPROCAL_OPCODE = 0x53
    };
    const struct full_instruction *full = &inputs->full;

    for (unsigned i = 0; i < lane_count(full); i++)
        *lane(state, full->operands[0].reg.value, i) =
            (full->zydis.opcode == RECIPROCAL_OPCODE ? estimate_reciprocal
                                                     : estimate_reciprocal_root)(inputs->lanes[i]);
}

/* Few programs need the library, and every run would pay for linking it. */
static void *find_function(const char *name)
{
    static void *library;
    void *function = (library = library ?: dlopen(LIBM_SO, RTLD_NOW)) ? dlsym(library, name) : NULL;

    if (!function)
        die("cannot compute an x87 instruction: %s", dlerror());
    return function;
}

static __float128 apply(const char *name, __float128 x)
{
    return ((__float128 (*)(__float128))find_function(name))(x);
}

/* What is no ordinary number follows from IEEE 754, and is the same everywhere. */
static void replace(long double *result, __float128 truth)
{
    if (isfinite(*result) && isfinite((long double)truth))
        *result = (long double)truth;
}

static void correct_transcendental(const struct vendor_inputs *inputs, long double *stack)
{
    __float128 x = inputs->stack[0], y = inputs->stack[1];
    ZydisMnemonic mnemonic = inputs->full.zydis.mnemonic;

    /* These leave an angle that is too large as it is. */
    if ((mnemonic == ZYDIS_MNEMONIC_FSIN || mnemonic == ZYDIS_MNEMONIC_FCOS ||
         mnemonic == ZYDIS_MNEMONIC_FSINCOS || mnemonic == ZYDIS_MNEMONIC_FPTAN) &&
        (x >= 0x1p63 || x <= -0x1p63))
        return;
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_FSIN:
        replace(&stack[0], apply("sinf128", x));
        break;
    case ZYDIS_MNEMONIC_FSINCOS:
        replace(&stack[1], apply("sinf128", x));
        /* fall through */
    case ZYDIS_MNEMONIC_FCOS:
        replace(&stack[0], apply("cosf128", x));
        break;
    case ZYDIS_MNEMONIC_FPTAN:
        replace(&stack[1], apply("tanf128", x));
        break;
    case ZYDIS_MNEMONIC_FPATAN:
        replace(&stack[0],
                ((__float128 (*)(__float128, __float128))find_function("atan2f128"))(y, x));
        break;
    case ZYDIS_MNEMONIC_F2XM1:
        replace(&stack[0], apply("expm1f128", x * apply("logf128", 2)));
        break;
    case ZYDIS_MNEMONIC_FYL2X:
        replace(&stack[0], y * apply("log2f128", x));
        break;
    default:
        replace(&stack[0], y * apply("log1pf128", x) / apply("logf128", 2));
    }
}

void vendor_correct(const struct vendor_inputs *inputs, struct cpu *cpu)
{
    union saved_state state;

    cpu_save_state(cpu, &state);
    if (!is_x87(&inputs->full)) {
        correct_estimates(inputs, &state);
    } else if (!(state.status_word & EXCEPTION_PENDING)) {
        xstate_reset_host();
        correct_transcendental(inputs, state.stack);
        state.status_word &= ~ROUNDED_UP;
    }
    xstate_load(cpu, &state, XSTATE_STANDARD, cpu_state_components());
}
