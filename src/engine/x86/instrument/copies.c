#include "engine/x86/instrument/copies.h"

#include "engine/probes/probes.h"
#include "engine/x86/instrument/timing.h"

void copies_emit(struct builder *b, const struct instruction *instruction)
{
    unsigned width = instruction->kind == KIND_PLAIN ? timing_copied_bytes(instruction) : 0;
    struct emitter *e = &b->out;

    if (!width) {
        builder_copy(b, instruction);
        return;
    }
    emit_store(e, &SLOTS->copy_rounds, RCX);
    emit_store_32(e, &SLOTS->copy_width, width);
    builder_copy(b, instruction);
    builder_load_stolen(b, 0, STOLEN_R11);
    emit_load(e, R10, &SLOTS->copied_bytes);
    emit_load(e, R11, &SLOTS->copy_rounds);
    EMIT(e, REX | REX_W | REX_R | REX_X | REX_B, 0x8d, modrm(0, R10, RSP),
         modrm(__builtin_ctz(width), R11, R10));
    emit_store(e, &SLOTS->copied_bytes, R10);
    emit_store_32(e, &SLOTS->copy_width, 0);
    builder_join(b);
}

void copies_note_retry(const struct cpu *cpu)
{
    SLOTS->copied_bytes += (SLOTS->copy_rounds - cpu->regs[RCX]) * SLOTS->copy_width;
}

void copies_hand_over(void)
{
    if (SLOTS->copied_bytes)
        probes_count_copied(SLOTS->copied_bytes);
    SLOTS->copied_bytes = SLOTS->copy_width = 0;
}
