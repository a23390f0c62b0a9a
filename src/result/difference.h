/* Where two runs part.
 *
 * A file's status (its mtime above all) differs between any two machines and seldom matters, so it
 * is never a difference by itself. It is the suspect when a program that saw nothing else differ
 * goes on to do something else. */
#pragma once

#include "result/digest.h"

enum difference_type {
    DIFFERENCE_NONE,
    DIFFERENCE_SEEN,   /* one call gave two answers */
    DIFFERENCE_SENT,   /* one call wrote other bytes */
    DIFFERENCE_COURSE, /* another call, thread or count came next */
    DIFFERENCE_END,    /* the records agree as far as both go, and the counts or statuses do not */
};

struct difference {
    enum difference_type type;
    const struct digest *digests[2];
    uint64_t equal_records;
    struct digest_record *records[2];  /* where they part; not for DIFFERENCE_END */
    struct digest_record *statuses[2]; /* the last that differed before that, if any did */
    uint64_t differing_statuses;
    bool run_changed_file; /* the file that `difference_suspect` names */
};

struct difference difference_find(const struct digest *first, const struct digest *second);
void difference_free(struct difference *difference);

/* The pair of records that saw something differ, or null if there is none. */
struct digest_record *const *difference_suspect(const struct difference *difference);

/* What such a pair dealt with. */
const char *difference_name(struct digest_record *const *pair);

/* Whether both runs have the event, with different values. `event` indexes the second's. */
bool difference_in_event(const struct difference *difference, size_t event, uint64_t *first_count);
