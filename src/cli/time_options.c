#include "cli/time_options.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/parse.h"
#include "base/terminal.h"
#include "cli/cli.h"
#include "cli/time_metrics.h"
#include "native/event_names.h"

enum {
    DEFAULT_MIN_RUNS = 10,
    DEFAULT_TARGET_S = 3,
};

struct time_reader {
    struct time_options options;
    uint64_t runs;
    const char *scan[3], *step;
};

static const char *next_value(const struct option_use *use)
{
    if (!use->words[optind])
        die("a value is missing; it is -%c %s", use->row->letter, use->row->value);
    return use->words[optind++];
}

static void set_timeout(const struct option_use *use)
{
    *(int64_t *)use->target = option_duration_ns(use->name, use->value, NS_PER_MS);
}

static void set_target(const struct option_use *use)
{
    *(int64_t *)use->target = option_duration_ns(use->name, use->value, NS_PER_SECOND);
}

static bool names_shell(const char *text)
{
    char **words = command_line_split(text);
    bool is_shell =
        words[0] && !command_line_needs_shell(text) &&
        fnmatch("@(none|default|?(ba|da|a|z|k|mk|o|ok|c|tc|fi|ya|pw|xon|po|elvi)sh*([0-9.-])"
                "|nu|rc|busybox|*shell*)",
                basename(words[0]), FNM_EXTMATCH) == 0;

    command_line_free(&(struct command_line){.argv = words});
    return is_shell;
}

/* In hyperfine 1, -S takes a shell. In hyperfine 2 it stands alone, and the next word is not its.
 */
static void choose_shell(const struct option_use *use)
{
    bool is_apart = use->value == use->words[optind - 1];

    if (!is_apart || names_shell(use->value)) {
        option_set_text(use);
        return;
    }
    if (*use->value != '-')
        warn_user("'%s' is no known shell, so it is timed, under sh; --shell takes any shell",
                  use->value);
    *(const char **)use->target = "default";
    optind--;
}

static void add_variable(const struct option_use *use)
{
    if (*use->value == '=' || !strchr(use->value, '='))
        die("--env needs NAME=VALUE, not '%s'", use->value);
    option_add_text(use);
}

static void list_events(const struct option_use *use)
{
    (void)use;
    event_names_list(stdout);
    exit(EXIT_SUCCESS);
}

static void ignore_failures(const struct option_use *use)
{
    struct timing_plan *plan = use->target;

    if (!use->value || strcmp(use->value, "all-non-zero") == 0) {
        memset(plan->ignored_statuses, true, sizeof plan->ignored_statuses);
        return;
    }

    char *copy = xstrdup(use->value), *rest = copy;

    for (char *item; (item = strsep(&rest, ","));)
        plan->ignored_statuses[option_count(use->name, item, 0, 255)] = true;
    free(copy);
}

static void add_list(const struct option_use *use)
{
    parameters_add_list(use->target, use->value, next_value(use));
}

static void set_scan(const struct option_use *use)
{
    const char **scan = use->target;

    if (scan[0])
        die("only one --parameter-scan is allowed; use -L for the others");
    scan[0] = use->value;
    scan[1] = next_value(use);
    scan[2] = next_value(use);
}

static void set_input(const struct option_use *use)
{
    *(const char **)use->target = strcmp(use->value, "null") == 0 ? NULL : use->value;
}

static void show_output(const struct option_use *use)
{
    option_add_text(&(struct option_use){.target = use->target, .value = "inherit"});
}

static void set_unit(const struct option_use *use)
{
    struct time_report *report = use->target;

    report->unit = time_unit_named(use->name, use->value);
}

static void set_order(const struct option_use *use)
{
    static const char *const orders[] = {"auto", "command", "mean-time", NULL};
    struct time_report *report = use->target;

    report->order = option_choice(use->name, use->value, orders);
}

static void set_style(const struct option_use *use)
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
    struct time_options *options = use->target;
    int style = option_choice(use->name, use->value, styles);

    if (style != AUTO)
        terminal_force_colour(style == FULL || style == COLOUR);
    options->plan.shows_progress = style == AUTO || style == FULL || style == NO_COLOUR;
    options->silent |= style == NONE;
}

