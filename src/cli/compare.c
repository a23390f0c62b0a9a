/* `steady compare`: is B slower than A? */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/event_list.h"
#include "base/macros.h"
#include "base/parse.h"
#include "cli/cli.h"
#include "cli/verdict_outputs.h"
#include "compare/conclude.h"
#include "compare/native_sweep.h"
#include "compare/saved.h"
#include "compare/sweep.h"

enum {
    RUNS_PER_LAYOUT = 5,
    BUDGET_WITH_BUILD_S = 300,
};

struct compare_options {
    struct plan plan;
    struct native_plan native;
    struct verdict_outputs outputs;
    char *events; /* all lists, joined by commas */
    size_t seeds, most_seeds, runs, jobs;
    bool is_native;
    /* The last option of each kind that was given, or null. */
    const struct option_row *exact_only, *native_only, *measuring;
};

/* The first is for both sides, and a second is B's. */
static void set_hook(const char **of_a, const char **of_b, const char *option, const char *value)
{
    if (*of_a != *of_b)
        die("%s is given once for both sides, or once for each", option);
    *of_a = *of_a ?: value;
    *of_b = value;
}

static void set_build(const struct option_use *use)
{
    struct side_plan *sides = use->target;

    set_hook(&sides[SIDE_A].build, &sides[SIDE_B].build, use->name, use->value);
}

static void set_prepare(const struct option_use *use)
{
    struct side_plan *sides = use->target;

    set_hook(&sides[SIDE_A].prepare, &sides[SIDE_B].prepare, use->name, use->value);
}

static void set_budget(const struct option_use *use)
{
    *(int64_t *)use->target = option_duration_ns(use->name, use->value, NS_PER_SECOND) ?: 1;
}

#define OPTIONS struct compare_options
static const struct option_row judging_rows[] = {
    {"event", 'e', "LIST",
     "what to judge (modelled time and instructions; wall time with --native)",
     CALLS_ON(events, option_join)},
    {"fail-above", 0, "[EVENT=]PERCENT", "exit with 1 if B is surely slower by more than this",
     CALLS_ON(plan.criteria, criteria_set_limit),
     .more = "That is when an event's whole interval lies above it. If it is not shown to be "
             "within it either, the status is 2."},
    {"allow", 0, "LIST", "exit with 0 in spite of these, such as unclear: see 'check'",
     CALLS_ON(plan.criteria, criteria_allow)},
    {"tolerance", 0, "PERCENT", "the widest bound for 'no difference' (1%; 2% native)",
     CALLS_ON(plan.criteria.tolerance, option_set_share)},
    {"native", 0, NULL, "time the commands as they are, in alternation", SETS(is_native),
     .more = "Of the exact options, only --seed and --timeout then apply."},
    {0},
};

static const struct option_row measuring_rows[] = {
    {"seeds", 0, "N", "use exactly N seeds; otherwise 6, or more as needed", SETS(seeds),
     .least = 1, .most = MOST_SAMPLES},
    {"max-seeds", 0, "N", "the most that may be needed (48)", SETS(most_seeds), .least = 1,
     .most = MOST_SAMPLES},
    {"runs", 'r', "N", "exactly N runs a side; with --native --build, for each layout (5)",
     SETS(runs), .least = 1, .most = MOST_SAMPLES},
    {"jobs", 'j', "N", "run N exact samples at once", SETS(jobs), .least = 1, .most = MOST_JOBS},
    {"build", 0, "COMMAND",
     "rebuild for each seed, which replaces {seed}; given twice, it is A's and then B's",
     CALLS_ON(plan.sides, set_build), .more = "See steady-link(1)."},
    {"prepare", 'p', "COMMAND", "run this before each run; given twice, it is A's and then B's",
     CALLS_ON(plan.sides, set_prepare), .alias = "pre"},
    {"input", 0, "FILE", "standard input for each run", SETS(plan.input)},
    {"show-output", 0, NULL, "show what the commands print", SETS(plan.shows_output)},
    SHELL_OPTIONS(plan.shell),
    {0},
};

