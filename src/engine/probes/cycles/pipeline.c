#include "engine/probes/cycles/pipeline.h"

#include <stdlib.h>
#include <string.h>

#include "engine/memory/shared.h"
#include "engine/memory/shared_map.h"
#include "engine/probes/cycles/hierarchy.h"
#include "engine/probes/cycles/predictor.h"
#include "engine/probes/cycles/sharing.h"

enum {
    WINDOW = 256, /* instructions in flight */
    STORE_BUFFER = 64,
    RECENT_STORES = 1024,

    LOAD_OCCUPANCY = 2 * CYCLE / 5,
    VECTOR_LOAD_OCCUPANCY = CYCLE / 2,
    STORE_OCCUPANCY = 3 * CYCLE / 4,
    FORWARD_LATENCY = 4 * CYCLE,
    FAILED_FORWARD_LATENCY = 12 * CYCLE, /* for a load that is wider than the store */
    LOCK_LATENCY = 10 * CYCLE,
    TAKEN_OCCUPANCY = 3 * CYCLE / 2,
    FETCH_LEAD = 4 * CYCLE, /* how far fetching may run ahead of issue */
    MISPREDICT_LATENCY = 15 * CYCLE,

    STRING_LATENCY = 25 * CYCLE,
    COPY_LINE_TIME = 3 * CYCLE / 2,
    COMPARE_ROUND_TIME = 2 * CYCLE,
};

#define MOST_IDS (1UL << 26)

struct pipeline {
    uint64_t issue, retire, fetch, count;
    uint64_t registers[TIMED_REGISTERS], unit_free[UNIT_COUNT], load_free;
    uint64_t last_code_line;
    struct footprint *footprint;
    struct path path;

    uint64_t last_commit, store_count;
    enum cycle_part commit_cause;

    uint64_t slot_offset; /* with a slot of the span: the instructions since `pipeline_take` */
    uint64_t taken_count, taken_retire; /* as of `pipeline_take` */
    uint64_t time[USER_PART_COUNT];     /* since then; but for dependences, which are the rest */

    uint64_t retired[WINDOW], committed[STORE_BUFFER];
    struct recent_store {
        guest_addr address;
        uint64_t bytes, ready, commit;
    } stores[RECENT_STORES];
    struct hierarchy hierarchy;
};

/* What the model has learnt of one instruction. */
static RUN_SHARED struct learnt {
    struct branch_state branch;
    struct stride stride;
} * learnt;
static RUN_SHARED struct shared_map ids;
static RUN_SHARED struct pipeline *pipelines[ENGINE_MAX_CORES];

void pipeline_init(void)
{
    learnt = probe_alloc_table(MOST_IDS * sizeof *learnt);
    hierarchy_init_shared();
    predictor_init();
    sharing_init();
}

static struct pipeline *running_pipeline(void)
{
    struct pipeline **place = &pipelines[probes_running.core];

    if (!*place)
        hierarchy_init(&(*place = shared_alloc(sizeof **place))->hierarchy);
    return *place;
}

__attribute__((noinline)) static uint32_t find_id(const struct stretch *stretch, struct op *op)
{
    uintptr_t id = (uintptr_t)shared_map_find(&ids, stretch->owner, stretch->address + op->offset);

    if (!id) {
        id = ids.count % (MOST_IDS - 1) + 1;
        shared_map_set(&ids, stretch->owner, stretch->address + op->offset, (void *)id);
    }
    return op->timing.id = id;
}

/* Instructions are numbered as the model first needs them, whatever stretches they lie in. */
ALWAYS_INLINE uint32_t timed_id(const struct stretch *stretch, struct op *op)
{
    return LIKELY(op->timing.id) ? op->timing.id : find_id(stretch, op);
}

/* The op that is being run, and what it waits for. */
struct flight {
    const struct stretch *stretch;
    struct op *op;
    uint64_t issue, address_ready;
    enum cycle_part cause;
};

