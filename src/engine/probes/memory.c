#include "engine/probes/memory.h"

#include <sys/mman.h>

#include "base/macros.h"
#include "engine/memory/guest.h"
#include "engine/memory/reserve.h"
#include "engine/memory/shared.h"

#define CHUNK_BYTES MIB
#define SLACK_BYTES 64

void *probe_alloc(size_t bytes)
{
    static RUN_SHARED char *next, *end;

    bytes = ALIGN_UP(bytes, sizeof(uint64_t));
    if (bytes + SLACK_BYTES >= (size_t)(end - next)) {
        next = shared_alloc(CHUNK_BYTES);
        end = next + CHUNK_BYTES;
    }
    next += bytes;
    return next - bytes;
}

void *probe_alloc_table(size_t bytes)
{
    return reserve_memory(0, ALIGN_UP(bytes, PAGE_BYTES), PROT_READ | PROT_WRITE, MAP_SHARED,
                          GUARD_HIDDEN);
}