static void add_save(const struct option_use *use)
{
    struct time_options *options = use->target;

    VECTOR_PUSH(&options->saves, use->value);
    options->silent |= strcmp(use->value, "-") == 0;
}

#define EXPORT_HANDLER(format)                                                                     \
    static void add_##format(const struct option_use *use)                                         \
    {                                                                                              \
        struct time_options *options = use->target;                                                \
                                                                                                   \
        VECTOR_PUSH(&options->exports, (struct time_export){time_write_##format, use->value});     \
        options->silent |= strcmp(use->value, "-") == 0;                                           \
    }

EXPORT_HANDLER(json)
EXPORT_HANDLER(csv)
EXPORT_HANDLER(markdown)
EXPORT_HANDLER(asciidoc)
EXPORT_HANDLER(orgmode)

static void print_version(const struct option_use *use)
{
    (void)use;
    puts("steady " STEADY_VERSION);
    exit(EXIT_SUCCESS);
}

static void add_command(void *context, const char *word)
{
    struct time_reader *reader = context;

    VECTOR_PUSH(&reader->options.commands, word);
}

#define OPTIONS struct time_reader
static const struct option_row run_rows[] = {
    {"runs", 'r', "N", "exactly N runs; otherwise 3 seconds' worth", SETS(runs), .least = 1,
     .most = INT_MAX},
    {"min-runs", 'm', "N", "at least N runs (10)", SETS(options.plan.min_runs), .least = 1,
     .most = INT_MAX},
    {"max-runs", 'M', "N", "at most N runs", SETS(options.plan.max_runs), .least = 1,
     .most = INT_MAX},
    {"min-benchmarking-time", 0, "SECONDS", "how long to time each command (3)",
     CALLS_ON(options.plan.target_ns, set_target)},
    {"warmup", 'w', "N", "N untimed runs first", SETS(options.plan.warmups), .most = INT_MAX},
    {"timeout", 0, "TIME", "stop if a run takes longer: 30s, 5m; bare numbers are ms",
     CALLS_ON(options.settings.timeout_ns, set_timeout)},
    {"ignore-failure", 'i', "LIST", "go on after any exit status, or those listed",
     CALLS_ON(options.plan, ignore_failures), .traits = OPTION_VALUE_OPTIONAL},
    {"sequential", 0, NULL, "finish each command before the next", SETS(options.plan.sequential),
     .more = "--setup and --cleanup imply it."},
    {"seed", 0, "N", "pick the order of runs and the first layout (0)", SETS(options.plan.seed),
     .most = INT64_MAX - INT_MAX},
    {0},
};

static const struct option_row measuring_rows[] = {
    {"event", 'e', "LIST", "counters, by perf's or libpfm4's names, or instructions:corrected",
     CALLS_ON(options.settings.events, option_join),
     .more = "That one is instructions:u less hardware interrupts and page faults."},
    {"metrics", 0, "LIST", "the same by hyperfine's names, such as cpu_cycles, or all",
     CALLS_ON(options, time_add_metrics)},
    {"list", 0, NULL, "name this machine's events", CALLS(list_events)},
    {"layouts", 0, "N", "cycle through N seeded memory layouts, with ASLR off",
     SETS(options.plan.layouts), .least = 1, .most = INT_MAX,
     .more = "They move the stack, environment and heap. With 1, the layout is fixed."},
    {"pin", 0, "CPUS", "run on these CPUs only: 3, or 2,4-5", SETS(options.settings.pin)},
    {0},
};

static const struct option_row command_rows[] = {
    {"setup", 's', "COMMAND", "run this before each command's runs",
     SETS(options.hooks[HOOK_SETUP])},
    {"cleanup", 'c', "COMMAND", "run this after each command's runs",
     SETS(options.hooks[HOOK_CLEANUP])},
    {"prepare", 'p', "COMMAND", "run this before each run", SETS(options.hooks[HOOK_PREPARE])},
    {"conclude", 'C', "COMMAND", "run this after each run", SETS(options.hooks[HOOK_CONCLUDE])},
    {"parameter-list", 'L', "VAR A,B", "time each value, put in place of {VAR}",
     CALLS_ON(options.parameters, add_list), .more = "Several lists give every combination."},
    {"parameter-scan", 'P', "VAR MIN MAX", "the same for a range of numbers",
     CALLS_ON(scan, set_scan)},
    {"parameter-step-size", 'D', "STEP", "the step of that range", SETS(step)},
    {"shell", 0, "SHELL", "run the commands under SHELL", SETS(options.shell)},
    {NULL, 'S', "[SHELL]", "the same; under sh, if the next word is no shell",
     CALLS_ON(options.shell, choose_shell)},
    {NULL, 'N', NULL, "never run them under a shell", CALLS_ON(options.shell, option_set_shell)},
    {"env", 0, "NAME=VALUE", "set a variable for the commands; it may hold a {VAR}",
     CALLS_ON(options.variables, add_variable)},
    {"input", 0, "FILE", "standard input for each run (null)",
     CALLS_ON(options.settings.input_path, set_input)},
    {"output", 0, "WHERE", "null (default), pipe, inherit or a file", SETS(options.outputs),
     .more = "With inherit, errors are shown too."},
    {"show-output", 0, NULL, "the same as --output inherit",
     CALLS_ON(options.outputs, show_output)},
    {0},
};

static const struct option_row report_rows[] = {
    {"command-name", 'n', "NAME", "name the next command that has no name", SETS(options.names)},
    {"reference", 0, "COMMAND", "compare the others with this, and not with the fastest",
     SETS(options.reference)},
    {"reference-name", 0, "NAME", "name that command", SETS(options.reference_name)},
    {"time-unit", 'u', "UNIT", "us, ms or s; or microsecond, millisecond or second",
     CALLS_ON(options.report, set_unit)},
    {"sort", 0, "ORDER", "auto, command or mean-time", CALLS_ON(options.report, set_order)},
    {"style", 0, "STYLE", "auto, basic, full, nocolor, color or none", CALLS_ON(options, set_style),
     .more = "It chooses whether there is colour, a progress bar, or any report."},
    {"export-json", 0, "FILE", "hyperfine's JSON; - is standard output, in place of the report",
     CALLS_ON(options, add_json)},
    {"export-csv", 0, "FILE", "its CSV", CALLS_ON(options, add_csv)},
    {"export-markdown", 0, "FILE", "its table in Markdown", CALLS_ON(options, add_markdown)},
    {"export-asciidoc", 0, "FILE", "its table in AsciiDoc", CALLS_ON(options, add_asciidoc)},
    {"export-orgmode", 0, "FILE", "its table for Org mode", CALLS_ON(options, add_orgmode)},
    {"save", 0, "FILE", "save all values, for 'steady compare'; one for each command",
     CALLS_ON(options, add_save)},
    {"version", 'V', CALLS(print_version)},
    {0},
};

/* Operands are taken in their place, since -L and -P take more than one value. */
const struct cli_syntax time_syntax = {
    .introduction =
        "Usage: steady time [OPTION...] 'COMMAND'...\n"
        "       steady time [OPTION...] -- PROGRAM [ARGUMENT...]\n\n"
        "Times commands as they are, interleaved, and reads hardware counters. It takes the\n"
        "options of hyperfine.\n",
    .groups =
        (const struct option_group[]){
            {"Runs", run_rows, 0},
            {"Measuring", measuring_rows, 0},
            {"Commands", command_rows, 0},
            {"The report", report_rows, 0},
            {0},
        },
    .take_operand = add_command,
};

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
    struct time_reader reader = {
        .options.plan = {.target_ns = DEFAULT_TARGET_S * NS_PER_SECOND, .shows_progress = true}};
    struct time_options *options = &reader.options;

    cli_read_options(argc, argv, &time_syntax, &reader);
    options->settings.seeded_layout = options->plan.layouts > 0;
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
    free(options->variables.items);
    free(options->outputs.items);
    free(options->saves.items);
    free(options->exports.items);
    free((char *)options->settings.events);
    parameters_free(&options->parameters);
}
