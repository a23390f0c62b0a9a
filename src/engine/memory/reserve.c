#include "engine/memory/reserve.h"

#include <sys/mman.h>

#include "base/error.h"
#include "engine/memory/guest.h"

void *reserve_memory(uintptr_t address, size_t size, int protection, int flags, enum guard guard)
{
    flags |= MAP_ANONYMOUS | MAP_NORESERVE;
    if (address && !(flags & MAP_FIXED))
        flags |= MAP_FIXED_NOREPLACE;

    void *memory = mmap((void *)address, size, protection, flags, -1, 0);
    if (memory == MAP_FAILED)
        die_errno("cannot reserve %zu MiB of address space (steady needs `ulimit -v unlimited`, "
                  "`ulimit -d unlimited` and a vm.overcommit_memory of 0 or 1)",
                  size >> 20);
    guard_memory(memory, size, protection, guard);
    return memory;
}

void reserve_populate(void *start, size_t size)
{
    enum {
        COLLAPSE = 25 /* Linux 6.1; it needs a page to be there already */
    };
    uintptr_t first = ALIGN_DOWN((uintptr_t)start, PAGE_BYTES), end = (uintptr_t)start + size;

    for (uintptr_t from = first, to; from < end; from = to) {
        uintptr_t huge = ALIGN_DOWN(from, HUGE_PAGE_BYTES);

        to = MIN(huge + HUGE_PAGE_BYTES, end);
        if (to - from >= HUGE_PAGE_WORTHY_BYTES) {
            madvise((void *)from, PAGE_BYTES, MADV_POPULATE_WRITE);
            madvise((void *)huge, HUGE_PAGE_BYTES, COLLAPSE);
        }
        madvise((void *)from, to - from, MADV_POPULATE_WRITE); /* Linux 5.14 */
    }
}
