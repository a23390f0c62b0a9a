#include "engine/memory/reserve.h"

#include <sys/mman.h>

#include "base/error.h"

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
