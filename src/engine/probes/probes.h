/* Probes watch the execution that the engine counts, and never change it: cache and branch models,
 * regions, profiles and traces.
 *
 * Translated code only records what it ran, mostly in a log (span.h); the probes read that each
 * time that it returns. A row of counts stands for a thread here. All state is shared by the
 * processes of a run.
 */
#pragma once

#include "engine/memory/guest.h"
#include "protocol/engine.h"

/* What translated code has to log. */
enum watch {
    WATCH_STRETCHES = 1 << 0,
    WATCH_STACK = 1 << 1,   /* the stack pointer at calls, returns and indirect jumps */
    WATCH_REPEATS = 1 << 2, /* the accesses of `rep` instructions */
    WATCH_DATA = 1 << 3,    /* those of all others */
    WATCH_ENTRIES = 1 << 4, /* alone: log nothing, but stop ahead of a function that was chosen */
    WATCH_EXECUTIONS = 1 << 5, /* alone: log nothing, but add to `stretch_executions` at once */
    WATCH_LINES = 1 << 6,      /* alone: see line_log.h */
    WATCH_TIMING = 1 << 7,     /* describe each op to the processor model */
    WATCH_COPIES =
        1 << 8, /* alone: log nothing, but add up the bytes of `rep movs` and `rep stos` */
    WATCH_HEAP =
        1 << 14, /* the arguments of allocators, and the stack pointer and value at returns */
    WATCH_SINGLES = 1 << 15, /* each instruction is a stretch */
};

/* False until something needs more than the rows' plain counts. */
extern bool probes_active;

/* That of the thread which runs translated code. */
extern struct engine_row *probes_running_row;

/* What else the processor model needs to know of that thread. */
extern struct probes_running {
    uint32_t core;
    bool shares_memory; /* with another busy core */
    uint64_t ticks;     /* on the core, as the piece that is running began */
} probes_running;

extern bool probes_model_cycles;

/* Whether the virtual clock follows those cycles at present. */
extern bool probes_drive_clock;

/* Whether `probes_wanted` goes to and fro between WATCH_COPIES and a log, so that both forms of
 * code are kept. */
extern bool probes_alternate;

/* In the supervisor. `end_run` ends the run as a success. */
void probes_init(const struct engine_settings *run_settings, struct engine_outcome *outcome,
                 void (*end_run)(void), uint64_t (*ticks)(void));
void probes_finish(void);

/* In each new host process. Code that it inherits from private memory must be translated anew. */
void probes_enter_space(void);

/* A new process continues its parent's call stack and regions. */
void probes_fork(struct engine_row *parent, struct engine_row *child);
/* A new program stays in the regions and the function that started it. This ends `before`. */
void probes_exec(struct engine_row *before, struct engine_row *after);
void probes_end_row(struct engine_row *row);

/* The `enum watch` bits for what the running thread runs next. */
unsigned probes_wanted(void);

/* Under WATCH_ENTRIES, the running thread is about to enter a chosen function. It has
 * `uncounted` instructions that `probes_count` will be told of later. */
void probes_expect_entry(uint64_t uncounted);

void probes_count_actively(struct engine_row *row, enum counter counter, uint64_t count);

/* Counts instructions, system calls or context switches, unless a region leaves them out. */
static inline void probes_count(struct engine_row *row, enum counter counter, uint64_t count)
{
    if (probes_active)
        probes_count_actively(row, counter, count);
    else
        row->counters[counter] += count;
}

/* For a profile: the thread, of this address space, has stopped at `address`. */
void probes_note_stop(struct engine_row *row, guest_addr address);
void probes_charge_actively(struct engine_row *row, enum counter counter, uint64_t count);

/* Counts what no instruction tells of, such as time in the kernel. A profile has it at the last
 * stop. */
static inline void probes_charge(struct engine_row *row, enum counter counter, uint64_t count)
{
    if (probes_active)
        probes_charge_actively(row, counter, count);
    else
        row->counters[counter] += count;
}

/* For the running thread, under the processor model. A run may take `probes_budget` instructions,
 * and has to be settled once they are counted. That gives the cycles since it last was, whether
 * counted or not. */
struct settled_cycles {
    uint64_t user, kernel;
};
uint64_t probes_budget(void);
uint64_t probes_instructions_in(uint64_t cycles);
struct settled_cycles probes_settle(guest_addr budget_end); /* where it ran out, or 0 */
void probes_count_copied(uint64_t bytes);

/* Takes `residence_news`, for the running thread at `address`. */
void probes_count_pages(guest_addr address);

/* A harness's plug-in says through the mark file that a benchmark begins or ends. The whole run is
 * marked while any is running. */
void probes_mark_benchmark(bool begins);

/* For the timeline, if there is one. */
void probes_note_activity(struct engine_row *row, enum activity activity, uint32_t core,
                          int64_t start_ns, int64_t end_ns);

/* Acts on the client request whose words are at `block`. Gives the answer, or else `fallback`. */
uint64_t probes_request(guest_addr block, uint64_t fallback);

struct handler_entry {
    guest_addr address, stack; /* as the thread was interrupted */
    guest_addr handler_stack;  /* where the handler's return address lies */
    guest_addr alternate_base;
    uint64_t alternate_bytes;
};

void probes_enter_signal(struct engine_row *row, const struct handler_entry *entry);
void probes_leave_signal(struct engine_row *row, guest_addr stack);
