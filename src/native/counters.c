#include "native/counters.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/event_list.h"
#include "base/macros.h"
#include "host/pmu.h"
#include "native/corrections.h"
#include "native/event_names.h"
#include "result/native_events.h"

#define CORRECTED "instructions:corrected"

/* Moving between kinds of core loses a few microseconds; less than this is not multiplexing. */
#define FULL_COVERAGE 0.999

enum {
    SLOTS_CONFIG = 0x400,
    FIRST_TOP_DOWN_CONFIG = 0x8000,
    LAST_TOP_DOWN_CONFIG = 0x8700,
    TOP_DOWN_GROUP = INT_MAX,
};

struct hardware_counter {
    size_t column; /* in the result */
    unsigned group;
    bool refused;
    bool one_kind_only; /* of a hybrid CPU's cores, so time spent on the others is not a gap */
    bool warned;
    double coverage; /* the share of the last run that it was counting for */

    /* One part, or one for each kind of core. */
    int part_count;
    struct perf_event_attr parts[PMU_MAX_CORE_KINDS];
    int fds[PMU_MAX_CORE_KINDS];
};

struct counters {
    struct result *result;
    struct core_kinds kinds;
    VECTOR(struct hardware_counter) list;

    /* instructions:corrected, if it was asked for: its raw value, then the two corrections. */
    int corrected_column;
    size_t terms[3];
    bool can_correct;
};

static const char *name_of(const struct counters *counters, const struct hardware_counter *counter)
{
    return counters->result->events.items[counter->column].name;
}

static bool is_software(const struct perf_event_attr *attributes, uint64_t one, uint64_t other)
{
    return attributes->type == PERF_TYPE_SOFTWARE &&
           (attributes->config == one || attributes->config == other);
}

static bool is_clock(const struct perf_event_attr *attributes)
{
    return is_software(attributes, PERF_COUNT_SW_CPU_CLOCK, PERF_COUNT_SW_TASK_CLOCK);
}

/* These happen in the kernel, so a count of user mode would always be 0. */
static bool is_scheduler_event(const struct perf_event_attr *attributes)
{
    return is_software(attributes, PERF_COUNT_SW_CONTEXT_SWITCHES, PERF_COUNT_SW_CPU_MIGRATIONS);
}

static bool is_core_type(const struct core_kinds *kinds, uint32_t type)
{
    for (int i = 0; i < kinds->count; i++)
        if (kinds->types[i] == type)
            return true;
    return false;
}

static struct hardware_counter make_counter(const struct core_kinds *kinds,
                                            struct event_encoding encoding)
{
    struct perf_event_attr *event = &encoding.attributes;
    bool is_generic = event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE;
    bool for_all_kinds =
        kinds->count && !encoding.names_pmu && (is_generic || event->type == PERF_TYPE_RAW);
    struct hardware_counter counter = {
        .part_count = for_all_kinds ? kinds->count : 1,
        .one_kind_only = encoding.names_pmu && is_core_type(kinds, event->type),
    };

    event->inherit = true;
    event->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    for (int i = 0; i < counter.part_count; i++) {
        counter.parts[i] = *event;
        counter.fds[i] = -1;
        if (for_all_kinds && is_generic)
            counter.parts[i].config |= (uint64_t)kinds->types[i] << 32;
        else if (for_all_kinds)
            counter.parts[i].type = kinds->types[i];
    }
    return counter;
}

/* Intel's top-down shares are read from one register, which only a group led by "slots" may use. */
static bool needs_slots(const struct perf_event_attr *event)
{
    return event->type == PERF_TYPE_RAW && event->config >= FIRST_TOP_DOWN_CONFIG &&
           event->config <= LAST_TOP_DOWN_CONFIG && (event->config & 0xff) == 0;
}

static int probe_part(const struct perf_event_attr *event)
{
    if (!needs_slots(event))
        return pmu_probe(event);

    struct perf_event_attr slots = *event, member = *event;

    slots.config = SLOTS_CONFIG;
    slots.disabled = true;

    int leader = pmu_open(&slots, 0, -1), fd = leader < 0 ? -1 : pmu_open(&member, 0, leader);
    int error = fd < 0 ? errno : 0;

    close(fd);
    close(leader);
    return error;
}

