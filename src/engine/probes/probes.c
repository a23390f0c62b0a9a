/* Hands each span to the probes, and decides what is counted: that which is in a selected row, in
 * the chosen function and in the chosen region. */
#include "engine/probes/probes.h"

#include <string.h>

#include "engine/machine/prices.h"
#include "engine/memory/residence.h"
#include "engine/memory/shared.h"
#include "engine/memory/shared_map.h"
#include "engine/memory/space.h"
#include "engine/probes/caches/line_log.h"
#include "engine/probes/caches/models.h"
#include "engine/probes/cycles/sampler.h"
#include "engine/probes/function_scope.h"
#include "engine/probes/heap/allocations.h"
#include "engine/probes/heap/peaks.h"
#include "engine/probes/link.h"
#include "engine/probes/profile/call_costs.h"
#include "engine/probes/profile/call_graph.h"
#include "engine/probes/profile/flat.h"
#include "engine/probes/regions.h"
#include "engine/probes/stacks/walk.h"
#include "engine/probes/trace/trace.h"
#include "engine/probes/window.h"

/* After this long outside the chosen function, translating all code anew costs less than logging.
 */
#define IDLE_INSTRUCTIONS 1000000000

#define WATCH_FOR_CYCLES (WATCH_STRETCHES | WATCH_REPEATS | WATCH_DATA | WATCH_TIMING)

RUN_SHARED bool probes_active, probes_drive_clock;
struct engine_row *probes_running_row;
struct probes_running probes_running;
bool probes_model_cycles, probes_alternate;
RUN_SHARED const struct probe_settings *probe_settings;
RUN_SHARED struct engine_outcome *probe_outcome;
RUN_SHARED uint64_t (*probe_ticks)(void);

static RUN_SHARED void (*end_run)(void);
static RUN_SHARED unsigned constant_watch; /* what the models and the profile need throughout */
static RUN_SHARED struct list threads;
static RUN_SHARED struct shared_map threads_by_row;
static RUN_SHARED struct probe_thread *last_thread;
/* Of the instructions that the run loop has yet to report: those that were counted early,
 * and those since then that came in spans. */
static RUN_SHARED uint64_t counted_early, consumed;
static RUN_SHARED uint64_t patience; /* instructions to log while no thread is in the function */

static unsigned profile_watch(const struct engine_settings *run_settings, bool has_models)
{
    bool counts_all =
        !run_settings->only[0] && !probe_settings->by_function && !probe_settings->region[0];

    if (probe_settings->profile == PROFILE_CALLS)
        return WATCH_STRETCHES | WATCH_STACK;
    return counts_all && !has_models ? WATCH_EXECUTIONS : WATCH_STRETCHES;
}

void probes_init(const struct engine_settings *run_settings, struct engine_outcome *outcome,
                 void (*end)(void), uint64_t (*ticks)(void))
{
    const struct probe_settings *settings = &run_settings->probes;
    bool follows_heap = settings->counters & HEAP_COUNTERS;

    probe_settings = settings;
    tally_keeps_charges = settings->profile || settings->trace.mode == TRACE_BLOCK_VECTORS;
    residence_lists_changes = settings->counters & COUNTER_BIT(PEAK_GROWTH);
    probe_outcome = outcome;
    end_run = end;
    probe_ticks = ticks;
    constant_watch = models_init();
    probes_model_cycles = settings->counters & COUNTER_BIT(USER_CYCLES);
    probes_drive_clock = settings->clock_follows_cycles;
    probes_alternate = probes_model_cycles && !constant_watch && !settings->profile &&
                       !settings->by_function && !settings->trace.mode && !follows_heap &&
                       !window_is_used();
    residence_is_tracked = probes_model_cycles || settings->counters & (COUNTER_BIT(PAGE_FAULTS) |
                                                                        COUNTER_BIT(PEAK_GROWTH));
    if (probes_model_cycles) {
        constant_watch |= WATCH_FOR_CYCLES;
        sampler_init(run_settings->seed);
    } else if (models_need_only_lines() && !settings->link_fd && !window_is_used()) {
        constant_watch = WATCH_LINES;
    }
    if (follows_heap) {
        constant_watch |= WATCH_STRETCHES | WATCH_HEAP;
        allocations_init();
    }
    if (settings->profile)
        constant_watch |= profile_watch(run_settings, constant_watch);
    if (settings->profile == PROFILE_CALLS)
        call_graph_init();
    if (settings->profile == PROFILE_CALLS || settings->by_function)
        walk_init();
    if (settings->link_fd) {
        link_init(settings->link_fd);
        origin_init();
    }
    if (constant_watch || settings->link_fd || window_is_used())
        stretch_init();
    probes_active = constant_watch || residence_is_tracked || settings->link_fd ||
                    *settings->region || window_is_used();
}

