#include "engine/probes/stretch.h"

#include <string.h>

#include "base/error.h"
#include "base/fingerprint.h"
#include "engine/memory/layout.h"
#include "engine/memory/shared.h"
#include "engine/memory/shared_map.h"
#include "engine/probes/caches/models.h"
#include "engine/probes/heap/allocations.h"
#include "engine/probes/stacks/walk.h"

RUN_SHARED struct stretch *stretches;
RUN_SHARED uint64_t *stretch_executions;
RUN_SHARED uint32_t stretch_count;

/* Code is translated again and again, by JIT compilers' users above all. */
static RUN_SHARED struct shared_map by_content;
static RUN_SHARED struct shared_map prefixes;

_Static_assert(MOST_STRETCHES * sizeof *stretch_executions <= LAYOUT_LOW_END - LAYOUT_EXECUTIONS,
               "each has a counter");

void stretch_init(void)
{
    stretches = probe_alloc_table(MOST_STRETCHES * sizeof *stretches);
    stretch_executions = (uint64_t *)LAYOUT_EXECUTIONS;
}

void stretch_begin(struct stretch_draft *draft, guest_addr address)
{
    draft->origin = origin_find(address);
    draft->address = address;
    draft->op_count = draft->bytes = draft->access_count = draft->conditional_count = 0;
}

static uint64_t line_of(guest_addr address)
{
    return address >> __builtin_ctz(probe_settings->caches[CACHE_I1].line_bytes);
}

bool stretch_has_room(const struct stretch_draft *draft, guest_addr address, unsigned length)
{
    return draft->op_count && draft->op_count < STRETCH_MOST_OPS &&
           draft->ops[draft->op_count - 1].branch <= BRANCH_CONDITIONAL &&
           !draft->ops[draft->op_count - 1].loads_stack &&
           draft->conditional_count < STRETCH_MOST_CONDITIONALS &&
           address == draft->address + draft->bytes && address < draft->origin.end &&
           draft->bytes + length <= STRETCH_MOST_BYTES &&
           (!models_watch_fetches() ||
            line_of(address + length - 1) <= line_of(draft->address) + 1);
}

static bool is_in_function(const struct origin *origin, guest_addr address)
{
    return address >= origin->start && address < origin->end;
}

void stretch_add(struct stretch_draft *draft, struct op op, const struct data_access *accesses,
                 const uint8_t *code, guest_addr target)
{
    op.inlining = draft->origin.inlining;
    op.may_turn = op.branch >= BRANCH_CALL || op.loads_stack ||
                  (op.branch && !is_in_function(&draft->origin, target)) ||
                  !is_in_function(&draft->origin, draft->address + draft->bytes + op.length);
    op.offset = draft->bytes;
    op.may_enter_line =
        !op.offset || (draft->address + op.offset) % 64 < draft->ops[draft->op_count - 1].length;
    op.first_access = draft->access_count;
    for (unsigned i = 0; i < op.access_count; i++) {
        struct data_access *access = &draft->accesses[draft->access_count++];

        *access = accesses[i];
        access->op = draft->op_count;
    }
    memcpy(draft->code + draft->bytes, code, op.length);
    draft->bytes += op.length;
    draft->conditional_count += op.branch == BRANCH_CONDITIONAL;
    draft->ops[draft->op_count++] = op;
}

void stretch_count_op(const struct stretch *stretch, const struct op *op, uint64_t times,
                      uint64_t counts[COUNTER_COUNT])
{
    counts[COUNTER_INSTRUCTIONS] += times;
    counts[COUNTER_BRANCHES] += op->branch ? times : 0;
    counts[COUNTER_SYSCALLS] += op->form == FORM_SYSCALL ? times : 0;
    for (unsigned i = 0; op->form == FORM_PLAIN && i < op->access_count; i++) {
        counts[COUNTER_LOADS] += stretch->accesses[op->first_access + i].loads * times;
        counts[COUNTER_STORES] += stretch->accesses[op->first_access + i].stores * times;
    }
}