/* Leaves out a kind of core that lacks the event. A run that visits it then has no count. */
static int probe(struct hardware_counter *counter)
{
    int kept = 0;

    for (int i = 0; i < counter->part_count; i++) {
        int error = probe_part(&counter->parts[i]);

        if (!error)
            counter->parts[kept++] = counter->parts[i];
        else if ((error != ENOENT && error != EINVAL) || (!kept && i + 1 == counter->part_count))
            return error;
    }
    counter->one_kind_only |= kept < counter->part_count;
    counter->part_count = kept;
    return 0;
}

static void refuse(struct counters *counters, struct hardware_counter *counter, int error)
{
    struct pmu_refusal refusal = pmu_explain(error, !counter->parts[0].exclude_kernel);

    counter->refused = true;
    result_add_caveat(counters->result, CAVEAT_NOT_SUPPORTED, "%s is not supported: %s; %s",
                      name_of(counters, counter), refusal.reason, refusal.cure);
}

static size_t find_column(struct result *result, const char *name, const char *unit)
{
    int column = result_find_event(result, name);

    return column >= 0 ? (size_t)column : result_add_event(result, name, unit);
}

/* Gives the counter's index; a name given twice is counted once. */
static size_t keep_counter(struct counters *counters, struct hardware_counter counter,
                           const char *name, int error)
{
    counter.column = find_column(counters->result, name, is_clock(counter.parts) ? "ns" : "");
    for (size_t i = 0; i < counters->list.count; i++)
        if (counters->list.items[i].column == counter.column)
            return i;
    if (error)
        refuse(counters, &counter, error);
    VECTOR_PUSH(&counters->list, counter);
    return counters->list.count - 1;
}

/* As perf does, counts user mode alone where the kernel is off limits, and says so in the name. */
static void add_in_user_mode(struct counters *counters, struct event_encoding encoding,
                             struct listed_event event)
{
    encoding.attributes.exclude_kernel = encoding.attributes.exclude_hv = true;

    struct hardware_counter counter = make_counter(&counters->kinds, encoding);
    int error = probe(&counter);
    bool keeps_name = error || is_clock(&encoding.attributes);
    char *label = event_label(event.text);
    char *name = xasprintf("%s%s", label, keeps_name ? "" : strchr(label, '/') ? "u" : ":u");

    counter.group = event.group;
    keep_counter(counters, counter, name, error);
    if (!keeps_name)
        result_add_caveat(
            counters->result, CAVEAT_USER_MODE_ONLY,
            "events marked :u leave out the kernel, which this user may not count; %s",
            pmu_explain(EACCES, true).cure);
    free(name);
    free(label);
}

static void keep_labelled(struct counters *counters, struct hardware_counter counter,
                          const char *name, int error)
{
    char *label = event_label(name);

    keep_counter(counters, counter, label, error);
    free(label);
}

static bool is_slots(const struct perf_event_attr *event)
{
    return event->type == PERF_TYPE_RAW && event->config == SLOTS_CONFIG;
}

static void add_event(struct counters *counters, struct listed_event event);

/* As perf does, unless the user has. */
static void add_slots(struct counters *counters, const struct event_encoding *member)
{
    char name[32];

    for (size_t i = 0; i < counters->list.count; i++)
        if (counters->list.items[i].group == TOP_DOWN_GROUP)
            return;
    snprintf(name, sizeof name, "slots%s", member->attributes.exclude_kernel ? ":u" : "");
    add_event(counters, (struct listed_event){.text = name});
}

