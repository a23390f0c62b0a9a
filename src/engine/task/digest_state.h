/* What a thread holds for the digest of `steady verify`, which io/digest.c writes. */
#pragma once

#include <stdint.h>

/* A fingerprint that is the same however the bytes were cut into pieces, which the host decides. */
struct digest_bytes {
    uint64_t hash, last_word, count;
};

/* What a thread's system call has met so far. */
struct digest_call {
    struct digest_bytes seen, sent;
    char *path;   /* the first that it resolved */
    char *status; /* of the first real file that it asked about, in words */
};