/* It has no baton yet, so it takes a new owner only as it first runs. */
void probes_enter_space(void)
{
    origin_space_owner = 0;
    peaks_enter_space();
}

static struct probe_thread *create_thread(struct engine_row *row, const struct probe_thread *parent)
{
    struct probe_thread *thread = shared_alloc(sizeof *thread);

    thread->row = row;
    thread->instructions = row->counters[COUNTER_INSTRUCTIONS];
    regions_begin_thread(thread, parent);
    list_append(&threads, &thread->in_run);
    shared_map_set(&threads_by_row, (uintptr_t)row, 0, thread);
    return thread;
}

static struct probe_thread *thread_of(struct engine_row *row)
{
    if (!last_thread || last_thread->row != row)
        last_thread =
            shared_map_find(&threads_by_row, (uintptr_t)row, 0) ?: create_thread(row, NULL);
    return last_thread;
}

void probes_fork(struct engine_row *parent_row, struct engine_row *child_row)
{
    if (!probes_active || shared_map_find(&threads_by_row, (uintptr_t)child_row, 0))
        return;

    const struct probe_thread *parent = thread_of(parent_row);
    struct probe_thread *child = create_thread(child_row, parent);

    child->alternate_base = parent->alternate_base;
    child->alternate_bytes = parent->alternate_bytes;
    child->is_in_function = parent->is_in_function;
    child->scope = parent->scope ? walk_begin(child, false, parent->scope) : NULL;
    child->calls = parent->calls ? walk_begin(child, true, parent->calls) : NULL;
}

void probes_exec(struct engine_row *before, struct engine_row *after)
{
    const struct probe_thread *thread = shared_map_find(&threads_by_row, (uintptr_t)before, 0);

    if (thread && !shared_map_find(&threads_by_row, (uintptr_t)after, 0))
        regions_exec(create_thread(after, thread), thread);
    probes_end_row(before);
}

void probes_end_row(struct engine_row *row)
{
    struct probe_thread *thread = shared_map_find(&threads_by_row, (uintptr_t)row, 0);

    if (!thread)
        return;
    walk_end(&thread->scope);
    walk_end(&thread->calls);
    sampler_end_thread(thread);
    regions_end_thread(thread);
    list_remove(&thread->in_run);
    shared_map_set(&threads_by_row, (uintptr_t)row, 0, NULL);
    shared_free(thread);
    last_thread = NULL;
}

/* Counted, unless it is outside the window. */
static bool is_eligible(const struct probe_thread *thread)
{
    return thread->row->selected &&
           (!probe_settings->by_function || thread->is_in_function ||
            regions_began_in_function(thread)) &&
           regions_allow(thread);
}

static bool is_counted(const struct probe_thread *thread)
{
    return is_eligible(thread) && window_is_open();
}

static bool is_in_narrowed_part(const struct probe_thread *thread)
{
    return window_is_used() ? is_counted(thread) : thread->is_in_function;
}

static void enter_space_once(void)
{
    if (!origin_space_owner)
        origin_enter_space(probes_running_row->pid);
}

