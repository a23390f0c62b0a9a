#include "engine/probes/stretch.h"

#include <string.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/fingerprint.h"
#include "engine/memory/reserve.h"
#include "engine/memory/shared.h"
#include "engine/memory/shared_map.h"
#include "engine/probes/models.h"

#define MOST_STRETCHES (1U << (32 - WORD_LENGTH_BITS))

RUN_SHARED struct stretch *stretches;
RUN_SHARED struct line_pair *stretch_lines;
RUN_SHARED uint64_t *stretch_executions;
RUN_SHARED uint32_t stretch_count;

/* Code is translated again and again, by JIT compilers' users above all. */
static RUN_SHARED struct shared_map by_content;
static RUN_SHARED struct shared_map prefixes;

void stretch_init(void)
{
    stretches =
        reserve_memory(0, MOST_STRETCHES * sizeof *stretches, PROT_READ | PROT_WRITE, MAP_SHARED);
    stretch_lines = shared_alloc(MOST_STRETCHES * sizeof *stretch_lines);
    stretch_executions = shared_alloc(MOST_STRETCHES * sizeof *stretch_executions);
}

void stretch_begin(struct stretch_draft *draft, guest_addr address)
{
    draft->origin = origin_find(address);
    draft->address = address;
    draft->step_count = draft->bytes = draft->access_count = 0;
}

static uint64_t line_of(guest_addr address)
{
    return address >> __builtin_ctz(probe_settings->caches[CACHE_I1].line_bytes);
}

bool stretch_has_room(const struct stretch_draft *draft, guest_addr address, unsigned length)
{
    return draft->step_count && draft->step_count < STRETCH_MOST_STEPS &&
           draft->steps[draft->step_count - 1].branch <= BRANCH_CONDITIONAL &&
           address == draft->address + draft->bytes && address < draft->origin.end &&
           draft->bytes + length <= STRETCH_MOST_BYTES &&
           (!models_watch_fetches() ||
            line_of(address + length - 1) <= line_of(draft->address) + 1);
}

void stretch_add(struct stretch_draft *draft, struct step step, const struct data_access *accesses,
                 const uint8_t *code)
{
    unsigned line_bytes = probe_settings->caches[CACHE_D1].line_bytes;

    step.offset = draft->bytes;
    step.first_access = draft->access_count;
    for (unsigned i = 0; i < step.access_count; i++) {
        struct data_access *access = &draft->accesses[draft->access_count++];

        *access = accesses[i];
        access->step = draft->step_count;
        access->in_log = i * PLANE_SLOTS + draft->step_count;
        access->room =
            access->segment || access->bytes > line_bytes ? 0 : line_bytes - access->bytes + 1;
    }
    memcpy(draft->code + draft->bytes, code, step.length);
    draft->bytes += step.length;
    draft->steps[draft->step_count++] = step;
}

void stretch_count_step(const struct stretch *stretch, const struct step *step, uint64_t times,
                        uint64_t counts[COUNTER_COUNT])
{
    counts[COUNTER_INSTRUCTIONS] += times;
    counts[COUNTER_BRANCHES] += step->branch ? times : 0;
    counts[COUNTER_SYSCALLS] += step->form == FORM_SYSCALL ? times : 0;
    for (unsigned i = 0; step->form == FORM_PLAIN && i < step->access_count; i++) {
        counts[COUNTER_LOADS] += stretch->accesses[step->first_access + i].loads * times;
        counts[COUNTER_STORES] += stretch->accesses[step->first_access + i].stores * times;
    }
}

static void summarise(struct stretch *stretch)
{
    const struct step *last = &stretch->steps[stretch->step_count - 1];
    uint64_t counts[COUNTER_COUNT] = {0};

    stretch->bytes = last->offset + last->length;
    stretch->branch = last->branch;
    stretch->access_count = last->first_access + last->access_count;
    stretch->crossing_step = 0;
    stretch->is_irregular = false;
    for (unsigned i = stretch->step_count; i-- > 0;) {
        const struct step *step = &stretch->steps[i];

        stretch_count_step(stretch, step, 1, counts);
        stretch->is_irregular |= step->form >= FORM_REPEATED;
        if (line_of(stretch->address + step->offset + step->length - 1) > line_of(stretch->address))
            stretch->crossing_step = i;
    }
    stretch->loads = counts[COUNTER_LOADS];
    stretch->stores = counts[COUNTER_STORES];
    stretch->branches = counts[COUNTER_BRANCHES];
    stretch->syscalls = counts[COUNTER_SYSCALLS];
}

static struct stretch *add_stretch(struct stretch stretch)
{
    if (stretch_count == MOST_STRETCHES)
        die("the run made more code than probes can follow: over %u blocks", MOST_STRETCHES);
    summarise(&stretch);
    if (models_watch_fetches())
        stretch_lines[stretch_count] = (struct line_pair){
            models_line_number(stretch.owner, stretch.address),
            models_line_number(stretch.owner, stretch.address + stretch.bytes - 1),
        };
    stretches[stretch_count] = stretch;
    return &stretches[stretch_count++];
}

static uint32_t word_of(const struct stretch *stretch)
{
    return (uint32_t)(stretch - stretches) << WORD_LENGTH_BITS | stretch->step_count;
}

static void *keep(const void *data, size_t bytes)
{
    return memcpy(probe_alloc(bytes), data, bytes);
}

uint32_t stretch_word(const struct stretch_draft *draft)
{
    const struct origin *origin = &draft->origin;
    const uint64_t identity[] = {origin->owner, origin->place.object, origin->place.offset,
                                 draft->access_count};
    uint64_t content =
        fingerprint_add(fingerprint_add(0, identity, sizeof identity), draft->code, draft->bytes);
    struct stretch *stretch = shared_map_find(&by_content, draft->address, content);

    if (!stretch) {
        stretch = add_stretch((struct stretch){
            .step_count = draft->step_count,
            .enters_chosen = origin_is_chosen_entry(origin),
            .owner = origin->owner,
            .address = draft->address,
            .function = origin->function,
            .accesses = keep(draft->accesses, draft->access_count * sizeof *draft->accesses),
            .steps = keep(draft->steps, draft->step_count * sizeof *draft->steps),
            .offset = origin->place.offset,
            .code = probe_settings->trace.mode ? keep(draft->code, draft->bytes) : NULL,
        });
        shared_map_set(&by_content, draft->address, content, stretch);
    }
    return word_of(stretch);
}

uint32_t stretch_prefix(uint32_t word, unsigned step_count)
{
    struct stretch *prefix = shared_map_find(&prefixes, word, step_count);

    if (!prefix) {
        struct stretch shorter = *word_stretch(word);

        shorter.step_count = step_count;
        if (probe_settings->profile)
            shorter.last_call = NULL;
        prefix = add_stretch(shorter);
        shared_map_set(&prefixes, word, step_count, prefix);
    }
    return word_of(prefix);
}
