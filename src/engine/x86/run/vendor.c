#include "engine/x86/run/vendor.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "engine/x86/state/xstate.h"

/* The start of an xsave area. */
union saved_state {
    struct {
        uint16_t control_word, status_word;
        _Alignas(32) long double stack[8];
    };
    _Alignas(64) uint8_t bytes[CPU_STATE_BYTES];
};

enum {
    EXCEPTION_PENDING = 1 << 7, /* in the status word */
    ROUNDED_UP = 1 << 9,
};

void vendor_read_inputs(struct vendor_inputs *inputs, const struct cpu *cpu,
                        const struct instruction *instruction)
{
    struct full_instruction full;
    union saved_state state;

    decode_full(instruction, &full);
    cpu_save_state(cpu, &state);
    inputs->mnemonic = full.zydis.mnemonic;
    memcpy(inputs->stack, state.stack, sizeof inputs->stack);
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
    ZydisMnemonic mnemonic = inputs->mnemonic;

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
    if (!(state.status_word & EXCEPTION_PENDING)) {
        xstate_reset_host();
        correct_transcendental(inputs, state.stack);
        state.status_word &= ~ROUNDED_UP;
    }
    xstate_load(cpu, &state, XSTATE_STANDARD, cpu_state_components());
}
