#include "cli/time_options.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/parse.h"
#include "base/terminal.h"
#include "cli/cli.h"

static const char help[] =
    "Usage: steady time [OPTION...] 'COMMAND'...\n"
    "       steady time [OPTION...] -- PROGRAM [ARGUMENT...]\n\n"
    "Times commands as they are, interleaved, and reads hardware counters. It takes the\n"
    "options of hyperfine.\n\n"
    "Runs:\n"
    "  -r, --runs N             exactly N runs; otherwise 3 seconds' worth\n"
    "  -m, --min-runs N         at least N (10); -M, --max-runs N: at most N\n"
    "  -w, --warmup N           N untimed runs first\n"
    "      --timeout TIME       stop if a run takes longer: 30s, 5m; bare numbers are ms\n"
    "  -i, --ignore-failure[=LIST]  go on after any exit status, or those listed\n"
    "      --sequential         finish each command before the next\n"
    "      --seed N             pick the order of runs and the first layout (0)\n\n"
    "Measuring:\n"
    "  -e, --event LIST         counters, by perf's or libpfm4's names, or\n"
    "                           instructions:corrected\n"
    "      --layouts N          cycle through N seeded memory layouts, with ASLR off\n"
    "      --pin CPUS           run on these CPUs only: 3, or 2,4-5\n\n"
    "Commands:\n"
    "  -s, --setup COMMAND      before each command's runs; -c, --cleanup: after them\n"
    "  -p, --prepare COMMAND    before each run; -C, --conclude: after it\n"
    "  -L, --parameter-list VAR A,B     time each value, put in place of {VAR}\n"
    "  -P, --parameter-scan VAR MIN MAX likewise; -D, --parameter-step-size STEP\n"
    "  -S, --shell SHELL        always run under SHELL; -N, never under one\n"
    "      --input FILE         standard input for each run (null)\n"
    "      --output WHERE       null (default), pipe, inherit or a file\n"
    "      --show-output        the same as --output inherit\n\n"
    "The report:\n"
    "  -n, --command-name NAME  name a command\n"
    "      --reference COMMAND  compare the others with this; --reference-name NAME\n"
    "  -u, --time-unit UNIT     microsecond, millisecond or second\n"
    "      --sort ORDER         auto, command or mean-time\n"
    "      --style STYLE        auto, basic, full, nocolor, color or none\n"
    "      --export-json FILE   also -csv, -markdown, -asciidoc, -orgmode; '-' is stdout\n"
    "      --save FILE          save all values, for 'steady compare'; one for each command\n";

enum {
    DEFAULT_MIN_RUNS = 10,
    OPERAND = 1,
    OPTION_TIMEOUT = 256,
    OPTION_IGNORE_LISTED,
    OPTION_SEQUENTIAL,
    OPTION_SEED,
    OPTION_LAYOUTS,
    OPTION_PIN,
    OPTION_INPUT,
    OPTION_OUTPUT,
    OPTION_SHOW_OUTPUT,
    OPTION_REFERENCE,
    OPTION_REFERENCE_NAME,
    OPTION_SORT,
    OPTION_STYLE,
    OPTION_SAVE,
    OPTION_JSON,
    OPTION_CSV,
    OPTION_MARKDOWN,
    OPTION_ASCIIDOC,
    OPTION_ORGMODE,
};

static const struct option long_options[] = {
    {"runs", required_argument, NULL, 'r'},
    {"min-runs", required_argument, NULL, 'm'},
    {"max-runs", required_argument, NULL, 'M'},
    {"warmup", required_argument, NULL, 'w'},
    {"timeout", required_argument, NULL, OPTION_TIMEOUT},
    {"ignore-failure", optional_argument, NULL, OPTION_IGNORE_LISTED},
    {"sequential", no_argument, NULL, OPTION_SEQUENTIAL},
    {"seed", required_argument, NULL, OPTION_SEED},
    {"event", required_argument, NULL, 'e'},
    {"layouts", required_argument, NULL, OPTION_LAYOUTS},
    {"pin", required_argument, NULL, OPTION_PIN},
    {"setup", required_argument, NULL, 's'},
    {"cleanup", required_argument, NULL, 'c'},
    {"prepare", required_argument, NULL, 'p'},
    {"conclude", required_argument, NULL, 'C'},
    {"parameter-list", required_argument, NULL, 'L'},
    {"parameter-scan", required_argument, NULL, 'P'},
    {"parameter-step-size", required_argument, NULL, 'D'},
    {"shell", required_argument, NULL, 'S'},
    {"input", required_argument, NULL, OPTION_INPUT},
    {"output", required_argument, NULL, OPTION_OUTPUT},
    {"show-output", no_argument, NULL, OPTION_SHOW_OUTPUT},
    {"command-name", required_argument, NULL, 'n'},
    {"reference", required_argument, NULL, OPTION_REFERENCE},
    {"reference-name", required_argument, NULL, OPTION_REFERENCE_NAME},
    {"time-unit", required_argument, NULL, 'u'},
    {"sort", required_argument, NULL, OPTION_SORT},
    {"style", required_argument, NULL, OPTION_STYLE},
    {"save", required_argument, NULL, OPTION_SAVE},
    {"export-json", required_argument, NULL, OPTION_JSON},
    {"export-csv", required_argument, NULL, OPTION_CSV},
    {"export-markdown", required_argument, NULL, OPTION_MARKDOWN},
    {"export-asciidoc", required_argument, NULL, OPTION_ASCIIDOC},
    {"export-orgmode", required_argument, NULL, OPTION_ORGMODE},
    {"version", no_argument, NULL, 'V'},
    {0},
};

