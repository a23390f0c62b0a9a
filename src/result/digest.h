/* The digest of a run: its result, and a record for each system call and mapped file.
 * docs/reference/verify.md gives the format. The records stay in a file and are read one at a time,
 * so memory is bounded. */
#pragma once

#include <stdio.h>

#include "protocol/digest.h"
#include "result/result.h"

enum {
    DIGEST_FORMAT_VERSION = 1
};

struct digest {
    struct result result;
    FILE *records; /* nameless, and checked */
};

/* Its strings lie in `line`, so it is not to be copied. */
struct digest_record {
    uint64_t instructions; /* of the whole run, so far */
    long result;
    enum digest_kind kind;
    const char *pid, *tid, *thread_name, *call, *seen, *sent, *name;
    char line[DIGEST_LINE_BYTES];
};

/* With no result and no records yet. */
struct digest digest_create(void);
void digest_free(struct digest *digest);

/* A file that cannot be read, or is not a whole digest, is fatal. It may be a pipe. */
struct digest digest_load(const char *path);
void digest_write(const struct digest *digest, FILE *stream);

/* Fills in the record from its `line`. Gives false if that is no record. */
bool digest_parse_record(struct digest_record *record);

/* Rewind `digest->records` first. Gives false at the end. */
bool digest_next_record(const struct digest *digest, struct digest_record *record);

/* Whether the run made, wrote or removed `path`, or something directly in it. Rewinds. */
bool digest_run_changed(const struct digest *digest, const char *path);
