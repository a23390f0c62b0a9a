#include <stdio.h>

#include "corpus.h"

static struct entry entries[256];
static size_t entry_count;

void add_entry(struct entry entry)
{
    entries[entry_count++] = entry;
}

uint32_t next_random(void)
{
    static uint64_t state = 1;

    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return state >> 33;
}

void *allocate(size_t bytes)
{
    void *memory = aligned_alloc(64, (bytes + 63) / 64 * 64);

    if (!memory)
        abort();
    return memset(memory, 0, bytes);
}

uint32_t *random_words(size_t count, uint32_t limit)
{
    uint32_t *words = allocate(count * sizeof *words);

    for (size_t i = 0; i < count; i++)
        words[i] = (uint64_t)next_random() * limit >> 31;
    return words;
}

uint32_t *random_cycle(size_t count)
{
    uint32_t *next = allocate(count * sizeof *next);

    for (size_t i = 1; i < count; i++) {
        size_t other = (uint64_t)next_random() * i >> 31;

        next[i] = next[other];
        next[other] = i;
    }
    return next;
}

int compare_words(const void *one, const void *other)
{
    return (*(const uint32_t *)one > *(const uint32_t *)other) -
           (*(const uint32_t *)one < *(const uint32_t *)other);
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc > 1 && i < entry_count; i++) {
        if (strcmp(argv[1], "--list") == 0)
            printf("%s %s\n", entries[i].kind, entries[i].name);
        else if (strcmp(argv[1], entries[i].name) == 0)
            printf("%lu\n", entries[i].run(argc > 2 && *argv[2] == '1'));
    }
}
