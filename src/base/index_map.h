/* Numbers pairs of words 0, 1, 2... in the order that they are first seen. Zeroed memory is empty.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct index_map {
    struct index_map_slot *slots;
    size_t count, capacity;
};

/* A new pair gets the map's old `count`. */
uint32_t index_map_intern(struct index_map *map, uint64_t key1, uint64_t key2);

void index_map_free(struct index_map *map);