/* The leading '-' keeps operands in their place, since -L and -P take more than one value. */
static const struct cli_syntax syntax = {"-r:m:M:w:ie:s:c:p:C:L:P:D:S:Nn:u:V", long_options, help};

struct reader {
    int argc;
    char **argv;
    struct time_options options;
    uint64_t runs;
    const char *scan[3], *step;
};

static const char *next_value(struct reader *reader, const char *usage)
{
    if (optind >= reader->argc)
        die("a value is missing; it is %s", usage);
    return reader->argv[optind++];
}

static void ignore_failures(struct timing_plan *plan, const char *list)
{
    if (!list || strcmp(list, "all-non-zero") == 0) {
        memset(plan->ignored_statuses, true, sizeof plan->ignored_statuses);
        return;
    }

    char *copy = xstrdup(list), *rest = copy;

    for (char *item; (item = strsep(&rest, ","));)
        plan->ignored_statuses[option_count("--ignore-failure", item, 0, 255)] = true;
    free(copy);
}

static void apply_style(struct time_options *options, const char *value)
{
    enum {
        AUTO,
        BASIC,
        FULL,
        NO_COLOUR,
        COLOUR,
        NONE
    };
    static const char *const styles[] = {"auto", "basic", "full", "nocolor", "color", "none", NULL};
    int style = option_choice("--style", value, styles);

    if (style != AUTO)
        terminal_force_colour(style == FULL || style == COLOUR);
    options->plan.shows_progress = style == AUTO || style == FULL || style == NO_COLOUR;
    options->silent |= style == NONE;
}

static void add_export(struct time_options *options, int code, const char *path)
{
    static void (*const writers[])(FILE *, const struct time_report *) = {
        time_write_json,     time_write_csv,     time_write_markdown,
        time_write_asciidoc, time_write_orgmode,
    };

    VECTOR_PUSH(&options->exports, (struct time_export){writers[code - OPTION_JSON], path});
    options->silent |= strcmp(path, "-") == 0;
}

static void apply_report_option(struct time_options *options, int code, const char *value)
{
    static const char *const units[] = {"microsecond", "millisecond", "second", NULL};
    static const char *const orders[] = {"auto", "command", "mean-time", NULL};

    switch (code) {
    case 'n':
        VECTOR_PUSH(&options->names, value);
        break;
    case OPTION_REFERENCE:
        options->reference = value;
        break;
    case OPTION_REFERENCE_NAME:
        options->reference_name = value;
        break;
    case 'u':
        options->report.unit = TIME_UNIT_MICROSECOND + option_choice("--time-unit", value, units);
        break;
    case OPTION_SORT:
        options->report.order = option_choice("--sort", value, orders);
        break;
    case OPTION_STYLE:
        apply_style(options, value);
        break;
    case OPTION_SAVE:
        VECTOR_PUSH(&options->saves, value);
        options->silent |= strcmp(value, "-") == 0;
        break;
    case 'V':
        puts("steady " STEADY_VERSION);
        exit(EXIT_SUCCESS);
    default:
        add_export(options, code, value);
    }
}

