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
#include "engine/probes/link.h"
#include "engine/probes/profile/call_graph.h"
#include "engine/probes/profile/call_stack.h"
#include "engine/probes/profile/flat.h"
#include "engine/probes/regions.h"
#include "engine/probes/trace/trace.h"

/* After this long outside the chosen function, translating all code anew costs less than logging.
 */
#define IDLE_INSTRUCTIONS 1000000000

#define WATCH_FOR_CYCLES (WATCH_STRETCHES | WATCH_REPEATS | WATCH_DATA | WATCH_TIMING)

RUN_SHARED bool probes_active;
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
static RUN_SHARED size_t threads_in_function;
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

    probe_settings = settings;
    probe_outcome = outcome;
    end_run = end;
    probe_ticks = ticks;
    constant_watch = models_init();
    probes_model_cycles = settings->counters & COUNTER_BIT(USER_CYCLES);
    probes_alternate = probes_model_cycles && !constant_watch && !settings->profile &&
                       !settings->by_function && !settings->trace.mode;
    residence_is_tracked = probes_model_cycles || settings->counters & (COUNTER_BIT(PAGE_FAULTS) |
                                                                        COUNTER_BIT(PEAK_GROWTH));
    if (probes_model_cycles) {
        constant_watch |= WATCH_FOR_CYCLES;
        sampler_init(run_settings->seed);
    } else if (models_need_only_lines() && !settings->link_fd) {
        constant_watch = WATCH_LINES;
    }
    if (settings->profile)
        constant_watch |= profile_watch(run_settings, constant_watch);
    if (settings->profile == PROFILE_CALLS)
        call_stack_init();
    if (settings->link_fd) {
        link_init(settings->link_fd);
        origin_init();
    }
    if (constant_watch || settings->link_fd)
        stretch_init();
    probes_active =
        constant_watch || residence_is_tracked || settings->link_fd || *settings->region;
}

/* It has no baton yet, so it takes a new owner only as it first runs. */
void probes_enter_space(void)
{
    origin_space_owner = 0;
}

/* The alternate signal stack is followed, and the root of a call graph lies on no stack. */
void stack_check_far_move(const struct probe_thread *thread, uint64_t known, uint64_t height)
{
    if (MIN(known, height) > thread->alternate_bytes && known != UINT64_MAX &&
        space_find(known) != space_find(height))
        probe_outcome->switched_stacks = true;
}

static void set_function_stack(struct probe_thread *thread, guest_addr stack)
{
    threads_in_function += (stack != 0) - (thread->function_stack != 0);
    thread->function_stack = stack;
    patience = IDLE_INSTRUCTIONS;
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
    if (parent->function_stack)
        set_function_stack(child, parent->function_stack);
    call_stack_fork(parent, child);
}

void probes_end_row(struct engine_row *row)
{
    struct probe_thread *thread = shared_map_find(&threads_by_row, (uintptr_t)row, 0);

    if (!thread)
        return;
    if (thread->function_stack)
        set_function_stack(thread, 0);
    call_stack_end(thread);
    sampler_end_thread(thread);
    regions_end_thread(thread);
    list_remove(&thread->in_run);
    shared_map_set(&threads_by_row, (uintptr_t)row, 0, NULL);
    shared_free(thread);
    last_thread = NULL;
}

static bool is_counted(const struct probe_thread *thread)
{
    return thread->row->selected && (thread->function_stack || !probe_settings->by_function) &&
           regions_allow(thread);
}

unsigned probes_wanted(void)
{
    const struct probe_settings *settings = probe_settings;
    bool follows_function = constant_watch || threads_in_function || patience;
    unsigned wanted = constant_watch;

    if (!origin_space_owner)
        origin_enter_space(probes_running_row->pid);
    if (probes_alternate)
        return sampler_wants_log(thread_of(probes_running_row)) ? wanted : WATCH_COPIES;
    if (settings->trace.mode && trace_is_full())
        return wanted;
    if (settings->by_function && !follows_function)
        return WATCH_ENTRIES;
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
    if (probes_model_cycles)
        sampler_observe(thread, span, counted && probe_settings->profile ? &tally : NULL);
    if (probe_settings->profile == PROFILE_CALLS && thread->row->selected)
        call_stack_follow(thread, span, counted ? &tally : NULL);
    if (!counted)
        return;
    if (probe_settings->profile == PROFILE_FLAT)
        flat_add_executions(span);
    flat_add_charges(span, &tally);
    if (probe_settings->trace.mode)
        trace_add(thread, span);
    account(thread, tally.counts);
}

