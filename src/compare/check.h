/* A suite against its baseline: on one machine, as one shard, or from the shards' files. */
#pragma once

#include "compare/suite.h"
#include "result/comparison.h"

struct check_request {
    const char *suite_path, *baseline_path;
    suite_settings settings; /* from the command line */
    const char *filter;      /* a pattern for names, or null */
    bool updates, shows_output;
    size_t jobs;
    size_t shard, shards;  /* from 1; or both 0 */
    const char *save_path; /* for a shard's file, or null */
    char **merged_paths;   /* shards' files to take the place of measuring; or null */
};

/* NAME.baseline.yaml beside NAME.yaml; allocated. */
char *check_default_baseline(const char *suite_path);

/* Fills in the report, and writes the baseline or the shard's file. A baseline is not updated if a
 * benchmark failed. Bad files are fatal. */
void check_run(const struct check_request *request, struct comparison_report *report);
