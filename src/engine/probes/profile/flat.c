/* While the program runs only the executions of stretches are counted. They are spread over the
 * instructions at the end. */
#include "engine/probes/profile/flat.h"

#include "engine/memory/shared.h"
#include "engine/memory/shared_map.h"
#include "engine/probes/link.h"

struct site_costs {
    struct site_costs *next;
    struct code_place place;
    uint64_t costs[];
};

static RUN_SHARED struct shared_map sites;
static RUN_SHARED struct site_costs *newest_site;

void flat_add_at(struct code_place place, uint64_t counts[COUNTER_COUNT])
{
    struct site_costs *site = shared_map_find(&sites, place.object, place.offset);

    if (!site) {
        site = probe_alloc(sizeof *site + tally_wanted_count() * sizeof(uint64_t));
        site->next = newest_site;
        site->place = place;
        newest_site = site;
        shared_map_set(&sites, place.object, place.offset, site);
    }
    tally_add_wanted(site->costs, counts);
}

void flat_add_charges(const struct span *span, const struct tally *tally)
{
    size_t slot = span->begin;

    for (size_t i = 0; i < tally->charge_count; i++) {
        const struct charge *charge = &tally->charges[i];
        uint64_t counts[COUNTER_COUNT] = {0};

        if (counter_is_heap(charge->counter)) /* which the call graph places */
            continue;
        while (charge->slot >= slot + word_length(span->words[slot]))
            slot += word_length(span->words[slot]);
        counts[charge->counter] = charge->count;
        flat_add_at(stretch_place(word_stretch(span->words[slot]), charge->slot - slot), counts);
    }
}

void flat_add_executions(const struct span *span)
{
    const struct span copy = *span; /* which stays in registers */
    uint64_t *executions = stretch_executions;
    uint32_t word = 0;

    for (size_t slot = copy.begin; slot < copy.end; slot += word_length(word)) {
        word = span_word(&copy, slot);
        executions[word_index(word)]++;
    }
}

/* A count can fall below 0, where another stretch with the same instructions has the excess. */
void flat_cut_short(uint32_t index, guest_addr address)
{
    const struct stretch *stretch = &stretches[index];
    unsigned done = 0;

    while (done < stretch->op_count && stretch->address + stretch->ops[done].offset != address)
        done++;
    if (done == stretch->op_count)
        return;
    stretch_executions[index]--;
    if (done)
        stretch_executions[word_index(stretch_prefix(stretch_word(index), done))]++;
}

void flat_finish(void)
{
    for (uint32_t index = 0; index < stretch_count; index++) {
        const struct stretch *stretch = &stretches[index];

        for (unsigned i = 0; stretch_executions[index] && i < stretch->op_count; i++) {
            uint64_t counts[COUNTER_COUNT] = {0};

            stretch_count_op(stretch, &stretch->ops[i], stretch_executions[index], counts);
            counts[COUNTER_FIRST_PART] = stretch->ops[i].timing.profiled;
            stretch->ops[i].timing.profiled = 0; /* which other stretches share */
            flat_add_at(stretch_place(stretch, i), counts);
        }
    }
    for (const struct site_costs *site = newest_site; site; site = site->next)
        if (tally_any_cost(site->costs))
            link_send_costs(MESSAGE_SITE, &(struct profile_message){.place = site->place},
                            site->costs, tally_wanted_count());
}
