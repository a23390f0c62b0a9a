#include "symbols/perf_map.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    FILE *stream = fmemopen((void *)bytes, length, "r");
    struct perf_map *map = perf_map_read(stream);

    for (int bit = 0; bit < 64; bit++) {
        for (uint64_t below = 0; below < 2; below++) {
            const char *name = perf_map_find(map, (2ULL << bit) - below);

            CHECK(!name || *name, "an empty name");
        }
    }
    perf_map_free(map);
    fclose(stream);
    return 0;
}