unsigned probes_wanted(void)
{
    const struct probe_settings *settings = probe_settings;
    bool follows_function = constant_watch || call_stacks_chosen || patience;
    unsigned wanted = constant_watch;

    enter_space_once();
    if (probes_alternate)
        return sampler_wants_log(thread_of(probes_running_row)) ? wanted : WATCH_COPIES;
    /* The processor model may be driving the clock. */
    if (window_is_over() && !probes_model_cycles)
        return 0;
    if (settings->trace.mode && trace_is_full())
        return wanted;
    if (settings->by_function && !follows_function &&
        !regions_began_in_function(thread_of(probes_running_row)))
        return WATCH_ENTRIES;
    if (window_is_used())
        wanted |= window_wanted();
    if (settings->by_function)
        wanted |= WATCH_STRETCHES | WATCH_STACK;
    if (settings->trace.mode)
        wanted |= trace_wanted(probes_running_row->selected &&
                               regions_allow(thread_of(probes_running_row)));
    return wanted;
}

static void account(struct probe_thread *thread, uint64_t counts[COUNTER_COUNT])
{
    tally_derive(counts);
    for (size_t counter = 0; counter < COUNTER_COUNT; counter++)
        thread->row->counters[counter] += counts[counter];
    regions_add(thread, counts);
}

/* The thread is counted for all of the span, or for none of it. */
static void consume_part(struct probe_thread *thread, const struct span *span)
{
    struct tally tally = {.counts[COUNTER_INSTRUCTIONS] = span->end - span->begin};
    bool counted = is_counted(thread);

    models_run(span, &tally);
    if (constant_watch & WATCH_HEAP) {
        tally_open(&tally);
        allocations_follow(thread, span, counted);
        tally_close();
    }
    if (probes_model_cycles)
        sampler_observe(thread, span, counted && probe_settings->profile ? &tally : NULL);
    if (probe_settings->profile == PROFILE_CALLS && thread->row->selected)
        call_costs_follow(thread, span, counted ? &tally : NULL);
    if (!counted)
        return;
    if (probe_settings->profile == PROFILE_FLAT)
        flat_add_executions(span);
    flat_add_charges(span, &tally);
    if (probe_settings->trace.mode)
        trace_add(thread, span, &tally);
    account(thread, tally.counts);
}

static void settle(struct probe_thread *thread, bool goes_on_counted)
{
    uint64_t counts[COUNTER_COUNT] = {0};

    if (!probes_model_cycles)
        return;
    thread->unclocked_user +=
        sampler_settle(thread, regions_context(thread) + 2ULL * goes_on_counted, counts);
    if (is_counted(thread))
        account(thread, counts);
}

static struct span first_part(const struct span *span, size_t end)
{
    struct span part = *span;

    part.end = end;
    part.next_address = span_address(span, end);
    return part;
}

static void consume_by_window(struct probe_thread *thread, const struct span *span)
{
    if (!window_is_used() || !is_eligible(thread)) {
        consume_part(thread, span);
        return;
    }
    for (struct span rest = *span; rest.begin < rest.end;) {
        struct span part = first_part(&rest, window_part_end(&rest));

        consume_part(thread, &part);
        if (window_has_edge_after(part.end - part.begin))
            settle(thread, !window_is_open());
        window_pass(part.end - part.begin);
        rest.begin = part.end;
    }
}

static void consume_by_function(struct probe_thread *thread, const struct span *span)
{
    for (struct span rest = *span; rest.begin < rest.end;) {
        struct scope_part scope = function_scope_part(thread, &rest);
        struct span part = first_part(&rest, scope.end);

        if (part.begin < part.end)
            consume_by_window(thread, &part);
        if (scope.is_inside != thread->is_in_function) {
            probe_outcome->function_entries += scope.has_entered && regions_allow(thread);
            probe_outcome->function_ran |= scope.is_inside && regions_allow(thread);
            settle(thread, scope.is_inside && window_is_open());
            thread->is_in_function = scope.is_inside;
            patience = IDLE_INSTRUCTIONS;
        }
        rest.begin = scope.end;
    }
}

void probes_consume(const struct span *span)
{
    struct probe_thread *thread = thread_of(probes_running_row);
    uint64_t count = span->end - span->begin;

    consumed += count;
    patience -= MIN(patience, count);
    if (probe_settings->by_function && thread->row->selected && !regions_began_in_function(thread))
        consume_by_function(thread, span);
    else
        consume_by_window(thread, span);
}

