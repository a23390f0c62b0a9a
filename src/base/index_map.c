#include "base/index_map.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/random.h"

struct index_map_slot {
    uint64_t key1, key2;
    uint32_t number; /* the index plus one; 0 if free */
};

static struct index_map_slot *find_slot(const struct index_map *map, uint64_t key1, uint64_t key2)
{
    for (uint64_t hash = random_mix(random_mix(key1) + key2);; hash++) {
        struct index_map_slot *slot = &map->slots[hash & (map->capacity - 1)];

        if (!slot->number || (slot->key1 == key1 && slot->key2 == key2))
            return slot;
    }
}

static void grow(struct index_map *map)
{
    struct index_map old = *map;

    map->capacity = old.capacity ? old.capacity * 2 : 64;
    map->slots = xcalloc(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].number)
            *find_slot(map, old.slots[i].key1, old.slots[i].key2) = old.slots[i];
    free(old.slots);
}

uint32_t index_map_intern(struct index_map *map, uint64_t key1, uint64_t key2)
{
    if (map->count * 2 >= map->capacity)
        grow(map);

    struct index_map_slot *slot = find_slot(map, key1, key2);

    if (!slot->number)
        *slot = (struct index_map_slot){key1, key2, ++map->count};
    return slot->number - 1;
}

void index_map_free(struct index_map *map)
{
    free(map->slots);
    *map = (struct index_map){0};
}
