#pragma once

#ifndef BUCKETS
#define BUCKETS 4096
#endif

enum {
    WORD_BYTES = 32,
    MOST_WORDS = 65536,
};

struct entry {
    char word[WORD_BYTES];
    int count;
    struct entry *next;
};

struct table {
    struct entry *buckets[BUCKETS];
    struct entry entries[MOST_WORDS];
    int count;
};

/* New words beyond the limit are left out. */
void table_add(struct table *table, const char *word);