static void add_event(struct counters *counters, struct listed_event event)
{
    int known = result_find_event(counters->result, event.text);
    bool always_measured = known >= 0 && known < NATIVE_EVENT_COUNT;

    if (known == NATIVE_WALL_TIME || known == NATIVE_USER_TIME || known == NATIVE_SYSTEM_TIME ||
        known == NATIVE_PEAK_MEMORY)
        return;

    struct event_encoding encoding = event_encode(event.text);

    if (is_scheduler_event(&encoding.attributes) && encoding.attributes.exclude_kernel)
        die("'%s' would always be 0, since it happens in the kernel; leave out the :u", event.text);

    if (needs_slots(&encoding.attributes))
        add_slots(counters, &encoding);
    if (needs_slots(&encoding.attributes) || is_slots(&encoding.attributes))
        event.group = TOP_DOWN_GROUP;

    struct hardware_counter counter = make_counter(&counters->kinds, encoding);
    int error = probe(&counter);

    counter.group = event.group;
    if (error && always_measured)
        return;
    if (error == EACCES && !encoding.names_mode && !is_scheduler_event(&encoding.attributes))
        add_in_user_mode(counters, encoding, event);
    else
        keep_labelled(counters, counter, event.text, error);
}

static size_t add_term(struct counters *counters, const char *name, struct event_encoding encoding)
{
    struct hardware_counter counter = make_counter(&counters->kinds, encoding);
    int error = probe(&counter);

    return keep_counter(counters, counter, name, error);
}

static void add_corrected(struct counters *counters)
{
    struct cpu_identity cpu = cpus_identify();
    const struct cpu_corrections *corrections = corrections_for(&cpu);

    if (counters->corrected_column >= 0)
        return;
    counters->corrected_column = (int)result_add_event(counters->result, CORRECTED, "");
    counters->terms[0] = add_term(counters, "instructions:u", event_encode("instructions:u"));
    if (counters->list.items[counters->terms[0]].refused)
        return;
    if (!corrections) {
        result_add_caveat(counters->result, CAVEAT_NOT_SUPPORTED,
                          CORRECTED
                          " is not supported: no interrupt event is known for this CPU (%s); "
                          "use instructions:u, or 'steady stat' for exact counts",
                          cpu.name);
        return;
    }

    struct event_encoding interrupts = event_encode("instructions:u");

    interrupts.attributes.type = counters->kinds.count ? counters->kinds.types[0] : PERF_TYPE_RAW;
    interrupts.attributes.config = corrections->interrupt_event;
    interrupts.names_pmu = true;
    counters->terms[1] = add_term(counters, "hardware-interrupts:u", interrupts);
    counters->terms[2] = add_term(counters, "page-faults:u", event_encode("page-faults:u"));
    counters->can_correct = true;
    result_add_caveat(counters->result, CAVEAT_KNOWN_OVERCOUNTS,
                      CORRECTED " is instructions:u less hardware-interrupts:u and page-faults:u. "
                                "%s still overcounts: %s",
                      corrections->name, corrections->overcounts);
}

struct counters *counters_create(const char *list, struct result *result)
{
    struct counters *counters = xcalloc(1, sizeof *counters);
    event_list names = event_list_split(list);

    *counters =
        (struct counters){.result = result, .kinds = pmu_core_kinds(), .corrected_column = -1};
    for (size_t i = 0; i < names.count; i++) {
        if (strcmp(names.items[i].text, CORRECTED) == 0)
            add_corrected(counters);
        else
            add_event(counters, names.items[i]);
        free(names.items[i].text);
    }
    free(names.items);
    return counters;
}

void counters_free(struct counters *counters)
{
    if (counters)
        free(counters->list.items);
    free(counters);
}

/* A group cannot mix kinds of core, so each part follows the first member that has as many. */
static int find_leader(const struct counters *counters, const struct hardware_counter *member,
                       int part)
{
    for (const struct hardware_counter *other = counters->list.items; other < member; other++)
        if (member->group && other->group == member->group && !other->refused &&
            other->part_count == member->part_count)
            return other->fds[part];
    return -1;
}

void counters_attach(struct counters *counters, pid_t pid)
{
    for (size_t i = 0; i < counters->list.count; i++) {
        struct hardware_counter *counter = &counters->list.items[i];

        for (int part = 0; part < counter->part_count && !counter->refused; part++) {
            struct perf_event_attr event = counter->parts[part];
            int leader = find_leader(counters, counter, part);

            event.disabled = event.enable_on_exec = leader < 0;
            event.pinned &= leader < 0;
            event.exclusive &= leader < 0;
            counter->fds[part] = pmu_open(&event, pid, leader);
            if (counter->fds[part] < 0)
                refuse(counters, counter, errno);
        }
    }
}

