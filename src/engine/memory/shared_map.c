#include "engine/memory/shared_map.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/random.h"
#include "engine/memory/shared.h"

struct shared_map_slot {
    uint64_t key1, key2;
    void *value;
};

static size_t home(const struct shared_map *map, uint64_t key1, uint64_t key2)
{
    return random_mix(key1 * 0x9e3779b97f4a7c15 + key2) & (map->capacity - 1);
}

/* The key's slot, or the empty one where it would go. */
static struct shared_map_slot *probe(const struct shared_map *map, uint64_t key1, uint64_t key2)
{
    for (size_t i = home(map, key1, key2);; i = (i + 1) & (map->capacity - 1)) {
        struct shared_map_slot *slot = &map->slots[i];

        if (!slot->value || (slot->key1 == key1 && slot->key2 == key2))
            return slot;
    }
}

void *shared_map_find(const struct shared_map *map, uint64_t key1, uint64_t key2)
{
    return map->count ? probe(map, key1, key2)->value : NULL;
}

static void grow(struct shared_map *map)
{
    struct shared_map old = *map;

    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->slots = map->process_local ? xcalloc(map->capacity, sizeof *map->slots)
                                    : shared_alloc(map->capacity * sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value)
            *probe(map, old.slots[i].key1, old.slots[i].key2) = old.slots[i];
    (map->process_local ? free : shared_free)(old.slots);
}

/* Moves later entries up, so that no search ends early at the hole. */
static void erase(struct shared_map *map, size_t hole)
{
    size_t mask = map->capacity - 1;

    for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
        size_t start = home(map, map->slots[i].key1, map->slots[i].key2);

        if (((i - start) & mask) >= ((i - hole) & mask)) {
            map->slots[hole] = map->slots[i];
            hole = i;
        }
    }
    map->slots[hole].value = NULL;
    map->count--;
}

void shared_map_set(struct shared_map *map, uint64_t key1, uint64_t key2, void *value)
{
    if (map->count * 2 >= map->capacity)
        grow(map);

    struct shared_map_slot *slot = probe(map, key1, key2);
    if (value) {
        map->count += !slot->value;
        *slot = (struct shared_map_slot){key1, key2, value};
    } else if (slot->value) {
        erase(map, slot - map->slots);
    }
}
