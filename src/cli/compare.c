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
#include "compare/explain.h"
#include "compare/native_sweep.h"
#include "compare/saved.h"
#include "compare/sweep.h"

// clang-format off
static const char help[] =
    "Usage: steady compare [OPTION...] 'COMMAND A' 'COMMAND B'\n"
    "       steady compare [OPTION...] A.json B.json\n\n"
    "Measures both commands over the same layouts and schedules, and says whether B is\n"
    "slower than A, with a 95% interval.\n\n"
    "  -e, --event LIST       what to judge (instructions; wall time with --native)\n"
    "      --fail-above PERCENT  exit with 1 if B is surely slower by more than this\n"
    "      --tolerance PERCENT   the widest bound for 'no difference' (1%; 2% native)\n"
    "      --seeds N          use exactly N seeds; otherwise 6, or more as needed\n"
    "      --max-seeds N      the most that may be needed (48)\n"
    "  -j, --jobs N           run N exact samples at once\n"
    "      --build COMMAND    rebuild for each seed, which replaces {seed}\n"
    "  -p, --prepare COMMAND  run this before each run\n"
    "                         (give either twice for one of A's and one of B's)\n"
    "      --input FILE       standard input for each run\n"
    "      --show-output      show what the commands print\n"
    "  -S, --shell SHELL      run the commands under SHELL; -N, never under one\n\n"
    "Time and hardware counters:\n"
    "      --native           run the commands as they are, in alternation\n"
    "  -r, --runs N           exactly N runs a side; with --build, for each layout (5)\n"
    "      --budget TIME      stop adding runs after this long (20s; 5m with --build)\n"
    "  -w, --warmup N         untimed runs of each build (1)\n"
    "      --pin CPUS         run on these CPUs only\n\n"
    VERDICT_OPTIONS_HELP
    EXACT_OPTIONS_HELP;
// clang-format on

enum {
    FIRST_RUNS = 10,
    MOST_RUNS = 1280,
    RUNS_PER_LAYOUT = 5,
    BUDGET_S = 20,
    BUDGET_WITH_BUILD_S = 300,
};

enum {
    OPTION_FAIL_ABOVE = 256,
    OPTION_TOLERANCE,
    OPTION_SEEDS,
    OPTION_MAX_SEEDS,
    OPTION_BUILD,
    OPTION_INPUT,
    OPTION_SHOW_OUTPUT,
    OPTION_NATIVE,
    OPTION_BUDGET,
    OPTION_PIN,
};

static const struct option long_options[] = {
    {"event", required_argument, NULL, 'e'},
    {"fail-above", required_argument, NULL, OPTION_FAIL_ABOVE},
    {"tolerance", required_argument, NULL, OPTION_TOLERANCE},
    {"seeds", required_argument, NULL, OPTION_SEEDS},
    {"max-seeds", required_argument, NULL, OPTION_MAX_SEEDS},
    {"jobs", required_argument, NULL, 'j'},
    {"build", required_argument, NULL, OPTION_BUILD},
    {"prepare", required_argument, NULL, 'p'},
    {"pre", required_argument, NULL, 'p'},
    {"input", required_argument, NULL, OPTION_INPUT},
    {"show-output", no_argument, NULL, OPTION_SHOW_OUTPUT},
    {"shell", required_argument, NULL, 'S'},
    {"native", no_argument, NULL, OPTION_NATIVE},
    {"runs", required_argument, NULL, 'r'},
    {"budget", required_argument, NULL, OPTION_BUDGET},
    {"warmup", required_argument, NULL, 'w'},
    {"pin", required_argument, NULL, OPTION_PIN},
    VERDICT_LONG_OPTIONS,
    EXACT_LONG_OPTIONS,
    {0},
};

static const struct cli_syntax syntax = {"e:j:p:S:Nr:w:", long_options, help};

struct compare_options {
    struct plan plan;
    struct native_plan native;
    struct verdict_outputs outputs;
    char *events; /* all lists, joined by commas */
    size_t seeds, most_seeds, runs, jobs;
    bool is_native;
    /* The last option of each kind that was given, or 0. */
    int exact_only, native_only, measuring;
};

/* The first is for both sides, and a second is B's. */
static void set_hook(const char **of_a, const char **of_b, const char *option, const char *value)
{
    if (*of_a != *of_b)
        die("%s is given once for both sides, or once for each", option);
    *of_a = *of_a ?: value;
    *of_b = value;
}

static bool apply_native_option(struct compare_options *options, int code, const char *value)
{
    if (code == OPTION_BUDGET)
        options->native.budget_ns = option_duration_ns("--budget", value, NS_PER_SECOND) ?: 1;
    else if (code == 'w')
        options->native.warmups = option_count("--warmup", value, 0, MOST_SAMPLES);
    else if (code == OPTION_PIN)
        options->native.pin = value;
    else
        return false;
    return true;
}