static void warn_of_gaps(struct counters *counters, struct hardware_counter *counter)
{
    const char *name = name_of(counters, counter);

    if (counter->warned)
        return;
    counter->warned = true;
    if (counter->one_kind_only)
        result_add_caveat(
            counters->result, CAVEAT_OTHER_CORES,
            "%s counts on one kind of core, which ran only %.1f%% of a run; use --pin", name,
            100 * counter->coverage);
    else if (counter->coverage > 0)
        result_add_caveat(
            counters->result, CAVEAT_MULTIPLEXED,
            "%s is an estimate: it had a counter for %.1f%% of a run, and was scaled up; "
            "ask for fewer events at once",
            name, 100 * counter->coverage);
    else
        result_add_caveat(
            counters->result, CAVEAT_NOT_COUNTED,
            "%s never got a counter in some runs; ask for fewer events, or free one with "
            "'sudo sysctl kernel.nmi_watchdog=0'",
            name);
}

/* Each part runs only while the task is on its kind of core, so the parts are added unscaled, and
 * only time that none of them covers is a gap. */
static struct result_value read_counter(struct counters *counters, struct hardware_counter *counter)
{
    uint64_t count = 0, enabled_ns = 0, running_ns = 0;
    bool readable = true;

    if (counter->refused)
        return (struct result_value){.state = VALUE_NOT_SUPPORTED};
    for (int part = 0; part < counter->part_count; part++) {
        struct {
            uint64_t count, enabled_ns, running_ns;
        } reading = {0};

        readable &= read(counter->fds[part], &reading, sizeof reading) == sizeof reading;
        count += reading.count;
        enabled_ns = MAX(enabled_ns, reading.enabled_ns);
        running_ns += reading.running_ns;
    }
    counter->coverage = readable && enabled_ns ? (double)running_ns / (double)enabled_ns : 0;
    if (counter->coverage >= (counter->part_count > 1 ? FULL_COVERAGE : 1)) {
        counter->coverage = 1;
        return result_counted(count);
    }
    warn_of_gaps(counters, counter);
    if (counter->coverage == 0 || counter->one_kind_only)
        return (struct result_value){.state = VALUE_NOT_COUNTED};
    return result_counted((uint64_t)((double)count / counter->coverage + 0.5));
}

/* An estimate would be off by far more than the correction, so each term must be whole. */
static struct result_value correct(const struct counters *counters, const struct result_run *run)
{
    uint64_t counts[COUNT_OF(counters->terms)];

    if (!counters->can_correct)
        return (struct result_value){.state = VALUE_NOT_SUPPORTED};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        const struct hardware_counter *term = &counters->list.items[counters->terms[i]];

        if (term->refused || term->coverage < 1)
            return (struct result_value){.state = term->refused ? VALUE_NOT_SUPPORTED
                                                                : VALUE_NOT_COUNTED};
        counts[i] = run->values[term->column].count;
    }
    if (counts[1] + counts[2] > counts[0])
        return (struct result_value){.state = VALUE_NOT_COUNTED};
    return result_counted(counts[0] - counts[1] - counts[2]);
}

void counters_collect(struct counters *counters, struct result_run *run)
{
    for (size_t i = 0; run && i < counters->list.count; i++) {
        struct hardware_counter *counter = &counters->list.items[i];
        struct result_value value = read_counter(counters, counter);

        if (value.state == VALUE_COUNTED || counter->column >= NATIVE_EVENT_COUNT)
            run->values[counter->column] = value;
    }
    if (run && counters->corrected_column >= 0)
        run->values[counters->corrected_column] = correct(counters, run);
    for (size_t i = 0; i < counters->list.count; i++) {
        for (int part = 0; part < counters->list.items[i].part_count; part++) {
            int *fd = &counters->list.items[i].fds[part];

            if (*fd >= 0)
                close(*fd);
            *fd = -1;
        }
    }
}
