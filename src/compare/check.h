/* A suite against its baseline or another revision: on one machine, as one shard, or from the
 * shards' files. */
#pragma once

#include "compare/annotate.h"
#include "compare/benchmarks.h"

struct check_request {
    struct suite_request suite;
    const char *baseline_path; /* null if there is none to read or write */
    const char *against;       /* a revision, in place of the baseline; or null */
    bool updates;
    struct annotation_request annotation;
    size_t shard, shards;  /* from 1; or both 0 */
    const char *save_path; /* for a shard's file, or null */
    char **merged_paths;   /* shards' files to take the place of measuring; or null */
};

/* NAME.baseline.yaml or NAME.native.baseline.yaml, beside NAME.yaml; allocated. */
char *check_default_baseline(const struct suite_request *suite);

/* Fills in the report, and writes the baseline or the shard's file. A baseline is not updated if a
 * benchmark failed. Bad files are fatal. */
void check_run(const struct check_request *request, struct comparison_report *report);