__attribute__((noinline)) static struct line_arrival miss(struct pipeline *core,
                                                          const struct stretch *stretch,
                                                          struct op *op, guest_addr address,
                                                          uint64_t issue, uint64_t start)
{
    return hierarchy_miss(&core->hierarchy, address, &learnt[timed_id(stretch, op)].stride, issue,
                          start, 1);
}

ALWAYS_INLINE uint64_t wait_for_line(struct pipeline *core, struct flight *flight,
                                     guest_addr address, uint64_t start)
{
    struct line_arrival arrival =
        miss(core, flight->stretch, flight->op, address, flight->issue, start);

    flight->cause = arrival.cause;
    return arrival.time;
}

/* A line that is taken away also undoes the loads that ran ahead, so nothing overlaps with it.
 * `slot` is the stretch's. */
__attribute__((noinline)) static void share_line(struct pipeline *core, size_t slot, uint64_t line,
                                                 bool writes)
{
    uint64_t now = MAX(core->retire, core->last_commit);
    uint64_t progress = probes_drive_clock ? (now - MIN(now, core->taken_retire)) / CYCLE
                                           : core->slot_offset + slot;
    enum sharing_effect effect = sharing_use(
        (struct line_use){line, now, probes_running.ticks + progress, probes_running.core, writes});

    if (effect == SHARING_MOVES)
        hierarchy_drop(&core->hierarchy, line);
    if (effect != SHARING_BOUNCES)
        return;
    core->time[CYCLES_SHARING] += now + BOUNCE_LATENCY - core->retire;
    core->retire = core->load_free = core->last_commit = now + BOUNCE_LATENCY;
}

/* Whether a vector lies in two lines. For a scalar that is luck, and is left out. */
ALWAYS_INLINE bool splits(guest_addr address, unsigned bytes)
{
    return (bytes > 8) & (address % (1 << LINE_SHIFT) + bytes > 1 << LINE_SHIFT);
}

ALWAYS_INLINE uint64_t load_occupancy(guest_addr address, unsigned bytes)
{
    return bytes <= 8 ? LOAD_OCCUPANCY : VECTOR_LOAD_OCCUPANCY + splits(address, bytes) * CYCLE;
}

/* Gives when the data is there. */
ALWAYS_INLINE uint64_t load(struct pipeline *core, struct flight *flight, guest_addr address,
                            uint64_t line, unsigned bytes)
{
    const struct recent_store *store = &core->stores[address / 8 % RECENT_STORES];
    const struct recent_miss *earlier = &core->hierarchy.recent[line % RECENT_MISSES];
    uint64_t start = MAX(flight->address_ready, core->load_free), ready = start + LOAD_LATENCY;
    uint64_t offset = address - store->address;

    core->load_free = MAX(core->load_free, flight->issue) + load_occupancy(address, bytes);
    if (UNLIKELY(!hierarchy_hits(&core->hierarchy, line)))
        return wait_for_line(core, flight, address, start);
    if (UNLIKELY((offset < store->bytes) & (offset + bytes > store->bytes) &
                 (store->commit > start)))
        return core->load_free = MAX(start, store->commit) + FAILED_FORWARD_LATENCY - LOAD_LATENCY;
    ready = MAX(ready, earlier->line == line ? earlier->arrival : 0);
    return MAX(ready, offset < store->bytes ? store->ready + FORWARD_LATENCY : 0);
}

/* Gives when the store may retire: once there is room for it in the buffer. */
ALWAYS_INLINE uint64_t store(struct pipeline *core, struct flight *flight, guest_addr address,
                             uint64_t line, unsigned bytes, uint64_t data_ready)
{
    uint64_t *place = &core->committed[core->store_count++ % STORE_BUFFER], room = *place;
    uint64_t ready = MAX(data_ready, flight->address_ready);
    uint64_t commit = MAX(MAX(ready, core->retire),
                          core->last_commit + (STORE_OCCUPANCY << splits(address, bytes)));

    if (UNLIKELY(!hierarchy_hits(&core->hierarchy, line))) {
        enum cycle_part own_cause = flight->cause;

        commit =
            MAX(commit, wait_for_line(core, flight, address, MAX(flight->address_ready, room)));
        core->commit_cause = flight->cause;
        flight->cause = own_cause;
    }
    if (UNLIKELY(room > MAX(ready, core->retire) + 2 * CYCLE))
        flight->cause = core->commit_cause;
    core->stores[address / 8 % RECENT_STORES] =
        (struct recent_store){address, bytes, ready, commit};
    *place = core->last_commit = commit;
    return MAX(ready, room);
}

