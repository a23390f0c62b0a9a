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
        .epoch_s = ENGINE_DEFAULT_EPOCH_S,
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

static int64_t parse_epoch(const char *text)
{
    uint64_t seconds = 0;

    if (!parse_count(text + (*text == '@'), &seconds) && !parse_date(text, &seconds))
        die("--epoch needs a date such as 2030-01-31, or seconds since 1970, not '%s'", text);
    if (seconds > LAST_EPOCH_S)
        die("--epoch must lie between 1970 and 2200, not at %s", text);
    return (int64_t)seconds;
}

static enum cpu_model parse_cpu(const char *text)
{
    bool has_prefix = strncmp(text, CPU_PREFIX, strlen(CPU_PREFIX)) == 0;

    return option_choice("--cpu", has_prefix ? text + strlen(CPU_PREFIX) : text, cpu_names);
}

bool exact_options_apply(struct exact_options *options, int code, const char *value)
{
    switch (code) {
    case EXACT_OPTION_SEED:
        options->seed = option_count("--seed", value, 0, INT64_MAX);
        return true;
    case EXACT_OPTION_PORTABLE:
        options->portable = true;
        return true;
    case EXACT_OPTION_NO_CACHE:
        options->no_cache = true;
        return true;
    case EXACT_OPTION_ENV:
        if (!*value || *value == '=')
            die("--env needs NAME or NAME=VALUE, not '%s'", value);
        VECTOR_PUSH(&options->variables, value);
        return true;
    case EXACT_OPTION_CPU:
        options->cpu = parse_cpu(value);
        return true;
    case EXACT_OPTION_CORES:
        options->cores = option_count("--cores", value, 1, ENGINE_MAX_CORES);
        return true;
    case EXACT_OPTION_NET:
        options->host_network =
            option_choice("--net", value, (const char *[]){"private", "host", 0});
        return true;
    case EXACT_OPTION_EPOCH:
        options->epoch_s = parse_epoch(value);
        return true;
    case EXACT_OPTION_TIMEOUT:
        options->timeout_ns = option_duration_ns("--timeout", value, NS_PER_MS);
        return true;
    case EXACT_OPTION_ONLY:
        if (!*value || strlen(value) >= ENGINE_PATH_BYTES)
            die("--only needs the name or path of a program");
        options->only = value;
        return true;
    default:
        return probe_options_apply(&options->probes, code, value);
    }
}

static uint32_t debug_from_environment(void)
{
    /* In the order of the bits of `enum engine_debug`. */
    static const char *const names[] = {"single", "flush", "syscalls", "paired", NULL};
    const char *value = getenv("STEADY_DEBUG");
    char *list = xstrdup(value ? value : ""), *position = NULL;
    uint32_t debug = 0;

    for (char *name = strtok_r(list, ",", &position); name; name = strtok_r(NULL, ",", &position))
        debug |= 1U << option_choice("STEADY_DEBUG", name, names);
    free(list);
    return debug;
}

void exact_options_to_settings(const struct exact_options *options,
                               struct engine_settings *settings)
{
    settings->seed = options->seed;
    settings->epoch_s = options->epoch_s;
    settings->cpu = options->cpu;
    settings->cores = options->cores;
    settings->debug = debug_from_environment();
    settings->no_cache = options->no_cache;
    settings->portable = options->portable;
    settings->host_network = options->host_network;
    snprintf(settings->only, sizeof settings->only, "%s", options->only ? options->only : "");
    probe_options_to_settings(&options->probes, &options->events, &settings->probes);
}

static void describe_number(result_facts *settings, const char *name, int64_t number)
{
    char text[24];

    snprintf(text, sizeof text, "%" PRId64, number);
    result_set_fact(settings, name, text);
}

void exact_options_describe(const struct exact_options *options, result_facts *settings)
{
    result_set_fact(settings, "cpu", cpu_names[options->cpu]);
    describe_number(settings, "cores", options->cores);
    describe_number(settings, "epoch", options->epoch_s);
    result_set_fact(settings, "net", options->host_network ? "host" : "private");
    result_set_fact(settings, "portable", options->portable ? "yes" : "no");
    if (options->only)
        result_set_fact(settings, "only", options->only);
    if (options->first_process_only)
        result_set_fact(settings, "inherit", "no");
    probe_options_describe(&options->probes, &options->events, settings);
}