void probes_consume_lines(const uint32_t *entries, size_t count)
{
    struct probe_thread *thread = thread_of(probes_running_row);
    uint64_t counts[COUNTER_COUNT] = {[COUNTER_I1_MISSES] = models_run_lines(entries, count)};

    if (counts[COUNTER_I1_MISSES] && is_counted(thread))
        account(thread, counts);
}

void probes_count_actively(struct engine_row *row, enum counter counter, uint64_t count)
{
    struct probe_thread *thread = thread_of(row);
    uint64_t counts[COUNTER_COUNT] = {0};

    if (counter == COUNTER_INSTRUCTIONS) {
        thread->instructions += count - counted_early;
        count -= counted_early + consumed;
        counted_early = consumed = 0;
        if (probes_model_cycles)
            sampler_pass(thread, count, 0);
    }
    if (count && is_counted(thread)) {
        if (counter == COUNTER_INSTRUCTIONS && probe_settings->trace.mode)
            trace_pass(count);
        counts[counter] = count;
        account(thread, counts);
    }
    if (counter == COUNTER_INSTRUCTIONS && is_eligible(thread))
        window_pass(count);
    if (probe_settings->trace.ends_run && trace_is_full())
        end_run();
}

static void charge_at_place(struct probe_thread *thread, uint64_t counts[COUNTER_COUNT])
{
    account(thread, counts);
    if (probe_settings->profile)
        flat_add_at(thread->place, counts);
    if (probe_settings->profile == PROFILE_CALLS)
        call_costs_charge(thread, counts);
}

static void take_place(struct probe_thread *thread, guest_addr address)
{
    if (!probe_settings->profile || !thread->row->selected || !guest_executable_bytes(address, 1))
        return;
    thread->place = origin_find(address).place;
    if (!thread->has_place)
        charge_at_place(thread, thread->unplaced);
    thread->has_place = true;
}

void probes_note_stop(struct engine_row *row, guest_addr address)
{
    struct probe_thread *thread = thread_of(row);

    if (thread->instructions + consumed)
        take_place(thread, address);
}

void probes_charge_actively(struct engine_row *row, enum counter counter, uint64_t count)
{
    struct probe_thread *thread = thread_of(row);
    uint64_t counts[COUNTER_COUNT] = {0};

    if (!count || !is_counted(thread))
        return;
    counts[counter] = count;
    if (probe_settings->profile && !thread->has_place)
        thread->unplaced[counter] += count;
    else
        charge_at_place(thread, counts);
}

uint64_t probes_budget(void)
{
    return sampler_plan_piece(thread_of(probes_running_row));
}

uint64_t probes_instructions_in(uint64_t cycles)
{
    return sampler_instructions_in(thread_of(probes_running_row), cycles);
}

struct settled_cycles probes_settle(guest_addr budget_end)
{
    struct probe_thread *thread = thread_of(probes_running_row);

    settle(thread, is_in_narrowed_part(thread));
    if (budget_end)
        sampler_look_at(thread, budget_end);

    struct settled_cycles settled = {thread->unclocked_user, thread->unclocked_kernel};

    thread->unclocked_user = thread->unclocked_kernel = 0;
    return settled;
}

void probes_count_copied(uint64_t bytes)
{
    sampler_pass(thread_of(probes_running_row), 0, bytes);
}

static void charge_pages(struct probe_thread *thread)
{
    struct residence_news news = residence_news;
    uint64_t cycles = probes_model_cycles * (news.faults * KERNEL_PAGE_FAULT_CYCLES +
                                             news.file_faults * KERNEL_FILE_FAULT_CYCLES +
                                             news.populated_pages * KERNEL_POPULATE_CYCLES);
    uint64_t peak_growth =
        residence_lists_changes ? peaks_follow_pages(thread, is_counted(thread)) : 0;

    residence_news = (struct residence_news){0};
    probes_charge_actively(thread->row, COUNTER_PAGE_FAULTS, news.faults);
    probes_charge_actively(thread->row, COUNTER_PEAK_GROWTH, peak_growth);
    probes_charge_actively(thread->row, COUNTER_KERNEL_CYCLES, cycles);
    thread->unclocked_kernel += cycles;
}

