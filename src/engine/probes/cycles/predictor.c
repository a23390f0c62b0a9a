#include "engine/probes/cycles/predictor.h"

#include "base/macros.h"
#include "engine/memory/shared.h"

enum {
    TABLE_BITS = 12,
    MOST_CONFIDENCE = 7, /* that a branch is taken */
};

/* All cores share them, which warms them sooner. */
static RUN_SHARED struct tables {
    struct guess {
        uint16_t tag;
        uint8_t confidence;
        bool is_useful;
        uint32_t target;
    } guesses[HISTORY_COUNT][1 << TABLE_BITS];
} * directions, *targets;

struct lookup {
    struct guess *places[HISTORY_COUNT];
    uint16_t tags[HISTORY_COUNT];
    int longest; /* that knows the case, or -1 */
};

void predictor_init(void)
{
    directions = shared_alloc(sizeof *directions);
    targets = shared_alloc(sizeof *targets);
}

static inline void look_up(struct lookup *lookup, struct tables *tables, const struct path *path,
                           uint32_t id)
{
    lookup->longest = -1;
#pragma GCC unroll 3
    for (int i = 0; i < HISTORY_COUNT; i++) {
        uint64_t mixed = path->histories[i] + id;

        mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93ULL;
        lookup->places[i] = &tables->guesses[i][mixed >> (64 - TABLE_BITS)];
        lookup->tags[i] = mixed >> 32 | 1;
        lookup->longest = lookup->places[i]->tag == lookup->tags[i] ? i : lookup->longest;
    }
}

/* After a miss, a longer history gets to try. An entry that has been of use outlasts one such
 * claim. */
static void claim(const struct lookup *lookup, struct guess guess)
{
    for (int i = lookup->longest + 1; i < HISTORY_COUNT; i++) {
        if (!lookup->places[i]->is_useful) {
            guess.tag = lookup->tags[i];
            *lookup->places[i] = guess;
            return;
        }
        lookup->places[i]->is_useful = false;
    }
}

static void train(uint8_t *confidence, bool taken)
{
    *confidence += (taken & (*confidence < MOST_CONFIDENCE)) - (!taken & (*confidence > 0));
}

static bool says_taken(uint8_t confidence)
{
    return confidence > MOST_CONFIDENCE / 2;
}

/* An entry that leans neither way was made by chance as often as not. */
static bool is_weak(const struct guess *guess)
{
    return !guess->is_useful && (guess->confidence == MOST_CONFIDENCE / 2 ||
                                 guess->confidence == MOST_CONFIDENCE / 2 + 1);
}

bool predictor_misses_direction(const struct path *path, struct branch_state *state, uint32_t id,
                                bool taken)
{
    struct lookup lookup;

    if (!state->is_known)
        *state = (struct branch_state){.confidence = taken * MOST_CONFIDENCE, .is_known = true};

    bool own_guess = says_taken(state->confidence), guess = own_guess;

    if (!state->has_varied && own_guess == taken)
        return false;
    state->has_varied = true;
    look_up(&lookup, directions, path, id);
    train(&state->confidence, taken);
    if (lookup.longest >= 0) {
        struct guess *found = lookup.places[lookup.longest];

        guess = is_weak(found) ? own_guess : says_taken(found->confidence);
        found->is_useful |= (says_taken(found->confidence) == taken) & (own_guess != taken);
        train(&found->confidence, taken);
        if (says_taken(found->confidence) == taken && found->is_useful)
            return guess != taken;
    }
    if (guess != taken)
        claim(&lookup, (struct guess){.confidence = MOST_CONFIDENCE / 2 + taken});
    return guess != taken;
}

bool predictor_misses_target(const struct path *path, struct branch_state *state, uint32_t id,
                             guest_addr whole_target)
{
    uint32_t target = whole_target, guess = state->is_known ? state->last_target : target;
    struct lookup lookup;

    state->is_known = true;
    state->has_varied |= guess != target;
    state->last_target = target;
    if (!state->has_varied)
        return false;
    look_up(&lookup, targets, path, id);
    if (lookup.longest >= 0) {
        struct guess *found = lookup.places[lookup.longest];

        guess = found->target;
        found->target = found->is_useful ? guess : target;
        found->is_useful = guess == target;
    }
    if (guess != target)
        claim(&lookup, (struct guess){.target = target});
    return guess != target;
}