ALWAYS_INLINE uint64_t execute(struct pipeline *core, const struct op_timing *timing,
                               uint64_t issue, uint64_t ready)
{
    uint64_t start = MAX(core->unit_free[timing->unit], issue);

    core->unit_free[timing->unit] = start + timing->occupancy;
    return MAX(start, ready) + timing->latency;
}

static uint64_t line_of(guest_addr address)
{
    return cache_key_of(origin_space_owner, address) >> LINE_SHIFT;
}

/* A long copy is followed in a part of the caches' sets, which stands for all of them. */
static uint64_t run_string(struct pipeline *core, const struct op *op,
                           const struct references *references)
{
    uint64_t bytes = references->rounds * labs(references->stride), line_bytes = 1 << LINE_SHIFT;
    unsigned weight = bytes <= 2 * KIB ? 1 : bytes <= 64 * KIB ? 8 : 64;
    uint64_t start = core->retire + STRING_LATENCY;
    uint64_t done =
        start + (op->timing.flags & TIMING_COPIES ? bytes * COPY_LINE_TIME / line_bytes
                                                  : references->rounds * COMPARE_ROUND_TIME);

    for (unsigned i = 0; i < references->count; i++) {
        guest_addr first = references->items[i].address - (references->stride < 0 ? bytes : 0);

        for (guest_addr at = ALIGN_UP(ALIGN_DOWN(first, line_bytes), weight * line_bytes);
             at < first + bytes; at += weight * line_bytes)
            if (!hierarchy_hits(&core->hierarchy, line_of(at)))
                done = MAX(done,
                           hierarchy_miss(&core->hierarchy, at, NULL, start, start, weight).time);
    }
    return done;
}

/* For all that is rare. Gives when the op is done. */
__attribute__((noinline)) static uint64_t run_irregular(struct pipeline *core,
                                                        struct flight *flight,
                                                        const struct span *span, size_t slot,
                                                        uint64_t ready)
{
    const struct op *op = flight->op;
    struct references references;
    uint64_t done;

    span_references(span, slot, flight->stretch, op - flight->stretch->ops, &references);
    if (op->form == FORM_REPEATED) {
        flight->cause = op->timing.flags & TIMING_COPIES ? CYCLES_STRINGS : CYCLES_DEPENDENCES;
        return core->load_free = run_string(core, op, &references);
    }
    if (op->timing.flags)
        ready = MAX(ready, flight->address_ready =
                               MAX(flight->address_ready, MAX(core->retire, core->last_commit)));
    for (const struct reference *one = references.items; one < references.items + references.count;
         one++) {
        if (probes_running.shares_memory)
            share_line(core, slot, line_of(one->address), one->access->stores);
        ready = MAX(ready, load(core, flight, one->address, line_of(one->address), 0));
    }
    done = execute(core, &op->timing, flight->issue, ready);
    if (op->timing.flags & TIMING_LOCKS) {
        core->load_free = core->last_commit = done += LOCK_LATENCY;
        sharing_note_locked(probes_running.core);
    }
    if (op->timing.flags & TIMING_DRAINS)
        flight->issue = done;
    return done;
}

