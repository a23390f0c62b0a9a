/* Watches stepped instructions for a turn of a loop that changes nothing. */
#pragma once

#include "engine/x86/decode/decode.h"

enum {
    MOST_WATCHED_STORES = 32,
    LARGEST_WATCHED_STORE = 32,
};

struct spin_watch {
    struct cpu start;
    unsigned turns, store_count, judged_count;
    struct watched_store {
        guest_addr address;
        size_t size;
        uint8_t before[LARGEST_WATCHED_STORE];
    } stores[MOST_WATCHED_STORES];
};

enum spin_verdict {
    SPIN_UNDECIDED,
    SPIN_CERTAIN,
    SPIN_RULED_OUT,
};

void spin_watch_begin(struct spin_watch *watch, const struct cpu *cpu);

/* Ahead of each instruction: false if no such loop would run it. */
bool spin_watch_admits(struct spin_watch *watch, const struct cpu *cpu,
                       const struct instruction *instruction);

/* After each. */
enum spin_verdict spin_watch_judge(struct spin_watch *watch, const struct cpu *cpu);
