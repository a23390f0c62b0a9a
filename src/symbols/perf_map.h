/* The names that a JIT compiler gave its code, in /tmp/perf-PID.map: `START SIZE name` a line, in
 * hexadecimal. The format cannot say that code is gone, so where lines overlap the last one wins.
 */
#pragma once

#include <stdint.h>
#include <stdio.h>

struct perf_map;

/* Skips lines that are not in the format. */
struct perf_map *perf_map_read(FILE *stream);

/* The name, which lasts as long as the map, or null. */
const char *perf_map_find(const struct perf_map *map, uint64_t address);

void perf_map_free(struct perf_map *map);