static void apply_command_option(struct reader *reader, int code, const char *value)
{
    static const char hook_letters[] = "spCc"; /* in the order of `enum hook` */
    struct time_options *options = &reader->options;

    switch (code) {
    case OPERAND:
        VECTOR_PUSH(&options->commands, value);
        break;
    case 's':
    case 'p':
    case 'C':
    case 'c':
        VECTOR_PUSH(&options->hooks[strchr(hook_letters, code) - hook_letters], value);
        break;
    case 'L':
        parameters_add_list(&options->parameters, value, next_value(reader, "-L VAR A,B"));
        break;
    case 'P':
        if (reader->scan[0])
            die("only one --parameter-scan is allowed; use -L for the others");
        for (size_t i = 0; i < COUNT_OF(reader->scan); i++)
            reader->scan[i] = i ? next_value(reader, "-P VAR MIN MAX") : value;
        break;
    case 'D':
        reader->step = value;
        break;
    case 'S':
    case 'N':
        options->shell = code == 'N' ? "none" : value;
        break;
    case OPTION_INPUT:
        options->settings.input_path = strcmp(value, "null") == 0 ? NULL : value;
        break;
    case OPTION_OUTPUT:
    case OPTION_SHOW_OUTPUT:
        VECTOR_PUSH(&options->outputs, code == OPTION_OUTPUT ? value : "inherit");
        break;
    default:
        apply_report_option(options, code, value);
    }
}

static void add_events(struct native_settings *settings, const char *list)
{
    char *old = (char *)settings->events;

    settings->events = old ? xasprintf("%s,%s", old, list) : xstrdup(list);
    free(old);
}

static void apply_option(struct reader *reader, int code, const char *value)
{
    struct timing_plan *plan = &reader->options.plan;
    struct native_settings *settings = &reader->options.settings;

    switch (code) {
    case 'r':
        reader->runs = option_count("--runs", value, 1, INT_MAX);
        break;
    case 'm':
        plan->min_runs = option_count("--min-runs", value, 1, INT_MAX);
        break;
    case 'M':
        plan->max_runs = option_count("--max-runs", value, 1, INT_MAX);
        break;
    case 'w':
        plan->warmups = option_count("--warmup", value, 0, INT_MAX);
        break;
    case OPTION_TIMEOUT:
        settings->timeout_ns = option_duration_ns("--timeout", value, NS_PER_MS);
        break;
    case 'i':
    case OPTION_IGNORE_LISTED:
        ignore_failures(plan, code == 'i' ? NULL : value);
        break;
    case OPTION_SEQUENTIAL:
        plan->sequential = true;
        break;
    case OPTION_SEED:
        plan->seed = option_count("--seed", value, 0, INT64_MAX - INT_MAX);
        break;
    case 'e':
        add_events(settings, value);
        break;
    case OPTION_LAYOUTS:
        plan->layouts = option_count("--layouts", value, 1, INT_MAX);
        settings->seeded_layout = true;
        break;
    case OPTION_PIN:
        settings->pin = value;
        break;
    default:
        apply_command_option(reader, code, value);
    }
}

static void settle_runs(struct timing_plan *plan, uint64_t runs)
{
    if (runs && (plan->min_runs || plan->max_runs))
        die("--runs cannot go with --min-runs or --max-runs");
    if (runs)
        plan->min_runs = plan->max_runs = runs;
    if (!plan->max_runs)
        plan->max_runs = UINT64_MAX;
    if (!plan->min_runs)
        plan->min_runs = MIN(MAX(DEFAULT_MIN_RUNS, plan->layouts), plan->max_runs);
    if (plan->min_runs > plan->max_runs)
        die("--min-runs is above --max-runs");
}

/* hyperfine takes whole commands after "--" too; those show by a blank in the first. */
static void take_rest(struct time_options *options, char **rest)
{
    if (!*rest)
        return;
    if (!strpbrk(*rest, " \t\n") || access(*rest, F_OK) == 0)
        options->words = rest;
    else
        for (; *rest; rest++)
            VECTOR_PUSH(&options->commands, *rest);
}

struct time_options time_options_read(int argc, char **argv)
{
    struct reader reader = {argc, argv, .options.plan.shows_progress = true};
    struct time_options *options = &reader.options;

    for (int code; (code = cli_next_option(argc, argv, &syntax)) != -1;)
        apply_option(&reader, code, optarg);
    take_rest(options, argv + optind);
    settle_runs(&options->plan, reader.runs);
    if (reader.scan[0])
        parameters_add_scan(&options->parameters, reader.scan[0], reader.scan[1], reader.scan[2],
                            reader.step);
    else if (reader.step)
        die("--parameter-step-size needs --parameter-scan");
    if (options->reference_name && !options->reference)
        die("--reference-name needs --reference");
    if (options->commands.count == 0 && !options->words)
        die("no command to time; try \"steady time 'sleep 0.1'\"");
    return *options;
}

void time_options_free(struct time_options *options)
{
    for (int hook = 0; hook < HOOK_COUNT; hook++)
        free(options->hooks[hook].items);
    free(options->commands.items);
    free(options->names.items);
    free(options->outputs.items);
    free(options->saves.items);
    free(options->exports.items);
    free((char *)options->settings.events);
    parameters_free(&options->parameters);
}
