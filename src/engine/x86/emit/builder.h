/* Builds translated code, and knows at each point where the guest's state is.
 *
 * r11 is the counter: a pointer that rises by one an instruction, towards the end of a window of
 * readable zeroes. It may *lag* the true count by an amount known when translating, so that it has
 * to be charged only where paths with different lags meet. A load through it checks the budget.
 *
 * The guest's r10 and r11 live in memory. They are loaded for the instructions that use them and
 * stored after each change. An instruction that uses only r11 is renamed to use r10. For one that
 * uses both, the counter is parked, until the next branch. */
#pragma once

#include "engine/code/arena.h"
#include "engine/x86/emit/emit.h"
#include "engine/x86/emit/slots.h"

enum exit_kind {
    EXIT_BRANCH,           /* to be linked: `patch` ends the branch's displacement */
    EXIT_UNCHECKED_BRANCH, /* the same, at a stopping point whose budget was not checked */
    EXIT_JUMP,             /* to be linked: `patch` has room for a charge and a jump */
    EXIT_CALL,             /* to be linked: `patch` ends a paired call */
    EXIT_ONWARD,           /* never linked */
    EXIT_SYSCALL,          /* these three have counted their instruction */
    EXIT_PAUSE,
    EXIT_CLOCK,
    EXIT_SPECIAL,
    EXIT_CHANGED, /* an instruction's bytes are not what they were; rcx is borrowed */
};

/* In the cold part of an arena: code that leaves with r10 pointing here, and why. */
struct __attribute__((packed)) exit {
    uint8_t code[13];
    uint8_t kind;
    bool is_linked; /* another process may have left by it just before that */
    int32_t lag;
    int32_t patch; /* from the exit */
    guest_addr target;
};

static inline void exit_set_patch(struct exit *exit, const uint8_t *patch)
{
    exit->patch = (int32_t)(patch - exit->code);
}

/* What r10 is known to hold. */
enum scratch {
    SCRATCH_NOTHING,
    SCRATCH_GUEST_R10 = STOLEN_R10,
    SCRATCH_GUEST_R11 = STOLEN_R11,
    SCRATCH_LAST_LINE,
};

struct builder {
    struct emitter out;
    struct arena *arena;
    int32_t lag;
    enum scratch scratch;
    bool is_parked;            /* the counter is, and r11 is the guest's */
    const uint8_t *copies_end; /* where the last site's run of unchanged copies has got to */
};

struct builder builder_open(struct arena *arena, int32_t lag);
void builder_close(struct builder *b);

/* A fault from here on leaves the guest at `rip`, with `borrowed` (or REG_COUNT) in its slot. */
void builder_site(struct builder *b, guest_addr rip, enum reg borrowed);

/* Brings the counter back into r11. */
void builder_unpark(struct builder *b);

/* For a place that other paths reach too: nothing is held or running on. */
void builder_join(struct builder *b);

/* Changes r11 so that the lag becomes `lag`. */
void builder_set_lag(struct builder *b, int32_t lag);

/* Faults, with the guest at `rip`, if `ahead` more instructions would spend the budget. With 0,
 * `rip` is a stopping point. */
void builder_check_budget(struct builder *b, guest_addr rip, int32_t ahead);

/* Loads the guest's values of these STOLEN_ registers. */
void builder_load_stolen(struct builder *b, uint8_t reads, uint8_t writes);

/* Emits a plain instruction, and counts it. */
void builder_copy(struct builder *b, const struct instruction *instruction);

/* Emits another instruction in the original's place, with the same memory operand. */
void builder_copy_rewritten(struct builder *b, const struct instruction *rewritten,
                            const struct instruction *original);

/* A register that is not `used`, and that the instruction's ModRM can name as a base with neither
 * a displacement nor another prefix. */
enum reg builder_spare_base(const struct instruction *instruction, uint32_t used);

/* Emits `rdtsc` or `rdtscp`, and counts it. */
void builder_read_clock(struct builder *b, const struct instruction *instruction);

/* Loads an indirect jump's or call's target into r10. */
void builder_load_target(struct builder *b, const struct instruction *instruction);

/* Leaves by EXIT_CHANGED unless the instruction's bytes are as they are now. */
void builder_check_bytes(struct builder *b, const struct instruction *instruction);

/* Makes an exit with the current lag; the caller jumps to its `code`, with the counter in r11. */
struct exit *builder_exit(struct builder *b, enum exit_kind kind, guest_addr target);
