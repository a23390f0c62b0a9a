#include "exact/options.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/macros.h"
#include "base/parse.h"

/* The clock is 64 bits of nanoseconds, which last until 2262. */
#define LAST_EPOCH_S 7258118400 /* 2200-01-01 */

#define CPU_PREFIX "x86-64-"

/* In the order of `enum cpu_model`. */
static const char *const cpu_names[] = {"v2", "v3", "v4", "host", NULL};

struct exact_options exact_options_default(void)
{
    return (struct exact_options){
        .epoch_s = EPOCH_UNCHOSEN,
        .cpu = CPU_X86_64_V3,
        .cores = ENGINE_DEFAULT_CORES,
        .probes = probe_options_default(),
    };
}

static bool parse_date(const char *text, uint64_t *seconds)
{
    static const char *const formats[] = {"%F", "%FT%T", "%FT%TZ", "%F %T"};

    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct tm date = {0};
        const char *rest = strptime(text, formats[i], &date);
        int day = date.tm_mday;

        if (rest && !*rest) {
            *seconds = timegm(&date);
            return date.tm_mday == day; /* timegm turns February 30 into March */
        }
    }
    return false;
}

static void set_epoch(const struct option_use *use)
{
    const char *text = use->value;
    uint64_t seconds = 0;

    if (strcmp(text, "now") == 0) {
        *(int64_t *)use->target = EPOCH_NOW;
        return;
    }
    if (!parse_count(text + (*text == '@'), &seconds) && !parse_date(text, &seconds))
        die("--epoch needs a date such as 2030-01-31, seconds since 1970, or now, not '%s'", text);
    if (seconds > LAST_EPOCH_S)
        die("--epoch must lie between 1970 and 2200, not at %s", text);
    *(int64_t *)use->target = (int64_t)seconds;
}

static void set_cpu(const struct option_use *use)
{
    const char *text = use->value;
    bool has_prefix = strncmp(text, CPU_PREFIX, strlen(CPU_PREFIX)) == 0;

    *(enum cpu_model *)use->target =
        option_choice("--cpu", has_prefix ? text + strlen(CPU_PREFIX) : text, cpu_names);
}

static void add_variable(const struct option_use *use)
{
    if (!*use->value || *use->value == '=')
        die("--env needs NAME or NAME=VALUE, not '%s'", use->value);
    option_add_text(use);
}

static void set_clock(const struct option_use *use)
{
    *(enum virtual_clock *)use->target =
        CLOCK_BY_INSTRUCTIONS +
        option_choice("--clock", use->value, (const char *[]){"instructions", "cycles", NULL});
}

static bool models_cycles(const struct exact_options *options)
{
    for (size_t i = 0; i < options->events.count; i++)
        if (options->events.items[i].supported &&
            counter_is_cycles(options->events.items[i].counter))
            return true;
    return options->clock == CLOCK_BY_CYCLES;
}

static void set_network(const struct option_use *use)
{
    *(bool *)use->target =
        option_choice("--net", use->value, (const char *[]){"private", "host", 0});
}

static void set_timeout(const struct option_use *use)
{
    *(int64_t *)use->target = option_duration_ns("--timeout", use->value, NS_PER_MS);
}

static void set_only(const struct option_use *use)
{
    if (!*use->value || strlen(use->value) >= ENGINE_PATH_BYTES)
        die("--only needs the name or path of a program");
    option_set_text(use);
}

void exact_add_events(const struct option_use *use)
{
    exact_events_add(use->target, use->value);
}

bool exact_option_reads_symbols(const struct option_use *use)
{
    return use->row->traits & OPTION_READS_SYMBOLS ||
           (use->row->apply == exact_add_events && strstr(use->value, "heap-"));
}

#define OPTIONS struct exact_options
const struct option_row exact_option_rows[] = {
    {"seed", 0, "N", "pick the memory layout, the schedule and the random bytes (0)", SETS(seed),
     .traits = OPTION_NATIVE_TOO, .more = "Each seed repeats."},
    {"portable", 0, NULL, "hide the environment and the directory's name", SETS(portable),
     .more =
         "This is for numbers that are shared. Standard output and error then look like pipes."},
    {"env", 0, "NAME[=VALUE]", "set a variable, or keep one under --portable",
     CALLS_ON(variables, add_variable), .traits = OPTION_LIST | OPTION_MAP | OPTION_ADDS_UP},
    {"write", 0, "PATH", "let changes at and below PATH reach the disk; all others are discarded",
     SETS(real_trees), .traits = OPTION_LIST | OPTION_ADDS_UP,
     .more = "It can be repeated. Locks and fsync are real there, and Ctrl-C reaches the program."},
    {"cpu", 0, "MODEL", "the x86-64 level of the virtual CPU: v2, v3 (default), v4 or host",
     CALLS_ON(cpu, set_cpu)},
    {"cores", 0, "N", "how many virtual cores there are (4)", SETS(cores), .least = 1,
     .most = ENGINE_MAX_CORES},
    {"clock", 0, "instructions|cycles",
     "what drives the virtual clock: an instruction a tick, or modelled cycles",
     CALLS_ON(clock, set_clock),
     .more = "With cycles, elapsed time and the times that programs print are forecasts. It is the "
             "default where compare and check choose the events."},
    {"no-sampling", 0, NULL, "model the cycles of every instruction, at ten times the cost",
     SETS(is_unsampled)},
    {"net", 0, "private|host",
     "a loopback of the run's own; or the real network, and counts may then vary",
     CALLS_ON(host_network, set_network)},
    {"epoch", 0, "DATE", "start the clock at YYYY-MM-DD, at seconds since 1970, or now",
     CALLS_ON(epoch_s, set_epoch),
     .more = "A time in UTC may follow, as THH:MM:SS. The default is 2035-01-01; with --write or "
             "--net host it is now, unless --portable is given."},
    {"timeout", 0, "TIME", "stop after this real time: 30s, 5m; bare numbers are ms",
     CALLS_ON(timeout_ns, set_timeout), .traits = OPTION_NATIVE_TOO | OPTION_NEEDS_UNIT},
    {"only", 0, "PROGRAM", "count only the processes that run PROGRAM", CALLS_ON(only, set_only),
     .more = "It is an error if none does."},
    {"no-cache", 0, NULL, "neither use nor save translations on disk", SETS(no_cache),
     .more = "They lie in /var/tmp/.steady-cache-UID, only make later runs start sooner, and may "
             "be deleted at any time."},
    {0},
};

