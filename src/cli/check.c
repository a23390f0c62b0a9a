/* `steady check`: a suite against its committed baseline. */
#include "compare/check.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/parse.h"
#include "cli/cli.h"
#include "cli/verdict_outputs.h"
#include "compare/plan.h"

// clang-format off
static const char help[] =
    "Usage: steady check [OPTION...] [SUITE]\n"
    "       steady check [OPTION...] --merge SHARD...\n\n"
    "Counts the benchmarks in SUITE (steady.yaml), and fails if one has grown beyond\n"
    "its limit since the baseline. An option here overrides the suite's settings.\n\n"
    "  -u, --update           write the baseline\n"
    "      --baseline FILE    the baseline (NAME.baseline.yaml beside NAME.yaml)\n"
    "      --fail-above PERCENT  the limit (1%)\n"
    "      --filter PATTERN   only the benchmarks whose names match; * and ? work\n"
    "  -e, --event LIST       what to count (instructions)\n"
    "      --seeds N          use exactly N seeds; otherwise 6, or more as needed\n"
    "      --max-seeds N      the most that may be needed (48)\n"
    "  -j, --jobs N           run N benchmarks at once\n"
    "      --show-output      show what the commands print\n\n"
    "On several machines:\n"
    "      --shard I/N        run only the Ith of N parts, counting from 1\n"
    "      --save FILE        write that part's counts\n"
    "      --merge            judge, or --update from, the files of all the parts\n"
    "      --suite FILE       the suite, when the operands are those files\n\n"
    VERDICT_OPTIONS_HELP
    EXACT_OPTIONS_HELP;
// clang-format on

enum {
    OPTION_BASELINE = 256,
    OPTION_SUITE,
    OPTION_FILTER,
    OPTION_SHOW_OUTPUT,
    OPTION_SHARD,
    OPTION_SAVE,
    OPTION_MERGE,
};

static const struct option long_options[] = {
    {"update", no_argument, NULL, 'u'},
    {"baseline", required_argument, NULL, OPTION_BASELINE},
    {"suite", required_argument, NULL, OPTION_SUITE},
    {"fail-above", required_argument, NULL, SUITE_KEY_FAIL_ABOVE},
    {"filter", required_argument, NULL, OPTION_FILTER},
    {"event", required_argument, NULL, 'e'},
    {"seeds", required_argument, NULL, SUITE_KEY_SEEDS},
    {"max-seeds", required_argument, NULL, SUITE_KEY_MAX_SEEDS},
    {"jobs", required_argument, NULL, 'j'},
    {"show-output", no_argument, NULL, OPTION_SHOW_OUTPUT},
    {"shard", required_argument, NULL, OPTION_SHARD},
    {"save", required_argument, NULL, OPTION_SAVE},
    {"merge", no_argument, NULL, OPTION_MERGE},
    VERDICT_LONG_OPTIONS,
    EXACT_LONG_OPTIONS,
    {0},
};

static const struct cli_syntax syntax = {"ue:j:", long_options, help};

static void read_shard(struct check_request *request, const char *text)
{
    char *index = xstrdup(text), *count = strchr(index, '/');

    if (!count)
        die("--shard needs I/N, such as 2/4, not '%s'", text);
    *count++ = '\0';
    request->shards = option_count("the N of --shard I/N", count, 1, SUITE_MOST_BENCHMARKS);
    request->shard = option_count("the I of --shard I/N", index, 1, request->shards);
    free(index);
}

static void add_setting(struct check_request *request, int code, const char *value)
{
    const struct option *key = suite_keys;

    while (key->val != code)
        key++;
    VECTOR_PUSH(&request->settings,
                (struct suite_setting){key->name, code, xstrdup(value ?: "true"), 0});
}

static void apply_option(struct check_request *request, int code, const char *value)
{
    switch (code) {
    case 'u':
        request->updates = true;
        break;
    case 'j':
        request->jobs = option_count("--jobs", value, 1, MOST_JOBS);
        break;
    case OPTION_BASELINE:
        request->baseline_path = value;
        break;
    case OPTION_SUITE:
        request->suite_path = value;
        break;
    case OPTION_FILTER:
        request->filter = value;
        break;
    case OPTION_SHOW_OUTPUT:
        request->shows_output = true;
        break;
    case OPTION_SHARD:
        read_shard(request, value);
        break;
    case OPTION_SAVE:
        request->save_path = value;
        break;
    default:
        add_setting(request, code == 'e' ? SUITE_KEY_EVENTS : code, value);
    }
}

static void read_operands(struct check_request *request, char **operands, bool merges)
{
    if (merges && !*operands)
        die("--merge needs the files that the shards wrote with --save");
    if (merges && (request->shards || request->save_path))
        die("--merge takes all the shards, so it goes with neither --shard nor --save");
    if (!merges && *operands && (operands[1] || request->suite_path))
        die("there can be only one suite; --filter picks benchmarks, and --merge takes shards");
    if (request->save_path && !request->shards)
        die("--save is for a --shard; --update writes a baseline, and --export-json a report");
    if (request->updates && request->shards && !request->save_path)
        die("a shard cannot update the baseline: --save it, then run --update --merge");
    request->merged_paths = merges ? operands : NULL;
    if (!merges && *operands)
        request->suite_path = *operands;
    if (!request->suite_path)
        request->suite_path = access("steady.yaml", F_OK) != 0 && access("steady.yml", F_OK) == 0
                                  ? "steady.yml"
                                  : "steady.yaml";
}

int check_main(int argc, char **argv)
{
    struct check_request request = {.jobs = 1};
    struct verdict_outputs outputs = {0};
    bool merges = false;

    for (int code; (code = cli_next_option(argc, argv, &syntax)) != -1;) {
        if (code == OPTION_MERGE)
            merges = true;
        else if (!verdict_outputs_apply(&outputs, code, optarg))
            apply_option(&request, code, optarg);
    }
    read_operands(&request, argv + optind, merges);

    char *default_baseline = check_default_baseline(request.suite_path);
    struct comparison_report report = {.is_suite = true, .is_update = request.updates};

    request.baseline_path = request.baseline_path ?: default_baseline;
    check_run(&request, &report);

    int status = verdict_outputs_finish(&outputs, &report);

    if (request.updates && !request.shards)
        warn_user(status ? "'%s' is left as it was" : "wrote '%s'", request.baseline_path);
    suite_settings_free(&request.settings);
    free(default_baseline);
    return status;
}
