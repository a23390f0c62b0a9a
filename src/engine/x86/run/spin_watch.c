#include "engine/x86/run/spin_watch.h"

#include <string.h>

#include "engine/x86/instrument/operands.h"

enum {
    MOST_TURNS = 2, /* the first may only load what the others hold already */
    NEAR_STACK_BYTES = 4096,
};

void spin_watch_begin(struct spin_watch *watch, const struct cpu *cpu)
{
    watch->start = *cpu;
    watch->turns = watch->store_count = watch->judged_count = 0;
}

/* An address that was stored to before keeps its first value. */
static bool note_store(struct spin_watch *watch, guest_addr address, size_t size)
{
    struct watched_store *store = watch->stores;

    while (store < watch->stores + watch->store_count &&
           (store->address != address || store->size != size))
        store++;
    if (store < watch->stores + watch->store_count)
        return true;
    if (watch->store_count == MOST_WATCHED_STORES || size > LARGEST_WATCHED_STORE)
        return false;
    store->address = address;
    store->size = size;
    watch->store_count++;
    return guest_read(address, store->before, size);
}

bool spin_watch_admits(struct spin_watch *watch, const struct cpu *cpu,
                       const struct instruction *instruction)
{
    const guest_addr bases[SEGMENT_COUNT] = {
        [SEGMENT_FS] = cpu->fs_base, [SEGMENT_GS] = cpu->gs_base};
    struct description description;

    if (instruction->special && instruction->special != SPECIAL_SEGMENTS &&
        instruction->special != SPECIAL_BY_VENDOR && instruction->special != SPECIAL_BEYOND_MODEL)
        return false;
    instrument_describe(&description, instruction, WATCH_DATA);
    for (unsigned i = 0; i < description.op.access_count; i++) {
        const struct data_access *access = &description.accesses[i];

        if (access->stores && (description.op.form != FORM_PLAIN ||
                               !note_store(watch,
                                           bases[access->segment] +
                                               instrument_evaluate(&description.addresses[i], cpu),
                                           access->bytes)))
            return false;
    }
    return true;
}

static bool has_changed(const struct watched_store *store)
{
    uint8_t now[LARGEST_WATCHED_STORE];

    return !guest_read(store->address, now, store->size) ||
           memcmp(now, store->before, store->size) != 0;
}

static bool is_as_at_start(const struct spin_watch *watch, const struct cpu *cpu)
{
    uint8_t before[CPU_STATE_BYTES], after[CPU_STATE_BYTES];

    if (memcmp(watch->start.regs, cpu->regs, sizeof cpu->regs) != 0 ||
        (watch->start.flags ^ cpu->flags) & FLAGS_ARITHMETIC)
        return false;
    for (unsigned i = 0; i < watch->store_count; i++)
        if (has_changed(&watch->stores[i]))
            return false;
    cpu_save_state(&watch->start, before);
    cpu_save_state(cpu, after);
    return memcmp(before, after, cpu_state_bytes()) == 0;
}

enum spin_verdict spin_watch_judge(struct spin_watch *watch, const struct cpu *cpu)
{
    /* Calls change the stack and change it back. Other changes are work, and most code soon makes
     * one. */
    for (; watch->judged_count < watch->store_count; watch->judged_count++) {
        const struct watched_store *store = &watch->stores[watch->judged_count];

        if (store->address - cpu->regs[RSP] + NEAR_STACK_BYTES > 2UL * NEAR_STACK_BYTES &&
            has_changed(store))
            return SPIN_RULED_OUT;
    }
    if (cpu->rip != watch->start.rip)
        return SPIN_UNDECIDED;
    if (is_as_at_start(watch, cpu))
        return SPIN_CERTAIN;

    unsigned turns = watch->turns + 1;

    spin_watch_begin(watch, cpu);
    watch->turns = turns;
    return turns < MOST_TURNS ? SPIN_UNDECIDED : SPIN_RULED_OUT;
}
