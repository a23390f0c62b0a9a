#include "symbols/perf_map.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "base/search.h"

struct perf_map_entry {
    uint64_t start, end;
    uint64_t reach; /* the greatest end of this entry and all before it */
    size_t line_number;
    char *name;
};

struct perf_map {
    VECTOR(struct perf_map_entry) entries;
};

struct perf_map *perf_map_read(FILE *stream)
{
    struct perf_map *map = xcalloc(1, sizeof *map);
    char *line = NULL;
    size_t capacity = 0, line_number = 0;

    while (getline(&line, &capacity, stream) > 0) {
        uint64_t start = 0, size = 0;
        int name_at = 0;

        line[strcspn(line, "\r\n")] = '\0';
        if (sscanf(line, "%" SCNx64 " %" SCNx64 " %n", &start, &size, &name_at) == 2 &&
            line[name_at])
            VECTOR_PUSH(&map->entries,
                        (struct perf_map_entry){start, start + size, 0, line_number++,
                                                xstrdup(line + name_at)});
    }
    free(line);

    struct perf_map_entry *entries = map->entries.items;

    if (map->entries.count)
        qsort(entries, map->entries.count, sizeof *entries, order_by_first_word);
    for (size_t i = 0; i < map->entries.count; i++)
        entries[i].reach = MAX(entries[i].end, i ? entries[i - 1].reach : 0);
    return map;
}

const char *perf_map_find(const struct perf_map *map, uint64_t address)
{
    const struct perf_map_entry *entries = map->entries.items, *found = NULL;
    const struct perf_map_entry *last = LAST_AT_OR_BELOW(entries, map->entries.count, address);

    for (size_t i = last ? last - entries + 1 : 0; i-- > 0 && address < entries[i].reach;)
        if (address < entries[i].end && (!found || entries[i].line_number > found->line_number))
            found = &entries[i];
    return found ? found->name : NULL;
}

void perf_map_free(struct perf_map *map)
{
    if (!map)
        return;
    for (size_t i = 0; i < map->entries.count; i++)
        free(map->entries.items[i].name);
    free(map->entries.items);
    free(map);
}
