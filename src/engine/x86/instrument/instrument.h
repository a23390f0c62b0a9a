/* Makes translated code write the log that probes read (probes/span.h), and hands it to them.
 *
 * The counter in r11 indexes the log, so logging moves no pointer and needs no flags:
 *
 *     mov dword [r11*4 + n], word     at each basic block
 *     mov [r11*8 + plane + n], base   at an access whose base, or whole address, is not logged yet
 *
 * A block that continues a stretch overwrites the stretch's word with a longer one.
 *
 * A flat profile of the whole run needs no order, and so no log. There each basic block is a
 * stretch, and adds to its own executions as it begins; a fault takes back what did not run.
 * Instruction-cache misses alone need less than a log too: see lines.h. */
#pragma once

#include "engine/probes/probes.h"
#include "engine/x86/emit/builder.h"

#define INSTRUMENT_LARGEST_WINDOW (96 * KIB)

/* The `enum watch` bits of this process's translations. */
extern unsigned instrument_watch;

void instrument_init(void);

static inline bool instrument_adds_code(void)
{
    return instrument_watch & ~(WATCH_ENTRIES | WATCH_COPIES);
}

/* How many instructions may run between two returns. Each return costs a signal, but a longer log
 * falls out of the host's second-level cache. */
static inline uint64_t instrument_window(void)
{
    return instrument_watch & (WATCH_STACK | WATCH_DATA) ? INSTRUMENT_LARGEST_WINDOW / 3
           : instrument_watch & WATCH_STRETCHES          ? INSTRUMENT_LARGEST_WINDOW
           : instrument_watch & WATCH_LINES              ? 256 * KIB
                                                         : UINT64_MAX;
}

bool instrument_is_chosen(guest_addr address);
bool instrument_answers_in_memory(guest_addr address);

/* Whether the instruction has to be stepped: so that probes can start to log, or can read an
 * allocator's answer before the program changes it. */
static inline bool instrument_stops_at(const struct instruction *instruction)
{
    if (instrument_watch & WATCH_HEAP)
        return instruction->kind == KIND_RETURN &&
               instrument_answers_in_memory(instruction->address);
    return instrument_watch == WATCH_ENTRIES && instrument_is_chosen(instruction->address);
}

/* Translating. `is_joined` says that other paths lead to the instruction too. */
void instrument_before(struct builder *b, const struct instruction *instruction, bool is_joined);
void instrument_after(struct builder *b);
void instrument_end_superblock(void);

/* The stretch whose executions the code at a site that `counts` adds to. */
uint32_t instrument_counted_at(const struct site *site);

/* Running. `done` is how many instructions of this `cpu_run` have completed. */
void instrument_enter_process(void);
void instrument_enter_code(uint64_t counter, uint64_t done);
void instrument_before_step(const struct cpu *cpu, const struct instruction *instruction,
                            uint64_t done);

/* The code after `site` left ahead of `rip`; a branch did not complete after all. */
void instrument_cut_short(const struct site *site, guest_addr rip);
void instrument_undo(const struct instruction *branch);

/* The instruction that faulted will be run again, unseen by the guest. */
void instrument_expect_retry(const struct cpu *cpu);

/* Hands over what was logged, and throws translations away if probes now want others. */
void instrument_catch_up(const struct cpu *cpu, uint64_t done);
