/* A hash map in shared memory, from a pair of words to a pointer. Zeroed memory is an empty map. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct shared_map {
    struct shared_map_slot *slots;
    size_t count, capacity;
    bool process_local; /* keeps it in this process's heap instead, so that a fork copies it */
};

void *shared_map_find(const struct shared_map *map, uint64_t key1, uint64_t key2);

/* A null `value` removes the entry. */
void shared_map_set(struct shared_map *map, uint64_t key1, uint64_t key2, void *value);
