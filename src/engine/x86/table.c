#include "engine/x86/table.h"

#include <sys/mman.h>

#include "base/error.h"
#include "engine/memory/reserve.h"
#include "engine/memory/shared.h"
#include "engine/x86/switch.h"

#define ENTRIES ((const uint8_t **)LAYOUT_TABLE)
#define ENTRIES_PER_PAGE (PAGE_BYTES / sizeof *ENTRIES)
#define SLICES_BYTES TIB

static char *slices;
static RUN_SHARED size_t slices_used_bytes;

static size_t bytes_for(guest_addr start, guest_addr end)
{
    return (end - start) * sizeof *ENTRIES;
}

void table_init(void)
{
    reserve_memory(LAYOUT_TABLE, bytes_for(0, LAYOUT_LOW_END), PROT_READ | PROT_WRITE, MAP_PRIVATE);
    madvise(ENTRIES, bytes_for(0, LAYOUT_LOW_END), MADV_NOHUGEPAGE);
    slices = reserve_memory(0, SLICES_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED);
    madvise(slices, SLICES_BYTES, MADV_NOHUGEPAGE);
}

bool table_set(guest_addr address, const uint8_t *host)
{
    /* An exchange, since a read and then a write of a new page would fault twice. */
    if (!table_covers(address) || __atomic_exchange_n(&ENTRIES[address], host, __ATOMIC_RELAXED))
        return false;

    const uint8_t **page = &ENTRIES[ALIGN_DOWN(address, ENTRIES_PER_PAGE)];
    for (size_t i = 0; i < ENTRIES_PER_PAGE; i++)
        page[i] = switch_miss;
    ENTRIES[address] = host;
    return true;
}

void table_unset(guest_addr address)
{
    table_set(address, switch_miss);
}

void *table_new_slice(guest_addr start, guest_addr end)
{
    if (bytes_for(start, end) > SLICES_BYTES - slices_used_bytes)
        return NULL;

    void *slice = slices + slices_used_bytes;
    slices_used_bytes += bytes_for(start, end);
    return slice;
}

void table_attach_slice(void *slice, guest_addr start, guest_addr end)
{
    /* With no old size, this makes a second view. */
    if (mremap(slice, 0, bytes_for(start, end), MREMAP_MAYMOVE | MREMAP_FIXED, &ENTRIES[start]) ==
        MAP_FAILED)
        die_errno("cannot map a part of the jump table");
}

void table_detach_slice(guest_addr start, guest_addr end)
{
    reserve_memory((uintptr_t)&ENTRIES[start], bytes_for(start, end), PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_FIXED);
    madvise(&ENTRIES[start], bytes_for(start, end), MADV_NOHUGEPAGE);
}

void table_clear_slices(void)
{
    if (madvise(slices, slices_used_bytes, MADV_REMOVE))
        die_errno("cannot clear the jump table");
}
