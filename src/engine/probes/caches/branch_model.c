/* Like accesses (data_model.h), branches are first listed and then run, so that the host has no
 * branch of its own to mispredict along with the guest's. */
#include "engine/probes/caches/branch_model.h"

#include <string.h>

#include "engine/memory/shared.h"
#include "engine/probes/tally.h"

enum {
    HISTORY_BITS = 7,
    ADDRESS_BITS = 7,
    TAKEN = 1 << ADDRESS_BITS,
    TARGET_COUNT = 512,
    LIST_LENGTH = 1024,
};

/* What the model needs of a stretch, kept small. */
struct branches {
    guest_addr address;
    uint8_t conditionals[STRETCH_MOST_CONDITIONALS]; /* the low bits of their addresses */
    uint8_t ops[STRETCH_MOST_CONDITIONALS];
    uint8_t conditional_count, count;
    uint8_t bytes, last_offset;
    uint8_t last_is_conditional; /* TAKEN or 0 */
    bool last_is_indirect;
};

struct lists {
    /* An address's low bits, and TAKEN. */
    uint8_t outcomes[LIST_LENGTH + STRETCH_MOST_CONDITIONALS];
    uint32_t outcome_slots[LIST_LENGTH + STRETCH_MOST_CONDITIONALS]; /* only for a profile */
    struct indirect {
        guest_addr target;
        uint32_t entry, slot;
    } indirects[LIST_LENGTH];
};

static RUN_SHARED struct branches *by_stretch;
static RUN_SHARED struct predictor {
    uint32_t history;                                       /* the newest outcome is lowest */
    uint8_t confidence[1 << (HISTORY_BITS + ADDRESS_BITS)]; /* 0 to 3 */
    guest_addr targets[TARGET_COUNT];
} * predictor; /* null if branches are only counted */
static struct lists lists;

void branch_model_init(bool predicts)
{
    by_stretch = probe_alloc_table(MOST_STRETCHES * sizeof *by_stretch);
    predictor = predicts ? probe_alloc(sizeof *predictor) : NULL;
}

void branch_model_add_stretch(uint32_t index)
{
    const struct stretch *stretch = &stretches[index];
    struct branches *branches = &by_stretch[index];

    *branches = (struct branches){
        .address = stretch->address,
        .count = stretch->branches,
        .bytes = stretch->bytes,
        .last_offset = stretch->ops[stretch->op_count - 1].offset,
        .last_is_conditional = stretch->branch == BRANCH_CONDITIONAL ? TAKEN : 0,
        .last_is_indirect =
            stretch->branch == BRANCH_INDIRECT_CALL || stretch->branch == BRANCH_INDIRECT_JUMP,
    };
    for (unsigned i = 0; i < stretch->op_count; i++)
        if (stretch->ops[i].branch == BRANCH_CONDITIONAL) {
            branches->conditionals[branches->conditional_count] =
                (stretch->address + stretch->ops[i].offset) % (1 << ADDRESS_BITS);
            branches->ops[branches->conditional_count++] = i;
        }
}

/* Gives the misses, unless a profile has them charged one by one. */
static uint64_t predict_directions(size_t count)
{
    static const uint8_t next[2][4] = {{0, 0, 1, 2}, {1, 2, 3, 3}};
    const bool charges = probe_settings->profile;
    uint8_t *const confidences = predictor->confidence;
    uint32_t history = predictor->history;
    uint64_t misses = 0;

    for (size_t i = 0; i < count; i++) {
        unsigned taken = lists.outcomes[i] / TAKEN;
        uint8_t *confidence = &confidences[history << ADDRESS_BITS | lists.outcomes[i] % TAKEN];
        unsigned missed = *confidence / 2 ^ taken;

        *confidence = next[taken][*confidence];
        history = (history << 1 | taken) % (1 << HISTORY_BITS);
        if (UNLIKELY(charges))
            tally_charge(lists.outcome_slots[i], COUNTER_BRANCH_MISSES, missed);
        else
            misses += missed;
    }
    predictor->history = history;
    return misses;
}

static void predict_targets(size_t count)
{
    for (const struct indirect *branch = lists.indirects; branch < lists.indirects + count;
         branch++) {
        tally_charge(branch->slot, COUNTER_BRANCH_MISSES,
                     predictor->targets[branch->entry] != branch->target);
        predictor->targets[branch->entry] = branch->target;
    }
}

/* Lists stretches from `slot` on, and runs them. Gives the slot after them. */
static size_t predict_some(const struct span *given, size_t slot, uint64_t counts[COUNTER_COUNT])
{
    const struct span span = *given; /* which stays in registers */
    const struct branches *const all = by_stretch;
    const bool charges = probe_settings->profile;
    size_t outcome_count = 0, indirect_count = 0;
    uint64_t branch_count = 0;

    while (slot < span.end && (outcome_count | indirect_count) < LIST_LENGTH) {
        uint32_t word = span_word(&span, slot);
        const struct branches *branches = &all[word_index(word)];
        size_t next_slot = slot + word_length(word);
        guest_addr next = LIKELY(next_slot < span.end)
                              ? all[word_index(span.words[next_slot])].address
                              : span.next_address;
        size_t last = branches->conditional_count - 1; /* only that one can have been taken */
        uint64_t outcomes, taken = next != branches->address + branches->bytes;

        memcpy(&outcomes, branches->conditionals, sizeof outcomes);
        outcomes |= (taken * branches->last_is_conditional) << (last % sizeof outcomes * 8);
        memcpy(&lists.outcomes[outcome_count], &outcomes, sizeof outcomes);
        for (unsigned i = 0; UNLIKELY(charges) && i < branches->conditional_count; i++)
            lists.outcome_slots[outcome_count + i] = slot + branches->ops[i];
        outcome_count += branches->conditional_count;
        lists.indirects[indirect_count] = (struct indirect){
            next, (branches->address + branches->last_offset) % TARGET_COUNT, next_slot - 1};
        indirect_count += branches->last_is_indirect;
        branch_count += branches->count;
        slot = next_slot;
    }
    counts[COUNTER_BRANCHES] += branch_count;
    if (predictor) {
        uint64_t misses = predict_directions(outcome_count);

        counts[COUNTER_BRANCH_MISSES] += misses;
        predict_targets(indirect_count);
    }
    return slot;
}

void branch_model_run(const struct span *span, uint64_t counts[COUNTER_COUNT])
{
    for (size_t slot = span->begin; slot < span->end;)
        slot = predict_some(span, slot, counts);
}
