/* The files that a run read, from its digest: libraries, scripts and data. They are inputs, by
 * which a comparison names what changed.
 *
 *     struct files_read *files = files_read_watch(&job);
 *     ...run the job, once or more...
 *     files_read_describe(files, &result.inputs);
 *     files_read_free(files);
 */
#pragma once

#include "base/index_map.h"
#include "exact/drain.h"
#include "exact/exact.h"

struct file_read {
    char *name;    /* as the program saw it */
    char *path;    /* on the host */
    uint64_t seen; /* a fingerprint of what reading it, and asking its size, gave */
    bool was_read, was_mapped, was_changed;
};

struct files_read {
    VECTOR(struct file_read) files;
    uint64_t seen_elsewhere; /* in standard input, listings and look-ups */

    /* The rest is private. */
    struct drain drain;
    struct index_map indexes;
    char *directory, *program;
};

/* Takes the job's digest. */
struct files_read *files_read_watch(struct exact_job *job);

/* Once the runs have ended, makes the public members valid. */
void files_read_finish(struct files_read *files);

/* Finishes, and adds the inputs "file:NAME" and "compiler". */
void files_read_describe(struct files_read *files, result_facts *inputs);

/* As `fingerprint_file_sample`. Gives false for what is no regular file. */
bool files_read_fingerprint(const char *path, uint64_t *fingerprint);

/* The same, but never from a sample. Gives false only for a file that is too large to read. */
bool files_read_fingerprint_whole(const char *path, uint64_t *fingerprint);

/* Whether the path is one of the operating system's. */
bool files_read_is_system(const char *path);

void files_read_free(struct files_read *files);
