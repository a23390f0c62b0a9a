/* `steady check`: a suite against its committed baseline. */
#include "compare/check.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/parse.h"
#include "cli/cli.h"
#include "cli/verdict_outputs.h"
#include "compare/plan.h"

struct check_options {
    struct check_request request;
    struct verdict_outputs outputs;
    bool merges;
};

static void read_shard(const struct option_use *use)
{
    struct check_request *request = use->target;
    const char *text = use->value;
    char *index = xstrdup(text), *count = strchr(index, '/');

    if (!count)
        die("--shard needs I/N, such as 2/4, not '%s'", text);
    *count++ = '\0';
    request->shards = option_count("the N of --shard I/N", count, 1, SUITE_MOST_BENCHMARKS);
    request->shard = option_count("the I of --shard I/N", index, 1, request->shards);
    free(index);
}

#define OPTIONS struct check_options
static const struct option_row checking_rows[] = {
    {"update", 'u', NULL, "write the baseline, unless a benchmark fails", SETS(request.updates)},
    {"baseline", 0, "FILE", "the baseline (NAME.baseline.yaml beside NAME.yaml)",
     SETS(request.baseline_path)},
    {"filter", 0, "PATTERN", "only the benchmarks whose names match; * and ? work",
     SETS(request.filter)},
    {"jobs", 'j', "N", "run N benchmarks at once", SETS(request.jobs), .least = 1,
     .most = MOST_JOBS},
    {"show-output", 0, NULL, "show what the commands print", SETS(request.shows_output)},
    {0},
};

static const struct option_row shard_rows[] = {
    {"shard", 0, "I/N", "run only the Ith of N parts, counting from 1",
     CALLS_ON(request, read_shard)},
    {"save", 0, "FILE", "write that part's counts", SETS(request.save_path)},
    {"merge", 0, NULL, "judge, or --update from, the files of all the parts", SETS(merges),
     .more = "The parts must have had the same options."},
    {"suite", 0, "FILE", "the suite, when the operands are those files", SETS(request.suite_path)},
    {0},
};

/* An option that is also a key of the suite is applied to each benchmark, after the suite's own. */
static bool keep_setting(const struct option_group *group, const struct option_use *use,
                         void *context)
{
    struct check_options *options = context;
    struct suite_key key = suite_key_named(use->row->name);

    (void)group;
    if (key.row != use->row)
        return false;
    VECTOR_PUSH(&options->request.settings,
                (struct suite_setting){key, xstrdup(use->value ?: "true"), 0});
    return true;
}

const struct cli_syntax check_syntax = {
    .introduction =
        "Usage: steady check [OPTION...] [SUITE]\n"
        "       steady check [OPTION...] --merge SHARD...\n\n"
        "Counts the benchmarks in SUITE (steady.yaml), and fails if one has grown beyond\n"
        "its limit since the baseline. An option here overrides the suite's settings.\n",
    .groups =
        (const struct option_group[]){
            {"Checking", checking_rows, 0},
            {"In place of the suite's keys", suite_limit_rows, 0},
            {"On several machines", shard_rows, 0},
            VERDICT_OPTION_GROUP(offsetof(struct check_options, outputs)),
            EXACT_OPTION_GROUPS(0),
            {0},
        },
    .filter = keep_setting,
};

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
    struct check_options options = {.request.jobs = 1};

    cli_read_options(argc, argv, &check_syntax, &options);

    struct check_request request = options.request;

    read_operands(&request, argv + optind, options.merges);

    char *default_baseline = check_default_baseline(request.suite_path);
    struct comparison_report report = {.is_suite = true, .is_update = request.updates};

    request.baseline_path = request.baseline_path ?: default_baseline;
    check_run(&request, &report);

    int status = verdict_outputs_finish(&options.outputs, &report);

    if (request.updates && !request.shards)
        warn_user(status ? "'%s' is left as it was" : "wrote '%s'", request.baseline_path);
    suite_settings_free(&request.settings);
    free(default_baseline);
    return status;
}
