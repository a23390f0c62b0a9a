#include "table.h"

#include <string.h>

static unsigned hash(const char *word)
{
    unsigned sum = 5381;

    while (*word)
        sum = sum * 33 + (unsigned char)*word++;
    return sum;
}

void table_add(struct table *table, const char *word)
{
    struct entry **link = &table->buckets[hash(word) % BUCKETS];

    while (*link && strcmp((*link)->word, word) != 0)
        link = &(*link)->next;
    if (!*link && table->count < MOST_WORDS) {
        *link = &table->entries[table->count++];
        memcpy((*link)->word, word, strlen(word) + 1);
    }
    if (*link)
        (*link)->count++;
}
