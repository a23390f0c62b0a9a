/* Preloaded under --layouts. With ASLR off the kernel always starts the heap at the same place, and
 * only the process itself can move it. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "native/helpers/protocol.h"

__attribute__((constructor)) static void move_heap(void)
{
    const char *digits = getenv(HEAP_OFFSET_VARIABLE);
    long offset = digits ? atol(digits) : 0;

    if (offset <= 0)
        return;
    (void)!sbrk(offset / HEAP_OFFSET_SCALE);
    /* Large allocations are mappings of their own, placed below this one. */
    (void)!mmap(NULL, offset % HEAP_OFFSET_SCALE * LAYOUT_PAGE_BYTES, PROT_NONE,
                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}
