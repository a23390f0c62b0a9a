#include "exact/events.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/event_list.h"
#include "base/macros.h"

#define PART_EVENT(name, key, label)                                                               \
    {"cycles-" key, NULL, COUNTER_FIRST_PART + CYCLES_##name, true, "cycles spent on " label},

static const struct known_event {
    const char *name, *alias;
    enum counter counter;
    bool simulated;
    const char *meaning;
} known_events[] = {
    {"instructions", NULL, COUNTER_INSTRUCTIONS, false, "user-mode instructions completed"},
    {"cycles", "cpu-cycles", COUNTER_CYCLES, true,
     "the work of a modelled processor and kernel; :u and :k give each"},
    {"syscalls", NULL, COUNTER_SYSCALLS, false, "system calls made"},
    {"context-switches", "cs", COUNTER_CONTEXT_SWITCHES, false,
     "times that a thread gave up its core"},
    {"rep-iterations", NULL, COUNTER_REP_ITERATIONS, false, "iterations of string instructions"},
    {"branches", "branch-instructions", COUNTER_BRANCHES, false, "jumps, calls and returns"},
    {"branch-misses", NULL, COUNTER_BRANCH_MISSES, true, "mispredicted branches"},
    {"L1-dcache-loads", "dTLB-loads", COUNTER_LOADS, false, "reads of memory"},
    {"L1-dcache-stores", "dTLB-stores", COUNTER_STORES, false, "writes to memory"},
    {"L1-icache-load-misses", NULL, COUNTER_I1_MISSES, true, "fetches that missed the first level"},
    {"L1-dcache-load-misses", "LLC-loads", COUNTER_D1_LOAD_MISSES, true,
     "reads that missed the first level"},
    {"L1-dcache-store-misses", "LLC-stores", COUNTER_D1_STORE_MISSES, true,
     "writes that missed the first level"},
    {"LLC-fetch-misses", NULL, COUNTER_LL_FETCH_MISSES, true, "fetches that missed the last level"},
    {"LLC-load-misses", NULL, COUNTER_LL_LOAD_MISSES, true, "reads that missed the last level"},
    {"LLC-store-misses", NULL, COUNTER_LL_STORE_MISSES, true, "writes that missed the last level"},
    {"cache-references", NULL, COUNTER_LL_REFERENCES, true, "all first-level misses"},
    {"cache-misses", NULL, COUNTER_LL_MISSES, true, "all last-level misses"},
    {"iTLB-load-misses", NULL, COUNTER_ITLB_MISSES, true, "fetches that missed the TLB"},
    {"dTLB-load-misses", NULL, COUNTER_DTLB_LOAD_MISSES, true, "reads that missed the TLB"},
    {"dTLB-store-misses", NULL, COUNTER_DTLB_STORE_MISSES, true, "writes that missed the TLB"},
    {"estimated-cycles", NULL, COUNTER_ESTIMATED_CYCLES, true,
     "instructions plus penalties for misses"},
    {"duration_time", NULL, COUNTER_DURATION, false, "elapsed time on the virtual clock"},
    {"task-clock", "cpu-clock", COUNTER_TASK_TIME, false, "time on a core, over all threads"},
    {"user_time", NULL, COUNTER_USER_TIME, false, "the part of that in user mode"},
    {"system_time", NULL, COUNTER_SYSTEM_TIME, false, "the part in the kernel"},
    {"spin_time", NULL, COUNTER_SPIN_TIME, false, "the part of user_time that was spinning"},
    {"core_wait_time", NULL, COUNTER_CORE_WAIT, false, "time that threads waited for a core"},
    {"lock_wait_time", NULL, COUNTER_LOCK_WAIT, false, "for a lock, a condition or a thread's end"},
    {"io_wait_time", NULL, COUNTER_IO_WAIT, false, "for a pipe, a socket or another descriptor"},
    {"child_wait_time", NULL, COUNTER_CHILD_WAIT, false, "for a child process"},
    {"sleep_time", NULL, COUNTER_SLEEP_TIME, false, "for a time or a signal"},
    {"page-faults", "faults", COUNTER_PAGE_FAULTS, false,
     "first reads and first writes of pages of data"},
    {"peak-memory", NULL, COUNTER_PEAK_GROWTH, false, "the most resident data of any process"},
    {"heap-allocations", NULL, COUNTER_HEAP_ALLOCATIONS, false,
     "blocks from malloc, new and their kin"},
    {"heap-bytes", NULL, COUNTER_HEAP_BYTES, false, "the bytes that were asked for in those"},
    {"heap-peak", NULL, COUNTER_HEAP_GROWTH, false, "the most of them that any process held"},
    CYCLE_PARTS(PART_EVENT)};

/* The other names that perf knows on every machine, as patterns. */
static const char *const native_events[] = {
    "@(bus|ref)-cycles",
    "@(stalled|idle)-cycles-@(frontend|backend)",
    "@(minor|major|alignment|emulation)-faults",
    "?(cpu-)migrations",
    "@(L1-[di]cache|LLC|[di]TLB|branch|node)-@(loads|stores|prefetches)",
    "@(L1-[di]cache|LLC|[di]TLB|branch|node)-@(load|store|prefetch)-misses",
    "r+([[:xdigit:]])",
    "+([[:alnum:]_])/*/*",
};

static const struct known_event *find_known(const char *name)
{
    for (const struct known_event *event = known_events;
         event < known_events + COUNT_OF(known_events); event++)
        if (strcmp(name, event->name) == 0 || (event->alias && strcmp(name, event->alias) == 0))
            return event;
    return NULL;
}

static bool is_native(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(native_events); i++)
        if (fnmatch(native_events[i], name, FNM_EXTMATCH) == 0)
            return true;
    return false;
}

