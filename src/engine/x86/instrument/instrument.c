/* The log at run time. It is read after every return from translated code, so it is always empty
 * when another thread or process runs, and all of them share one. */
#include "engine/x86/instrument/instrument.h"

#include <sys/mman.h>

#include "base/error.h"
#include "engine/code/unit.h"
#include "engine/memory/reserve.h"
#include "engine/memory/residence.h"
#include "engine/memory/shared.h"
#include "engine/probes/profile/flat.h"
#include "engine/x86/instrument/copies.h"
#include "engine/x86/instrument/lines.h"
#include "engine/x86/instrument/log.h"
#include "engine/x86/instrument/operands.h"

#define STALE_WATCH (~0U)

unsigned instrument_watch;
static RUN_SHARED unsigned shared_watch; /* of the translations that all processes use */

static struct {
    bool is_open;
    uint64_t counter, done; /* at its first slot */
} log;

/* A `rep` instruction that is run again goes on from where it faulted. */
static struct {
    bool is_expected, is_pending;
    uint64_t addresses[OP_MOST_ACCESSES]; /* as it first began */
} retry;

static void reserve_log(void *start, size_t bytes)
{
    reserve_memory(ALIGN_DOWN((uintptr_t)start, PAGE_BYTES),
                   ALIGN_UP(bytes, PAGE_BYTES) + PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
                   GUARD_OPEN);
}

void instrument_init(void)
{
    if (!probes_active)
        return;
    /* Far more than is read, so that an overrun is reported, and is no fault of the guest's. */
    reserve_log(log_word(LOG_FIRST_COUNTER), PLANE_COUNT * LOG_PLANE_BYTES * 2);
    reserve_log(log_value(LOG_FIRST_COUNTER, 0), PLANE_COUNT * LOG_PLANE_BYTES * 4);
    reserve_log(log_lanes(LOG_FIRST_COUNTER), LOG_SLOTS * sizeof(struct lane_registers));
    lines_open();
}

void instrument_enter_process(void)
{
    instrument_watch = instrument_watch ? STALE_WATCH : 0;
    probes_enter_space();
}

void instrument_enter_code(uint64_t counter, uint64_t done)
{
    log.is_open = true;
    log.counter = counter;
    log.done = done;
}

void instrument_expect_retry(const struct cpu *cpu)
{
    copies_note_retry(cpu);
    retry.is_expected = true;
}

static void follow_retry(uint64_t count)
{
    bool resumes =
        retry.is_pending && word_stretch(*log_word(log.counter))->ops->form == FORM_REPEATED;

    for (unsigned plane = 0; resumes && plane < OP_MOST_ACCESSES; plane++)
        *log_value(log.counter, plane) = retry.addresses[plane];
    for (unsigned plane = 0; retry.is_expected && plane < OP_MOST_ACCESSES; plane++)
        retry.addresses[plane] = *log_value(log.counter + count, plane);
    retry.is_pending = retry.is_expected;
}

static void hand_over(const struct cpu *cpu, uint64_t count)
{
    struct span span = {
        .words = log_word(log.counter),
        .planes = log_value(log.counter, 0),
        .lanes = log_lanes(log.counter),
        .end = count,
        .next_address = cpu->rip,
        .segment_bases = {[SEGMENT_FS] = cpu->fs_base, [SEGMENT_GS] = cpu->gs_base},
    };

    if (log.counter + count >= LOG_FIRST_COUNTER + LOG_SLOTS)
        die("probes cannot follow over %llu instructions with no loop or return among them",
            LOG_SLOTS - INSTRUMENT_LARGEST_WINDOW);
    follow_retry(count);
    if (count)
        probes_consume(&span);
}

static void update_watch(void)
{
    unsigned wanted = probes_wanted();

    if (probes_alternate) {
        if (instrument_watch == STALE_WATCH)
            units_flush_private();
        if (wanted != instrument_watch)
            units_use_form(wanted == WATCH_COPIES ? FORM_FIRST : FORM_SECOND);
    } else if (wanted != shared_watch) {
        units_flush();
    } else if (wanted != instrument_watch) {
        units_flush_private();
    }
    shared_watch = instrument_watch = wanted;
}

void instrument_catch_up(const struct cpu *cpu, uint64_t done)
{
    if (instrument_watch == WATCH_LINES)
        lines_hand_over();
    if (log.is_open)
        hand_over(cpu, done - log.done);
    if (instrument_watch == WATCH_COPIES)
        copies_hand_over();
    if (residence_news.faults | residence_changes.count | residence_news.populated_pages)
        probes_count_pages(cpu->rip);
    log.is_open = retry.is_expected = false;
    update_watch();
}

/* The index of a stretch of just this instruction, with a plane for each whole address. */
static uint32_t stretch_of_one(const struct instruction *instruction,
                               struct description *description)
{
    struct stretch_draft draft;

    instrument_describe(description, instruction, instrument_watch);
    stretch_begin(&draft, instruction->address);
    for (unsigned i = 0; i < description->op.access_count; i++)
        description->accesses[i].in_log = stretch_next_in_log(&draft, i);
    stretch_add(&draft, description->op, description->accesses, instruction->bytes,
                instruction->target);
    return stretch_finish(&draft);
}

void instrument_cut_short(const struct site *site, guest_addr rip)
{
    if (instrument_watch == WATCH_LINES)
        lines_take_back(rip);
    if (instrument_watch != WATCH_EXECUTIONS)
        return;
    while (!site->counts)
        site--;
    flat_cut_short(instrument_counted_at(site), rip);
}

void instrument_undo(const struct instruction *branch)
{
    struct description description;

    if (instrument_watch == WATCH_LINES)
        lines_take_back(branch->address);
    else if (instrument_watch == WATCH_EXECUTIONS)
        flat_cut_short(stretch_of_one(branch, &description), branch->address);
}

static void log_emulated(const struct cpu *cpu, const struct instruction *instruction,
                         uint64_t done)
{
    struct description description;

    instrument_enter_code(LOG_FIRST_COUNTER, done);
    *log_word(log.counter) = stretch_word(stretch_of_one(instruction, &description));
    *log_value(log.counter, PLANE_STACK) = cpu->regs[RSP];
    for (unsigned i = 0; i < description.op.access_count; i++)
        *log_value(log.counter, i) = instrument_evaluate(&description.addresses[i], cpu);
}

void instrument_before_step(const struct cpu *cpu, const struct instruction *instruction,
                            uint64_t done)
{
    if (instruction->special < SPECIAL_TRUNCATED && instrument_watch == WATCH_ENTRIES &&
        instrument_stops_at(instruction)) {
        probes_expect_entry(done);
        update_watch();
    }
    if (instrument_adds_code() && instruction->special == SPECIAL_EMULATED)
        log_emulated(cpu, instruction, done);
}