static const struct option_row native_rows[] = {
    {"budget", 0, "TIME", "stop adding runs after this long (20s; 5m with --build)",
     CALLS_ON(native.budget_ns, set_budget)},
    {"warmup", 'w', "N", "untimed runs of each build (1)", SETS(native.warmups),
     .most = MOST_SAMPLES},
    {"pin", 0, "CPUS", "run on these CPUs only", SETS(native.pin)},
    {0},
};

/* Which options make sense is known only once the operands are. */
static bool note_kind(const struct option_group *group, const struct option_use *use, void *context)
{
    struct compare_options *options = context;

    if (group->rows == judging_rows || group->rows == verdict_option_rows)
        return false;
    options->measuring = use->row;
    if (group->rows == native_rows)
        options->native_only = use->row;
    else if (group->rows != measuring_rows && !(use->row->traits & OPTION_NATIVE_TOO))
        options->exact_only = use->row;
    return false;
}

const struct cli_syntax compare_syntax = {
    .introduction =
        "Usage: steady compare [OPTION...] 'COMMAND A' 'COMMAND B'\n"
        "       steady compare [OPTION...] A.json B.json\n"
        "       steady compare [OPTION...] A.baseline.yaml B.baseline.yaml\n\n"
        "Measures both commands over the same layouts and schedules, and says whether B is\n"
        "slower than A, with a 95% interval.\n",
    .groups =
        (const struct option_group[]){
            {"Judging", judging_rows, 0},
            {"Measuring", measuring_rows, 0},
            {"With --native", native_rows, 0},
            VERDICT_OPTION_GROUP(offsetof(struct compare_options, outputs)),
            ANNOTATION_OPTION_GROUP(offsetof(struct compare_options, outputs.annotation.wishes)),
            EXACT_OPTION_GROUPS(offsetof(struct compare_options, plan.exact)),
            {0},
        },
    .filter = note_kind,
};

static void refuse_option(const struct option_row *row, const char *reason)
{
    if (row)
        die("--%s %s", row->name ?: "shell", reason);
}

static void name_events(struct compare_options *options)
{
    event_list names = options->events ? event_list_split(options->events) : (event_list){0};

    for (size_t i = 0; i < names.count; i++)
        VECTOR_PUSH(&options->plan.criteria.events, names.items[i].text);
    free(names.items);
}

static void compare_saved(struct compare_options *options, struct comparison_report *report)
{
    const char *const paths[] = {options->plan.sides[SIDE_A].command,
                                 options->plan.sides[SIDE_B].command};

    if (saved_is_named(paths[SIDE_A]) != saved_is_named(paths[SIDE_B]))
        die("'%s' is taken for a saved result, since it is not a program, but '%s' is not; give "
            "two commands or two results",
            paths[saved_is_named(paths[SIDE_B])], paths[saved_is_named(paths[SIDE_A])]);
    refuse_option(options->measuring, "is for measuring, and these results are saved already");
    name_events(options);
    saved_compare(paths, options->plan.criteria, report);
}

static int compare_natively(struct compare_options *options, struct comparison *comparison)
{
    struct plan *plan = &options->plan;
    bool builds = plan_builds(plan);
    size_t chosen = builds ? options->seeds : options->runs ?: options->seeds;
    struct stat input;

    if (options->jobs > 1)
        die("--jobs is for exact counts, and does not go with --native");
    refuse_option(options->exact_only, "is for exact counts, and does not go with --native");
    name_events(options);
    plan_set_samples(plan, chosen, builds ? FIRST_SEEDS : FIRST_RUNS,
                     options->most_seeds
                         ?: builds ? DEFAULT_MOST_SEEDS
                                   : MOST_RUNS,
                     plan->criteria.events.count);
    if (!plan->input && fstat(STDIN_FILENO, &input) == 0 && S_ISREG(input.st_mode))
        plan->input = "/dev/stdin";
    options->native.events = options->events;
    options->native.runs_per_layout = builds ? options->runs ?: RUNS_PER_LAYOUT : 1;
    if (!options->native.budget_ns)
        options->native.budget_ns = (builds ? BUDGET_WITH_BUILD_S : BUDGET_S) * NS_PER_SECOND;
    return native_sweep_run(plan, &options->native, comparison);
}

