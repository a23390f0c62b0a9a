/* `steady check`: a suite against another revision, or its committed baseline. */
#include "compare/check.h"

#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "cli/cli.h"
#include "cli/suite_options.h"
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
    {"against", 0, "REVISION", "build that git revision too, and compare with it: no baseline",
     SETS(request.against),
     .more = "Both sides are scratch copies, which the suite's setup builds."},
    {"native", 0, NULL, "judge wall time, not exact counts; best with --against",
     SETS(request.suite.is_native)},
    {0},
};

static const struct option_row shard_rows[] = {
    {"shard", 0, "I/N", "run only the Ith of N parts, counting from 1",
     CALLS_ON(request, read_shard)},
    {"save", 0, "FILE", "write that part's counts", SETS(request.save_path)},
    {"merge", 0, NULL, "judge, or --update from, the files of all the parts", SETS(merges),
     .more = "The parts must have had the same options."},
    {"suite", 0, "FILE", "the suite, when the operands are those files", SETS(request.suite.path)},
    {0},
};

const struct cli_syntax check_syntax = {
    .introduction =
        "Usage: steady check [OPTION...] [SUITE]\n"
        "       steady check [OPTION...] --merge SHARD...\n\n"
        "Counts the benchmarks in SUITE (steady.yaml), and fails if one has grown beyond\n"
        "its limit since the baseline or the revision. An option here overrides the suite.\n",
    .conclusion =
        "Exits with 0 if all are shown to be within their limits, 1 if one is above, 2 if\n"
        "one is undecided or is other work than before, and 125 if one cannot be measured.\n",
    .groups =
        (const struct option_group[]){
            {"Checking", checking_rows, 0},
            SUITE_OPTION_GROUPS,
            {"On several machines", shard_rows, 0},
            VERDICT_OPTION_GROUP(offsetof(struct check_options, outputs)),
            ANNOTATION_OPTION_GROUP(offsetof(struct check_options, outputs.annotation.wishes)),
            EXACT_OPTION_GROUPS(0),
            {0},
        },
    .filter = suite_keep_setting,
};

static void read_operands(struct check_request *request, char **operands, bool merges)
{
    if (merges && !*operands)
        die("--merge needs the files that the shards wrote with --save");
    if (merges && (request->shards || request->save_path))
        die("--merge takes all the shards, so it goes with neither --shard nor --save");
    if (!merges && *operands && (operands[1] || request->suite.path))
        die("there can be only one suite; --filter picks benchmarks, and --merge takes shards");
    if (request->save_path && !request->shards)
        die("--save is for a --shard; --update writes a baseline, and --export-json a report");
    if (request->updates && request->shards && !request->save_path)
        die("a shard cannot update the baseline: --save it, then run --update --merge");
    if (request->against && (request->updates || request->baseline_path))
        die("--against needs no baseline, so it goes with neither --update nor --baseline");
    if ((request->against || request->suite.is_native) && (merges || request->save_path))
        die("--save and --merge are for exact counts and a baseline; with --against or --native, "
            "each --shard gives its own verdict");
    if (request->suite.is_native && request->suite.jobs > 1)
        die("--jobs is for exact counts, and does not go with --native");
    request->merged_paths = merges ? operands : NULL;
    if (!merges && *operands)
        request->suite.path = *operands;
    request->suite.path = request->suite.path ?: benchmarks_default_path();
}

static char *name_part(const struct check_request *request)
{
    const char *file = basename(request->suite.path);
    int length = (int)strcspn(file, ".");
    char shard[48] = "";

    if (strncmp(file, "steady.", strlen("steady.")) == 0)
        length = 0;
    if (request->shards)
        snprintf(shard, sizeof shard, "-%zuof%zu", request->shard, request->shards);
    return xasprintf("%s%.*s%s", length ? "-" : "", length, file, shard);
}

int check_main(int argc, char **argv)
{
    struct check_options options = {0};

    cli_read_options(argc, argv, &check_syntax, &options);

    struct check_request request = options.request;

    read_operands(&request, argv + optind, options.merges);

    char *default_baseline = check_default_baseline(&request.suite);
    struct comparison_report report = {.is_suite = true, .is_update = request.updates};

    if (request.suite.is_native || options.merges)
        verdict_outputs_refuse_wishes(&options.outputs, "which --native and --merge do not take");
    request.annotation = options.outputs.annotation;
    request.baseline_path = request.baseline_path ?: default_baseline;
    report.part = name_part(&request);
    check_run(&request, &report);

    int status = verdict_outputs_finish(&options.outputs, &report);

    if (request.updates && !request.shards)
        warn_user(status ? "'%s' is left as it was" : "wrote '%s'", request.baseline_path);
    suite_settings_free(&request.suite.settings);
    free(default_baseline);
    return status;
}