/* The instruction that faulted has yet to run, and may be the first of a function. */
void probes_count_pages(guest_addr address)
{
    struct probe_thread *thread = thread_of(probes_running_row);
    bool was_in_function = thread->is_in_function;

    enter_space_once();
    if (walk_briefs && thread->row->selected && guest_executable_bytes(address, 1)) {
        struct origin origin = origin_find(address);

        if (probe_settings->by_function)
            thread->is_in_function = function_scope_holds_at(thread, &origin);
        if (probe_settings->profile == PROFILE_CALLS)
            call_costs_arrive_early(thread, &origin, is_counted(thread));
    }
    take_place(thread, address);
    charge_pages(thread);
    thread->is_in_function = was_in_function;
}

void probes_note_activity(struct engine_row *row, enum activity activity, uint32_t core,
                          int64_t start_ns, int64_t end_ns)
{
    struct activity_message message = {start_ns, end_ns, row->pid, row->tid, activity, core, ""};

    if (!probe_settings->has_timeline || !row->selected)
        return;
    memcpy(message.name, row->thread_name, sizeof message.name);
    link_send(MESSAGE_ACTIVITY, &message, sizeof message);
}

void probes_expect_entry(uint64_t uncounted)
{
    probes_count_actively(probes_running_row, COUNTER_INSTRUCTIONS, uncounted);
    counted_early = uncounted;
    LIST_FOR_EACH(struct probe_thread, thread, &threads, in_run)
        walk_end(&thread->scope); /* which has missed what ran meanwhile */
    patience = IDLE_INSTRUCTIONS;
}

uint64_t probes_request(guest_addr block, uint64_t fallback)
{
    struct {
        uint64_t request, argument;
    } words;

    if (!guest_read(block, &words, sizeof words) || !regions_know_request(words.request))
        return fallback;
    for (uint32_t i = 0; !probes_active && i < probe_outcome->row_count; i++)
        regions_add_earlier(&probe_outcome->rows[i]);
    probes_active = true;
    return regions_request(thread_of(probes_running_row), words.request, words.argument, fallback);
}

void probes_mark_benchmark(bool begins)
{
    static RUN_SHARED uint64_t running;

    running = begins ? running + 1 : MAX(running, 1UL) - 1;
    regions_mark_all(running);
    if (probe_settings->forecasts_marks) {
        probes_drive_clock = running;
        sampler_rest(!running);
    }
}

void probes_enter_signal(struct engine_row *row, const struct handler_entry *entry)
{
    if (!probes_active)
        return;

    struct probe_thread *thread = thread_of(row);

    if (entry->alternate_bytes) {
        thread->alternate_base = entry->alternate_base;
        thread->alternate_bytes = entry->alternate_bytes;
    }
    if (thread->scope)
        walk_enter_signal(thread->scope, entry);
    if (thread->calls) {
        thread->calls->is_counted = is_counted(thread);
        walk_enter_signal(thread->calls, entry);
    }
}

void probes_leave_signal(struct engine_row *row, guest_addr stack)
{
    const struct probe_thread *thread = walk_briefs ? thread_of(row) : NULL;

    if (thread && thread->scope)
        walk_leave_signal(thread->scope, stack);
    if (thread && thread->calls)
        walk_leave_signal(thread->calls, stack);
}

static uint64_t counted_user_cycles(void)
{
    uint64_t cycles = 0;

    for (uint32_t i = 0; i < probe_outcome->row_count; i++)
        cycles += probe_outcome->rows[i].counters[COUNTER_USER_CYCLES];
    return cycles;
}

void probes_finish(void)
{
    for (uint32_t i = 0; i < probe_outcome->row_count; i++)
        tally_derive(probe_outcome->rows[i].counters);
    /* Otherwise a process may have been killed halfway through a change. */
    if (!probes_active || probe_outcome->end != END_EXITED)
        return;
    LIST_FOR_EACH(struct probe_thread, thread, &threads, in_run)
        walk_end(&thread->calls);
    regions_finish();
    if (probe_settings->profile) {
        link_scale_cycles(sampler_profiled_total(), counted_user_cycles());
        flat_finish();
        call_graph_finish();
    }
    trace_finish();
    link_flush();
}