static int compare_exactly(struct compare_options *options, struct comparison *comparison)
{
    struct plan *plan = &options->plan;
    struct exact_input *input =
        plan->input || isatty(STDIN_FILENO) ? NULL : exact_input_create(STDIN_FILENO);
    struct sweep sweep = {
        .plan = plan,
        .comparison = comparison,
        .always_profiles = options->outputs.annotation.has_page,
        .annotation = options->outputs.annotation,
        .input = input,
        .failure_status = EXIT_CANNOT_MEASURE,
    };

    refuse_option(options->native_only, "goes with --native; exact counts need only --seeds");
    if (options->events)
        exact_events_add(&plan->exact.events, options->events);
    plan_check_exact_events(plan);
    plan_choose_exact_events(plan);
    plan_set_samples(plan, options->seeds ?: options->runs, FIRST_SEEDS,
                     options->most_seeds ?: DEFAULT_MOST_SEEDS, plan->criteria.events.count);
    sweep_run_all(&sweep, 1, options->jobs);
    exact_input_free(input);
    return sweep.failure_status;
}

/* Two commands may well print different things, so that is only a warning. Gives the status in case
 * of failure. */
static int compare_commands(struct compare_options *options, struct comparison_report *report)
{
    struct comparison *comparison = xcalloc(1, sizeof *comparison);

    /* If only one had a shell, its start would count as a change. */
    for (enum side side = SIDE_A; !options->plan.shell && side < SIDES; side++)
        if (command_line_needs_shell(options->plan.sides[side].command))
            options->plan.shell = "default";

    int status = (options->is_native ? compare_natively : compare_exactly)(options, comparison);

    options->plan.criteria.allowed |= DOUBT_OUTPUT;
    conclude_comparison(comparison, &options->plan.criteria);
    VECTOR_PUSH(&report->comparisons, comparison);
    return status;
}

/* A limit that holds nothing would pass anything. */
static void check_limits(const struct criteria *criteria, const struct comparison_report *report)
{
    for (size_t i = 0; i < criteria->limits.count; i++) {
        bool is_judged = false;

        for (size_t j = 0; j < report->comparisons.count; j++)
            for (size_t k = 0; k < report->comparisons.items[j]->changes.count; k++) {
                const struct event_change *change = &report->comparisons.items[j]->changes.items[k];

                is_judged |= change->verdict &&
                             strcmp(change->event->name, criteria->limits.items[i].event) == 0;
            }
        if (!is_judged)
            die("--fail-above names '%s', which is not judged; add it with -e",
                criteria->limits.items[i].event);
    }
}

int compare_main(int argc, char **argv)
{
    struct compare_options options = {
        .plan = {.exact = exact_options_default(), .criteria = {.limit = NAN, .tolerance = NAN}},
        .native.warmups = 1,
    };
    struct comparison_report report = {0};

    cli_read_options(argc, argv, &compare_syntax, &options);
    if (argc - optind != SIDES)
        die("there must be two commands, each in quotes, as in: steady compare './old x' './new "
            "x'");
    options.plan.sides[SIDE_A].command = argv[optind];
    options.plan.sides[SIDE_B].command = argv[optind + 1];
    options.plan.criteria.by_layout = plan_builds(&options.plan);

    int failure_status = EXIT_CANNOT_MEASURE;

    if (saved_is_named(argv[optind]) || saved_is_named(argv[optind + 1]))
        compare_saved(&options, &report);
    else
        failure_status = compare_commands(&options, &report);
    if (!report.is_suite && report.comparisons.items[0]->failure) {
        fprintf(stderr, "steady: %s\n", report.comparisons.items[0]->failure);
        exit(failure_status);
    }
    check_limits(&options.plan.criteria, &report);
    string_list_free(&options.plan.criteria.events);
    free(options.events);
    return verdict_outputs_finish(&options.outputs, &report);
}
