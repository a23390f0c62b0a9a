#include "engine/x86/instrument/lines.h"

#include "engine/probes/caches/line_log.h"
#include "engine/x86/instrument/log.h"

/* A plane that is idle meanwhile, with room for two entries an instruction. */
#define FIRST_ENTRY ((uint32_t *)log_value(LOG_FIRST_COUNTER, PLANE_SECOND_ADDRESS))

/* Of the code that runs straight on to the next instruction. */
static uint32_t owner;
static guest_addr last_byte, last_logger;

static bool share_line(guest_addr one, guest_addr other)
{
    return (one ^ other) < probe_settings->caches[CACHE_I1].line_bytes;
}

static void emit_entries(struct builder *b, const uint32_t *entries, int count)
{
    struct emitter *e = &b->out;

    if (b->scratch != SCRATCH_LAST_LINE)
        emit_load(e, R10, &SLOTS->last_line);
    emit_add(e, R10, count * (int)sizeof *entries);
    for (int i = 0; i < count; i++) {
        EMIT(e, REX | REX_B, 0xc7);
        if (i + 1 == count)
            EMIT(e, modrm(0, 0, R10));
        else
            emit_based(e, 0, R10, -(int)sizeof *entries);
        emit_32(e, entries[i]);
    }
    emit_store(e, &SLOTS->last_line, R10);
    b->scratch = SCRATCH_LAST_LINE;
}

void lines_emit(struct builder *b, const struct instruction *instruction, bool is_joined)
{
    guest_addr first = instruction->address, last = instruction_end(instruction) - 1;
    uint32_t entries[2];
    int count = 0;

    if (is_joined)
        owner = origin_find(first).owner;
    /* An entry's low bits must tell its instruction from all that follow it without one. */
    if (is_joined || !share_line(first, last_byte) || first - last_logger > LINE_ADDRESS_MASK)
        entries[count++] = line_log_entry(owner, first, first);
    if (!share_line(first, last)) {
        entries[count] = line_log_entry(owner, last, first) | (count ? LINE_IS_SECOND : 0);
        count++;
    }
    last_byte = last;
    if (count) {
        last_logger = first;
        emit_entries(b, entries, count);
    }
}

void lines_open(void)
{
    SLOTS->last_line = (uintptr_t)(FIRST_ENTRY - 1);
}

void lines_take_back(guest_addr rip)
{
    const uint32_t *last = (const uint32_t *)SLOTS->last_line;

    if (last >= FIRST_ENTRY && ((*last ^ rip) & LINE_ADDRESS_MASK) == 0)
        SLOTS->last_line = (uintptr_t)(last - (*last & LINE_IS_SECOND ? 2 : 1));
}

void lines_hand_over(void)
{
    probes_consume_lines(FIRST_ENTRY, (const uint32_t *)SLOTS->last_line + 1 - FIRST_ENTRY);
    lines_open();
}
