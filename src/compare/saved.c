#include "compare/saved.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/macros.h"
#include "result/result_file.h"

bool saved_is_named(const char *operand)
{
    struct stat status;
    bool is_json = fnmatch("*.json", operand, 0) == 0;

    if (stat(operand, &status) != 0)
        return is_json && !strpbrk(operand, " \t<>|;&");
    return is_json || S_ISFIFO(status.st_mode) ||
           (S_ISREG(status.st_mode) && access(operand, X_OK) != 0);
}

static void fail_if_unsound(struct comparison *comparison, const struct result *result,
                            const char *path)
{
    for (size_t i = 0; i < result->caveats.count; i++)
        if (strcmp(result->caveats.items[i].kind, "unfinished") == 0)
            comparison_fail(comparison, "'%s' holds a run that did not finish", path);
    for (size_t i = 0; i < result->runs.count; i++)
        if (result->runs.items[i].exit_status)
            comparison_fail(comparison, "'%s' holds a run that failed with status %d: %s", path,
                            result->runs.items[i].exit_status, result->command);
}

/* Runs of one seed become one sample, which would hide that they differ. */
static void warn_if_unrepeated(struct result *result)
{
    const struct result_run *runs = result->runs.items;

    if (result->kind == RESULT_EXACT && runs[0].seed == runs[result->runs.count - 1].seed &&
        !result_runs_agree(result))
        result_add_caveat(result, CAVEAT_UNREPEATED,
                          "the saved runs differ, so something changes between runs; 'steady "
                          "verify' names it");
}

void saved_compare(const char *const paths[SIDES], struct criteria criteria,
                   struct comparison *comparison)
{
    for (enum side side = SIDE_A; side < SIDES; side++) {
        comparison->sides[side].result = result_load(paths[side]);
        fail_if_unsound(comparison, &comparison->sides[side].result, paths[side]);
        warn_if_unrepeated(&comparison->sides[side].result);
    }
    if (comparison->sides[SIDE_A].result.kind != comparison->sides[SIDE_B].result.kind)
        comparison_fail(comparison,
                        "one of '%s' and '%s' holds exact counts, and the other timings",
                        paths[SIDE_A], paths[SIDE_B]);
    criteria.taken_apart = true;
    criteria.chances = MAX(criteria.events.count, 1);
    if (!comparison->failure)
        judge_changes(comparison, &criteria);
}
