/* The words of a digest's lines, which the engine writes and the front end reads. */
#pragma once

/* What a record dealt with. */
enum digest_kind {
    DIGEST_OTHER,
    DIGEST_CONTENTS,
    DIGEST_LISTING,
    DIGEST_STATUS,
    DIGEST_NAME,
    DIGEST_STREAM,
    DIGEST_NETWORK,
    DIGEST_KIND_COUNT,
};

#define DIGEST_KIND_NAMES "other", "contents", "listing", "status", "name", "stream", "network"

/* Starts a line that names a file that the run changed. */
#define DIGEST_CHANGED "changed\t"

enum {
    DIGEST_NAME_BYTES = 4096,
    DIGEST_LINE_BYTES = DIGEST_NAME_BYTES + 512,
};