ALWAYS_INLINE uint64_t run_accesses(struct pipeline *core, struct flight *flight,
                                    const struct span *span, size_t slot, uint64_t ready,
                                    uint64_t *result)
{
    const struct op *op = flight->op;
    const struct data_access *access = &flight->stretch->accesses[op->first_access];
    guest_addr address = span_access_address(span, slot, access);
    uint64_t line = line_of(address);

    if (UNLIKELY(probes_running.shares_memory))
        share_line(core, slot, line, access->stores);
    if (access->loads)
        ready = MAX(ready, load(core, flight, address, line, access->bytes));
    *result = execute(core, &op->timing, flight->issue, ready);
    if (UNLIKELY(op->access_count > 1))
        line = line_of(address = span_access_address(span, slot, ++access));
    return access->stores ? store(core, flight, address, line, access->bytes, *result) : *result;
}

__attribute__((noinline)) static uint64_t enter_line(struct pipeline *core, uint64_t line,
                                                     uint64_t issue)
{
    uint64_t stall =
        hierarchy_fetch(&core->hierarchy, line << LINE_SHIFT, line == core->last_code_line + 1);

    core->last_code_line = line;
    if (LIKELY(!stall))
        return issue;
    core->fetch = MAX(core->fetch, issue - MIN(issue, FETCH_LEAD)) + stall;
    issue = MAX(issue, core->fetch);
    core->time[CYCLES_FETCH] += issue - MIN(issue, core->retire);
    core->retire = MAX(core->retire, issue);
    return issue;
}

/* `next` is where a taken branch went, and otherwise 0. Gives when the next op can issue. */
ALWAYS_INLINE uint64_t run_branch(struct pipeline *core, const struct stretch *stretch,
                                  struct op *op, guest_addr next, uint64_t issue, uint64_t done)
{
    uint32_t id = timed_id(stretch, op);
    struct branch_state *state = &learnt[id].branch;
    bool is_missed = false;

    if (op->branch == BRANCH_CONDITIONAL)
        is_missed = !predictor_is_sure(state, next != 0) &&
                    predictor_misses_direction(&core->path, state, id, next != 0);
    else if (op->branch == BRANCH_INDIRECT_CALL || op->branch == BRANCH_INDIRECT_JUMP)
        is_missed = predictor_misses_target(&core->path, state, id, next);
    if (next) {
        core->footprint->bits[footprint_bit(next) / 64] |= 1ULL << footprint_bit(next) % 64;
        path_follow(&core->path, id);
        core->fetch = MAX(core->fetch, issue - MIN(issue, FETCH_LEAD)) + TAKEN_OCCUPANCY;
        issue = MAX(issue, core->fetch);
    }
    if (UNLIKELY(is_missed)) {
        core->fetch = issue = MAX(issue, done + MISPREDICT_LATENCY);
        core->time[CYCLES_BRANCHES] += issue - MIN(issue, core->retire);
        core->retire = MAX(core->retire, issue);
    }
    return issue;
}

/* For an op that uses memory, or is rare. Gives when its result is there, and moves `issue` and the
 * time of retirement on. */
ALWAYS_INLINE uint64_t run_with_memory(struct pipeline *core, const struct span *span, size_t slot,
                                       const struct stretch *stretch, struct op *op,
                                       uint64_t *issue, uint64_t ready)
{
    const uint8_t *bases = op->timing.bases;
    struct flight flight = {stretch, op, *issue,
                            MAX(*issue, MAX(core->registers[bases[0]], core->registers[bases[1]])),
                            CYCLES_DEPENDENCES};
    uint64_t result, done;

    if (UNLIKELY(op->timing.flags | op->form)) {
        struct flight escaping = flight;

        result = done = run_irregular(core, &escaping, span, slot, ready);
        flight = escaping;
    } else {
        done = run_accesses(core, &flight, span, slot, ready, &result);
    }
    if (UNLIKELY(flight.cause != CYCLES_DEPENDENCES))
        core->time[flight.cause] += done - MIN(done, core->retire);
    core->retire = MAX(core->retire, done);
    *issue = flight.issue;
    return result;
}