static void settle(struct probe_thread *thread, bool goes_on_in_function)
{
    uint64_t counts[COUNTER_COUNT] = {0};

    if (!probes_model_cycles)
        return;
    thread->unclocked_user +=
        sampler_settle(thread, regions_context(thread) + 2ULL * goes_on_in_function, counts);
    if (is_counted(thread))
        account(thread, counts);
}

static void consume_by_function(struct probe_thread *thread, const struct span *span)
{
    for (struct span rest = *span; rest.begin < rest.end;) {
        struct scope_part scope = function_scope_part(thread, &rest);
        struct span part = rest;

        part.end = scope.end;
        part.next_address = span_address(&rest, scope.end);
        if (part.begin < part.end)
            consume_part(thread, &part);
        if (scope.function_stack != thread->function_stack) {
            probe_outcome->function_entries += scope.function_stack && regions_allow(thread);
            settle(thread, scope.function_stack != 0);
            set_function_stack(thread, scope.function_stack);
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
    if (probe_settings->by_function && thread->row->selected)
        consume_by_function(thread, span);
    else
        consume_part(thread, span);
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
    if (probe_settings->trace.ends_run && trace_is_full())
        end_run();
}

static void charge_at_place(struct probe_thread *thread, uint64_t counts[COUNTER_COUNT])
{
    account(thread, counts);
    if (probe_settings->profile)
        flat_add_at(thread->place, counts);
    if (probe_settings->profile == PROFILE_CALLS)
        call_stack_charge(thread, counts);
}

void probes_note_stop(struct engine_row *row, guest_addr address)
{
    struct probe_thread *thread = thread_of(row);

    if (!probe_settings->profile || !(thread->instructions + consumed) || !row->selected ||
        !guest_executable_bytes(address, 1))
        return;
    thread->place = origin_find(address).place;
    if (!thread->has_place)
        charge_at_place(thread, thread->unplaced);
    thread->has_place = true;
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

    settle(thread, thread->function_stack != 0);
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

void probes_count_pages(guest_addr address)
{
    struct residence_news news = residence_news;
    uint64_t cycles = probes_model_cycles * (news.faults * KERNEL_PAGE_FAULT_CYCLES +
                                             news.file_faults * KERNEL_FILE_FAULT_CYCLES +
                                             news.populated_pages * KERNEL_POPULATE_CYCLES);

    residence_news = (struct residence_news){0};
    probes_note_stop(probes_running_row, address);
    probes_charge_actively(probes_running_row, COUNTER_PAGE_FAULTS, news.faults);
    probes_charge_actively(probes_running_row, COUNTER_PEAK_GROWTH, news.peak_growth_bytes);
    probes_charge_actively(probes_running_row, COUNTER_KERNEL_CYCLES, cycles);
    thread_of(probes_running_row)->unclocked_kernel += cycles;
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

void probes_enter_signal(struct engine_row *row, guest_addr stack, guest_addr alternate_base,
                         uint64_t alternate_bytes)
{
    if (!probes_active)
        return;

    struct probe_thread *thread = thread_of(row);

    if (alternate_bytes) {
        thread->alternate_base = alternate_base;
        thread->alternate_bytes = alternate_bytes;
    }
    if (probe_settings->profile == PROFILE_CALLS && row->selected)
        call_stack_enter_signal(thread, stack, is_counted(thread));
}

void probes_leave_signal(struct engine_row *row)
{
    if (probe_settings->profile == PROFILE_CALLS && row->selected)
        call_stack_leave_signal(thread_of(row));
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
        call_stack_end(thread);
    regions_finish();
    if (probe_settings->profile) {
        link_scale_cycles(sampler_profiled_total(), counted_user_cycles());
        flat_finish();
        call_graph_finish();
    }
    trace_finish();
    link_flush();
}
