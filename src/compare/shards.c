#include "compare/shards.h"

#include <string.h>

#include "base/fingerprint.h"
#include "compare/baseline.h"
#include "compare/yaml_file.h"

struct shard {
    const char *path; /* null until it is read */
    struct baseline file;
};

static struct baseline load(const char *path, const char *plan)
{
    size_t length = 0;
    char *text = yaml_slurp(path, "shard", BASELINE_MOST_BYTES, &length);
    struct baseline file;
    char *problem = baseline_parse(&file, SHARD_FORMAT, text, length);

    if (problem)
        die("%s: %s", path, problem);
    free(text);
    if (file.model != ENGINE_MODEL)
        die("'%s' holds counts of model %u, and this release's is %d; use one release for the "
            "shards and the merge",
            path, file.model, ENGINE_MODEL);
    if (strcmp(file.plan, plan) != 0)
        die("'%s' was made with another suite, baseline or options; give the shards and the merge "
            "the same ones, --update included",
            path);
    return file;
}

/* In order, so shard I is at I - 1. */
static struct shard *load_all(char *const *paths, const char *plan)
{
    struct shard *shards = NULL;
    size_t count = 0;

    for (char *const *path = paths; *path; path++) {
        struct baseline file = load(*path, plan);

        count = count ?: file.shards;
        shards = shards ?: xcalloc(count, sizeof *shards);
        if (file.shards != count)
            die("'%s' is one of %zu shards, but '%s' is one of %zu", *path, file.shards, *paths,
                count);
        if (shards[file.shard - 1].path)
            die("'%s' and '%s' are both shard %zu/%zu", shards[file.shard - 1].path, *path,
                file.shard, count);
        shards[file.shard - 1] = (struct shard){*path, file};
    }
    CHECK(shards, "there are no shards to merge");
    for (size_t i = 0; i < count; i++)
        if (!shards[i].path)
            die("shard %zu/%zu is missing", i + 1, count);
    return shards;
}

struct programs {
    struct index_map names;
    VECTOR(struct result_fact)
    first_seen; /* the path of a shard, and the fingerprint that it saw */
};

/* Catches a shard's file that is left over from another commit. */
static void check_same_build(struct programs *programs, const struct sweep *sweep,
                             const struct comparison *comparison, const char *path)
{
    const struct side_plan *side = &sweep->plan->sides[SIDE_B];
    const char *found = result_find_fact(&comparison->sides[SIDE_B].result.inputs, "program");

    if (!found || side->build || side->prepare)
        return;

    struct command_line command = plan_command(sweep->plan, SIDE_B, 0);
    const char *name = command.argv[0];
    uint32_t index = index_map_intern(&programs->names, fingerprint_add_text(0, name), 0);

    if (index >= programs->first_seen.count)
        VECTOR_PUSH(&programs->first_seen, (struct result_fact){(char *)path, (char *)found});
    else if (programs->first_seen.items[index].name != path &&
             strcmp(programs->first_seen.items[index].value, found) != 0)
        die("'%s' and '%s' measured different builds of '%s'; give all shards the same one",
            programs->first_seen.items[index].name, path, name);
    command_line_free(&command);
}

static void merge_rows(struct programs *programs, struct sweep *sweep, struct shard *shard)
{
    harness_rows_adopt(&sweep->rows, sweep->plan, &shard->file, SIDE_B);
    for (size_t i = 0; i < sweep->rows.list.count; i++)
        check_same_build(programs, sweep, sweep->rows.list.items[i].comparison, shard->path);
}

void shards_merge(char *const *paths, const char *plan, struct sweep *sweeps, size_t count)
{
    struct shard *shards = load_all(paths, plan);
    size_t shard_count = shards[0].file.shards;
    struct programs programs = {0};

    for (size_t i = 0; i < count; i++) {
        struct comparison *comparison = sweeps[i].comparison;
        struct shard *shard = &shards[i % shard_count];
        struct baseline_entry *entry = baseline_find(&shard->file, comparison->name);

        if (sweeps[i].plan->has_harness && !(entry && entry->failure)) {
            merge_rows(&programs, &sweeps[i], shard);
            continue;
        }
        if (!entry)
            die("'%s' lacks the benchmark '%s'", shard->path, comparison->name);
        if (entry->failure)
            comparison_fail(comparison, "%s", entry->failure);
        comparison->sides[SIDE_B] = entry->measurement;
        entry->measurement = (struct measurement){0};
        check_same_build(&programs, &sweeps[i], comparison, shard->path);
    }
    for (size_t i = 0; i < shard_count; i++)
        baseline_free(&shards[i].file);
    index_map_free(&programs.names);
    free(programs.first_seen.items);
    free(shards);
}