/* `slot` is the stretch's. Gives when the op's result is there, and moves `issue` on. */
ALWAYS_INLINE uint64_t run_op(struct pipeline *core, const struct span *span, size_t slot,
                              const struct stretch *stretch, struct op *op, uint64_t *window_place,
                              uint64_t *issue)
{
    const struct op_timing *timing = &op->timing;
    uint64_t *const registers = core->registers, result;
    uint64_t ready = MAX(registers[timing->sources[0]], registers[timing->sources[1]]);

    if (UNLIKELY(timing->sources[2]))
        ready = MAX(ready, MAX(registers[timing->sources[2]], registers[timing->sources[3]]));
    core->time[CYCLES_ISSUE] += timing->issue_time;
    *issue = MAX(*issue + timing->issue_time, *window_place);
    if (op->access_count | timing->flags) {
        result = run_with_memory(core, span, slot, stretch, op, issue, ready);
    } else {
        result = execute(core, timing, *issue, ready);
        core->retire = MAX(core->retire, result);
    }
    registers[timing->targets[0]] = registers[timing->targets[1]] = registers[timing->targets[2]] =
        result;
    *window_place = core->retire;
    return result;
}

ALWAYS_INLINE uint64_t follow_code(struct pipeline *core, const struct stretch *stretch,
                                   const struct op *op, uint64_t issue)
{
    uint64_t line = cache_key_of(stretch->owner, stretch->address + op->offset) >> LINE_SHIFT;

    return line == core->last_code_line ? issue : enter_line(core, line, issue);
}

/* Where the branch that ends the stretch at `slot` went, or 0 if it was not taken. */
ALWAYS_INLINE guest_addr taken_target(const struct span *span, size_t slot,
                                      const struct stretch *stretch)
{
    guest_addr next = span_address(span, slot + stretch->op_count);

    return stretch->branch == BRANCH_CONDITIONAL && next == stretch->address + stretch->bytes
               ? 0
               : next;
}

ALWAYS_INLINE void run_span(const struct span *given, uint64_t weight, uint64_t *profile_before)
{
    const struct span span = *given; /* which stays in registers */
    struct pipeline *core = running_pipeline();
    uint64_t issue = core->issue, count = core->count, profiled = 0;

    core->slot_offset = count - core->taken_count - span.begin;
    for (size_t slot = span.begin; slot < span.end;) {
        const struct stretch *stretch = word_stretch(span_word(&span, slot));
        struct op *op = stretch->ops, *end = op + stretch->op_count;

        do {
            uint64_t retired = core->retire;

            if (op->may_enter_line)
                issue = follow_code(core, stretch, op, issue);

            uint64_t result =
                run_op(core, &span, slot, stretch, op, &core->retired[count++ % WINDOW], &issue);

            if (op->branch)
                issue = run_branch(core, stretch, op,
                                   op + 1 == end ? taken_target(&span, slot, stretch) : 0, issue,
                                   result);
            if (weight) {
                profile_before[slot + (op - stretch->ops)] = profiled;
                profiled += (core->retire - retired) * weight;
                op->timing.profiled += (core->retire - retired) * weight;
            }
        } while (++op < end);
        slot += stretch->op_count;
    }
    if (weight)
        profile_before[span.end] = profiled;
    core->issue = issue;
    core->count = count;
}

void pipeline_run(const struct span *span, struct footprint *footprint, uint64_t weight,
                  uint64_t *profile_before)
{
    running_pipeline()->footprint = footprint;
    if (weight)
        run_span(span, weight, profile_before);
    else
        run_span(span, 0, NULL);
}

/* Issuing overlaps with the waits, so it is given only what they leave. */
void pipeline_take(struct spent *spent)
{
    struct pipeline *core = running_pipeline();
    uint64_t rest = core->retire - core->taken_retire;

    memcpy(spent->time, core->time, sizeof spent->time);
    for (enum cycle_part part = CYCLES_BRANCHES; part < USER_PART_COUNT; part++)
        rest -= spent->time[part];
    spent->time[CYCLES_ISSUE] = MIN(spent->time[CYCLES_ISSUE], rest);
    spent->time[CYCLES_DEPENDENCES] = rest - spent->time[CYCLES_ISSUE];
    memset(core->time, 0, sizeof core->time);
    core->taken_retire = core->retire;
    core->taken_count = core->count;
}
