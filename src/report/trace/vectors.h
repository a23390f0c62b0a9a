/* Basic block vectors in SimPoint's format. */
#pragma once

#include <stdio.h>

#include "protocol/probes.h"

/* Zeroed memory has written none. */
struct vector_totals {
    uint64_t instructions;
    uint64_t left_out;     /* the instructions of a last vector that was too short */
    uint64_t folded_count; /* of vectors that had too many blocks */
};

void vectors_write(FILE *stream, struct vector_totals *totals, const struct vector_message *vector,
                   size_t block_count);