/* Takes one more of its ops into the stretch. */
static void lengthen(struct stretch *stretch)
{
    const struct op *op = &stretch->ops[stretch->op_count];
    struct extent code = {op->offset, op->length};
    guest_addr start = stretch->address + op->offset;

    if (stretch->op_count == 0) {
        stretch->first_code = code;
    } else if (line_of(start - 1) == line_of(stretch->address) &&
               line_of(start + op->length - 1) != line_of(stretch->address)) {
        stretch->crossing_op = stretch->op_count;
        stretch->crossing_code = code;
    }
    stretch->op_count++;
    stretch->bytes += op->length;
    stretch->branch = op->branch;
    stretch->has_copy |= !!(op->timing.flags & TIMING_COPIES);
    stretch->may_turn = op->may_turn;
    stretch->branches += op->branch != BRANCH_NONE;
    stretch->access_count += op->access_count;
    for (unsigned i = 0; op->form == FORM_PLAIN && i < op->access_count; i++) {
        stretch->loads += stretch->accesses[op->first_access + i].loads;
        stretch->stores += stretch->accesses[op->first_access + i].stores;
    }
}

/* `stretch` has no ops taken yet. Adds it at the length `op_count`, and if `at_branches` also
 * at each branch before that. */
static void add_stretches(struct stretch stretch, unsigned op_count, bool at_branches)
{
    while (stretch.op_count < op_count) {
        lengthen(&stretch);
        if (stretch.op_count < op_count && !(at_branches && stretch.branch))
            continue;
        if (stretch_count == MOST_STRETCHES)
            die("the run made more code than probes can follow: over %u blocks", stretch_count);
        stretches[stretch_count] = stretch;
        models_add_stretch(stretch_count);
        if (walk_briefs)
            walk_add_stretch(stretch_count);
        if (probe_settings->counters & HEAP_COUNTERS)
            allocations_add_stretch(stretch_count);
        stretch_count++;
    }
}

static void *keep(const void *data, size_t bytes)
{
    return memcpy(probe_alloc(bytes), data, bytes);
}

uint32_t stretch_finish(const struct stretch_draft *draft)
{
    const struct origin *origin = &draft->origin;
    const uint64_t identity[] = {origin->owner, origin->place.object, origin->place.offset,
                                 origin->start, origin->end,          draft->access_count};
    uint64_t content =
        fingerprint_add(fingerprint_add(0, identity, sizeof identity), draft->code, draft->bytes);
    struct stretch *first = shared_map_find(&by_content, draft->address, content);

    if (!first) {
        first = &stretches[stretch_count];
        add_stretches(
            (struct stretch){
                .owner = origin->owner,
                .address = draft->address,
                .function = origin->function,
                .accesses = keep(draft->accesses, draft->access_count * sizeof *draft->accesses),
                .kept_accesses = draft->access_count,
                .ops = keep(draft->ops, draft->op_count * sizeof *draft->ops),
                .offset = origin->place.offset,
                .code = probe_settings->trace.mode ? keep(draft->code, draft->bytes) : NULL,
            },
            draft->op_count, true);
        shared_map_set(&by_content, draft->address, content, first);
    }
    return first - stretches;
}

uint32_t stretch_prefix(uint32_t word, unsigned op_count)
{
    struct stretch *prefix = shared_map_find(&prefixes, word, op_count);

    if (!prefix) {
        const struct stretch *whole = word_stretch(word);

        prefix = &stretches[stretch_count];
        add_stretches(
            (struct stretch){
                .owner = whole->owner,
                .address = whole->address,
                .function = whole->function,
                .accesses = whole->accesses,
                .kept_accesses = whole->kept_accesses,
                .ops = whole->ops,
                .offset = whole->offset,
                .code = whole->code,
            },
            op_count, false);
        shared_map_set(&prefixes, word, op_count, prefix);
    }
    return stretch_word(prefix - stretches);
}