static uint32_t debug_from_environment(void)
{
    /* In the order of the bits of `enum engine_debug`. */
    static const char *const names[] = {"single", "flush",   "syscalls", "paired",
                                        "vendor", "flights", NULL};
    const char *value = getenv("STEADY_DEBUG");
    char *list = xstrdup(value ? value : ""), *position = NULL;
    uint32_t debug = 0;

    for (char *name = strtok_r(list, ",", &position); name; name = strtok_r(NULL, ",", &position))
        debug |= 1U << option_choice("STEADY_DEBUG", name, names);
    free(list);
    return debug;
}

bool exact_options_have_real_date(const struct exact_options *options)
{
    if (options->epoch_s != EPOCH_UNCHOSEN)
        return options->epoch_s == EPOCH_NOW;
    return (options->real_trees.count || options->host_network) && !options->portable;
}

static int64_t fixed_epoch_s(const struct exact_options *options)
{
    return options->epoch_s == EPOCH_UNCHOSEN ? ENGINE_DEFAULT_EPOCH_S : options->epoch_s;
}

static void set_date(const struct exact_options *options, struct engine_settings *settings)
{
    struct timespec start = {.tv_sec = fixed_epoch_s(options)};

    if ((settings->has_real_date = exact_options_have_real_date(options)))
        clock_gettime(CLOCK_REALTIME, &start);
    settings->epoch_s = start.tv_sec;
    settings->epoch_ns = (int32_t)start.tv_nsec;
}

void exact_options_to_settings(const struct exact_options *options,
                               struct engine_settings *settings)
{
    settings->seed = options->seed;
    set_date(options, settings);
    settings->cpu = options->cpu;
    settings->cores = options->cores;
    settings->debug = debug_from_environment();
    settings->no_cache = options->no_cache;
    settings->portable = options->portable;
    settings->host_network = options->host_network;
    settings->first_process_only = options->first_process_only;
    snprintf(settings->only, sizeof settings->only, "%s", options->only ? options->only : "");
    probe_options_to_settings(&options->probes, &options->events, &settings->probes);
    settings->probes.counters |= (uint64_t)models_cycles(options) << COUNTER_USER_CYCLES;
    settings->probes.clock_follows_cycles = options->clock == CLOCK_BY_CYCLES;
    settings->probes.is_unsampled = options->is_unsampled;
}

static void describe_number(result_facts *settings, const char *name, int64_t number)
{
    char text[24];

    snprintf(text, sizeof text, "%" PRId64, number);
    result_set_fact(settings, name, text);
}

static void describe_real_trees(const struct exact_options *options, result_facts *settings)
{
    char *all = NULL;

    for (size_t i = 0; i < options->real_trees.count; i++)
        option_join(&(struct option_use){.target = &all, .value = options->real_trees.items[i]});
    if (all)
        result_set_fact(settings, "write", all);
    free(all);
}

void exact_options_describe(const struct exact_options *options, result_facts *settings)
{
    result_set_fact(settings, "cpu", cpu_names[options->cpu]);
    describe_number(settings, "cores", options->cores);
    if (exact_options_have_real_date(options))
        result_set_fact(settings, "epoch", "now");
    else
        describe_number(settings, "epoch", fixed_epoch_s(options));
    describe_real_trees(options, settings);
    result_set_fact(settings, "net", options->host_network ? "host" : "private");
    result_set_fact(settings, "portable", options->portable ? "yes" : "no");
    if (options->clock == CLOCK_BY_CYCLES)
        result_set_fact(settings, "clock", "cycles");
    if (options->is_unsampled && models_cycles(options))
        result_set_fact(settings, "sampling", "no");
    if (options->only)
        result_set_fact(settings, "only", options->only);
    if (options->first_process_only)
        result_set_fact(settings, "inherit", "no");
    probe_options_describe(&options->probes, &options->events, settings);
}
