/* Decoding by remembered forms must agree with Zydis, whichever instruction taught the form. */
// sources: engine/x86/decode/decode.c engine/x86/decode/classify.c
// sources: engine/x86/state/estimates.c engine/x86/state/host_estimates.c
// sources: engine/machine/settings.c
#include "unit.h"

#include "base/random.h"
#include "engine/machine/settings.h"
#include "engine/x86/decode/decode.h"
#include "engine/x86/state/machine.h"

struct cpu_machine machine = {.model = CPU_X86_64_V3};

__attribute__((constructor)) static void choose_settings(void)
{
    static struct engine_settings defaults;

    settings = &defaults;
}

static void make_instruction(struct random *random, uint8_t *bytes, size_t size)
{
    static const uint8_t PREFIXES[] = {0x64, 0x3e, 0x66, 0xf2, 0xf3, 0x67, 0x65, 0xf0};
    uint8_t *next = bytes;

    for (size_t i = 0; i < size; i++)
        bytes[i] = random_next(random);
    while (next < bytes + 3 && random_below(random, 4) == 0)
        *next++ = PREFIXES[random_below(random, sizeof PREFIXES)];
    if (random_below(random, 2))
        *next++ = REX | random_below(random, 16);
    if (random_below(random, 3) == 0)
        *next = 0x0f;
}

static void forms_agree_with_zydis(void **state)
{
    struct random random = random_from_seed(1, 0);
    int compared = 0;

    (void)state;
    decode_init();
    for (int round = 0; round < 1000000; round++) {
        uint8_t bytes[LONGEST_INSTRUCTION + 1];
        struct instruction by_form, by_zydis;

        make_instruction(&random, bytes, sizeof bytes);
        decode(&by_zydis, 0x400000, bytes, LONGEST_INSTRUCTION - 1); /* too few for a form */
        decode(&by_form, 0x400000, bytes, sizeof bytes);
        if (by_zydis.special >= SPECIAL_TRUNCATED)
            continue; /* the processor refuses a copy as well */
        assert_int_equal(by_form.length, by_zydis.length);
        assert_int_equal(by_form.kind, by_zydis.kind);
        assert_int_equal(by_form.special, by_zydis.special);
        if (by_form.kind == KIND_NOP)
            continue;
        assert_int_equal(by_form.opcode_at, by_zydis.opcode_at);
        assert_int_equal(by_form.rip_relative, by_zydis.rip_relative);
        assert_int_equal(by_form.target, by_zydis.target);
        if (by_form.kind == KIND_SYSCALL)
            continue;
        assert_int_equal(by_form.r11_fields, by_zydis.r11_fields);
        assert_int_equal(by_form.reads, by_zydis.reads);
        assert_int_equal(by_form.writes, by_zydis.writes);
        assert_int_equal(by_form.x87, by_zydis.x87);
        compared++;
    }
    assert_true(compared > 500000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(forms_agree_with_zydis)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