static void apply_measuring_option(struct compare_options *options, int code, const char *value)
{
    struct side_plan *sides = options->plan.sides;

    switch (code) {
    case OPTION_SEEDS:
        options->seeds = option_count("--seeds", value, 1, MOST_SAMPLES);
        break;
    case OPTION_MAX_SEEDS:
        options->most_seeds = option_count("--max-seeds", value, 1, MOST_SAMPLES);
        break;
    case 'r':
        options->runs = option_count("--runs", value, 1, MOST_SAMPLES);
        break;
    case 'j':
        options->jobs = option_count("--jobs", value, 1, MOST_JOBS);
        options->exact_only = options->jobs > 1 ? code : options->exact_only;
        break;
    case OPTION_BUILD:
        set_hook(&sides[SIDE_A].build, &sides[SIDE_B].build, "--build", value);
        break;
    case 'p':
        set_hook(&sides[SIDE_A].prepare, &sides[SIDE_B].prepare, "--prepare", value);
        break;
    case OPTION_INPUT:
        options->plan.input = value;
        break;
    case OPTION_SHOW_OUTPUT:
        options->plan.shows_output = true;
        break;
    case 'S':
    case 'N':
        options->plan.shell = code == 'S' ? value : "none";
        break;
    case OPTION_NATIVE:
        options->is_native = true;
        break;
    default:
        if (apply_native_option(options, code, value))
            options->native_only = code;
        else if (exact_options_apply(&options->plan.exact, code, value) &&
                 code != EXACT_OPTION_SEED && code != EXACT_OPTION_TIMEOUT)
            options->exact_only = code;
    }
}

static void apply_option(struct compare_options *options, int code, const char *value)
{
    char *earlier = options->events;

    if (code == 'e') {
        options->events = earlier ? xasprintf("%s,%s", earlier, value) : xstrdup(value);
        free(earlier);
    } else if (code == OPTION_FAIL_ABOVE) {
        options->plan.criteria.limit = option_percent("--fail-above", value) / 100;
    } else if (code == OPTION_TOLERANCE) {
        options->plan.criteria.tolerance = option_percent("--tolerance", value) / 100;
    } else if (!verdict_outputs_apply(&options->outputs, code, value)) {
        apply_measuring_option(options, code, value);
        options->measuring = code;
    }
}

static void refuse_option(int code, const char *reason)
{
    const struct option *option = long_options;

    while (option->name && option->val != code)
        option++;
    if (code)
        die("--%s %s", option->name ?: "shell", reason);
}

static void name_events(struct compare_options *options)
{
    event_list names = options->events ? event_list_split(options->events) : (event_list){0};

    for (size_t i = 0; i < names.count; i++)
        VECTOR_PUSH(&options->plan.criteria.events, names.items[i].text);
    free(names.items);
}

static int compare_saved(struct compare_options *options, struct comparison *comparison)
{
    const char *const paths[] = {options->plan.sides[SIDE_A].command,
                                 options->plan.sides[SIDE_B].command};

    if (saved_is_named(paths[SIDE_A]) != saved_is_named(paths[SIDE_B]))
        die("'%s' is taken for a saved result, since it is not a program, but '%s' is not; give "
            "two commands or two results",
            paths[saved_is_named(paths[SIDE_B])], paths[saved_is_named(paths[SIDE_A])]);
    if (options->measuring != OPTION_NATIVE)
        refuse_option(options->measuring, "is for measuring, and these results are saved already");
    name_events(options);
    saved_compare(paths, options->plan.criteria, comparison);
    return EXIT_CANNOT_MEASURE;
}

static int compare_natively(struct compare_options *options, struct comparison *comparison)
{
    struct plan *plan = &options->plan;
    bool builds = plan_builds(plan);
    size_t chosen = builds ? options->seeds : options->runs ?: options->seeds;
    struct stat input;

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
        .always_profiles = verdict_outputs_have_html(&options->outputs),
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

int compare_main(int argc, char **argv)
{
    struct compare_options options = {
        .plan = {.exact = exact_options_default(), .criteria = {.limit = NAN, .tolerance = NAN}},
        .native.warmups = 1,
        .jobs = 1,
    };
    struct comparison *comparison = xcalloc(1, sizeof *comparison);
    struct comparison_report report = {0};

    for (int code; (code = cli_next_option(argc, argv, &syntax)) != -1;)
        apply_option(&options, code, optarg);
    if (argc - optind != SIDES)
        die("there must be two commands, each in quotes, as in: steady compare './old x' './new "
            "x'");
    options.plan.sides[SIDE_A].command = argv[optind];
    options.plan.sides[SIDE_B].command = argv[optind + 1];
    options.plan.criteria.by_layout = plan_builds(&options.plan);

    int failure_status = saved_is_named(argv[optind]) || saved_is_named(argv[optind + 1])
                             ? compare_saved(&options, comparison)
                         : options.is_native ? compare_natively(&options, comparison)
                                             : compare_exactly(&options, comparison);

    if (comparison->failure) {
        fprintf(stderr, "steady: %s\n", comparison->failure);
        exit(failure_status);
    }
    explain_comparison(comparison);
    VECTOR_PUSH(&report.comparisons, comparison);
    string_list_free(&options.plan.criteria.events);
    free(options.events);
    return verdict_outputs_finish(&options.outputs, &report);
}