/* Takes `typed`. */
static void add_one(exact_events *events, char *typed)
{
    char *name = xasprintf("%.*s", (int)strcspn(typed, ":"), typed);
    const char *modifiers = typed + strlen(name);
    const struct known_event *known = find_known(name);
    struct exact_event event = {.name = typed};

    if ((!known && !is_native(name)) || (*modifiers && event_modifiers(typed) != modifiers + 1))
        die("unknown event '%s'; 'steady stat --list' names the events", typed);
    /* Only the modifiers that pick a privilege level mean anything here. */
    if (known && known->counter == COUNTER_CYCLES &&
        !strchr(modifiers, 'u') != !strchr(modifiers, 'k'))
        event = (struct exact_event){typed, true, true,
                                     strchr(modifiers, 'u') ? COUNTER_USER_CYCLES
                                                            : COUNTER_KERNEL_CYCLES};
    else if (known && (known->counter == COUNTER_CYCLES || counter_is_time(known->counter) ||
                       !strpbrk(modifiers, "kh")))
        event = (struct exact_event){typed, true, known->simulated, known->counter};
    VECTOR_PUSH(events, event);
    free(name);
}

/* Takes `typed`, which may have perf's terms. A PMU may know names that steady does not. */
static void add_spelt(exact_events *events, char *typed)
{
    char *plain = event_without_terms(typed),
         *name = xasprintf("%.*s", (int)strcspn(plain, ":"), plain);
    bool is_of_pmu = strncmp(typed, "cpu/", 4) == 0 && !find_known(name);

    add_one(events, xstrdup(is_of_pmu ? typed : plain));
    free(events->items[events->count - 1].name);
    events->items[events->count - 1].name = event_label(typed);
    free(name);
    free(plain);
    free(typed);
}

void exact_events_add(exact_events *events, const char *list)
{
    event_list names = event_list_split(list);

    for (size_t i = 0; i < names.count; i++)
        add_spelt(events, names.items[i].text);
    free(names.items);
}

void exact_events_describe(FILE *stream)
{
    for (size_t i = 0; i < COUNT_OF(known_events); i++)
        fprintf(stream, "%-24s %s%s\n", known_events[i].name, known_events[i].meaning,
                known_events[i].simulated ? " (simulated)" : "");
}
