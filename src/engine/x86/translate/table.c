/* Implements code/table.h. GS points between the two tables.
 *
 * - Jumps: `gs:[r10*9]`. An odd stride leaves no wild target whose top bits drop out.
 * - Paired returns: `gs:[~r10*5]`. These are packed tighter, since there are many more: an entry is
 *   five bytes, and reads as wild if the next one is in use, which that of a real call never is.
 *
 * A page is zero until used. A branch to 0 or a wild address faults, and counts as a miss. In a
 * page of jumps that is in use, empty entries lead to TABLE_MISS, which is much cheaper. */
#include "engine/code/table.h"

#include <sys/mman.h>
#include <x86intrin.h>

#include "base/error.h"
#include "engine/code/arena.h"
#include "engine/code/gate.h"
#include "engine/memory/reserve.h"
#include "engine/memory/shared.h"
#include "engine/x86/emit/emit.h"
#include "engine/x86/emit/slots.h"
#include "engine/x86/state/switch.h"

#define SLICES_BYTES TIB

enum {
    JUMP_STRIDE = 9,
    RETURN_STRIDE = 5
};

struct table_part {
    char *start;
    size_t size;
};

static char misses[PAGE_BYTES]; /* empty entries of jumps */
static char *slices;
static RUN_SHARED size_t slices_used_bytes;

static uintptr_t base_of(enum code_form form)
{
    return form == FORM_FIRST ? LAYOUT_TABLE : LAYOUT_SECOND_TABLE;
}

static struct table_part jumps_of(enum code_form form, guest_addr start, guest_addr end)
{
    return (struct table_part){(char *)(base_of(form) + start * JUMP_STRIDE),
                               (end - start) * JUMP_STRIDE};
}

static struct table_part returns_of(guest_addr start, guest_addr end)
{
    return (struct table_part){(char *)(LAYOUT_TABLE - end * RETURN_STRIDE),
                               (end - start) * RETURN_STRIDE};
}

static void map_empty(struct table_part part, int flags)
{
    reserve_memory((uintptr_t)part.start, part.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | flags,
                   GUARD_READABLE);
    madvise(part.start, part.size, MADV_NOHUGEPAGE);
}

void table_init(void)
{
    map_empty(jumps_of(FORM_FIRST, LAYOUT_LOWEST, LAYOUT_LOW_END), 0);
    map_empty(jumps_of(FORM_SECOND, LAYOUT_LOWEST, LAYOUT_LOW_END), 0);
    map_empty(returns_of(LAYOUT_LOWEST, LAYOUT_LOW_END), 0);
    slices = reserve_memory(0, SLICES_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, GUARD_READABLE);
    madvise(slices, SLICES_BYTES, MADV_NOHUGEPAGE);
    for (size_t at = 0; at + JUMP_STRIDE <= PAGE_BYTES; at += JUMP_STRIDE)
        memcpy(&misses[at], &(uint64_t){TABLE_MISS}, sizeof(uint64_t));
    SLOTS->to_estimates = (uintptr_t)switch_estimates;
    SLOTS->to_exit = (uintptr_t)switch_exit;
    SLOTS->to_miss = (uintptr_t)switch_miss;
    emit_jump_through(&(struct emitter){.at = (uint8_t *)TABLE_MISS}, &SLOTS->to_miss);
}

void table_use(enum code_form form)
{
    switch_use_table(base_of(form));
}

/* A load across two lines takes them one after the other. None takes as long as this. */
static void outlast_split_loads(void)
{
    enum {
        TICKS = 4000
    };

    _mm_mfence();
    for (uint64_t start = __rdtsc(); __rdtsc() - start < TICKS;)
        continue;
}

/* Another process may be reading the entry, and must find the old value, the new one, or one that
 * faults, as any does with this last byte. */
ALWAYS_INLINE void put_entry(char *entry, size_t size, uint64_t value)
{
    volatile char *last = &entry[size - 1];
    bool is_split = crosses_line(entry, size);

    if (!gate_has_company()) {
        memcpy(entry, &value, size);
        return;
    }
    *last = 0x40;
    if (is_split)
        outlast_split_loads();
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    memcpy(entry, &value, size - 1);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (is_split)
        outlast_split_loads();
    *last = (char)(value >> 8 * (size - 1));
}

/* Entries that lie across two pages are left out: they belong to neither. A reader may see any mix
 * of the new bytes and the old zeroes, since only the whole of TABLE_MISS leads to code. */
static void fill_page_around(char *entry)
{
    size_t offset = (uintptr_t)entry % PAGE_BYTES, first = offset % JUMP_STRIDE;

    memcpy(entry - offset + first, misses, (PAGE_BYTES - first) / JUMP_STRIDE * JUMP_STRIDE);
}

void table_set_jump(enum code_form form, guest_addr address, const uint8_t *translation)
{
    char *entry = jumps_of(form, address, address + 1).start;
    uint64_t old;

    if (!table_covers(address))
        return;
    /* The spare byte first, since a read and then a write of a new page would fault twice. */
    entry[JUMP_STRIDE - 1] = 0;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    memcpy(&old, entry, sizeof old);
    if (!old && (uintptr_t)entry % PAGE_BYTES <= PAGE_BYTES - JUMP_STRIDE)
        fill_page_around(entry);
    put_entry(entry, sizeof old, translation ? (uintptr_t)translation : TABLE_MISS);
}

void table_set_return(guest_addr address, const uint8_t *translation)
{
    uint64_t entry = translation ? (uintptr_t)translation : TABLE_MISS;

    if (table_covers(address))
        put_entry(returns_of(address, address + 1).start, RETURN_STRIDE, entry);
}

char *table_new_slice(guest_addr start, guest_addr end)
{
    size_t size = jumps_of(FORM_FIRST, start, end).size + returns_of(start, end).size;

    if (size > SLICES_BYTES - slices_used_bytes)
        return NULL;
    slices_used_bytes += size;
    return slices + slices_used_bytes - size;
}

/* With no old size, `mremap` makes a second view. */
static void map_view(char *slice, struct table_part part)
{
    if (mremap(slice, 0, part.size, MREMAP_MAYMOVE | MREMAP_FIXED, part.start) == MAP_FAILED)
        die_errno("cannot map a part of the jump table");
}

void table_attach_slice(enum code_form form, char *slice, guest_addr start, guest_addr end,
                        bool with_returns)
{
    map_view(slice, jumps_of(form, start, end));
    if (with_returns)
        map_view(slice + jumps_of(form, start, end).size, returns_of(start, end));
}

void table_detach_slice(enum code_form form, guest_addr start, guest_addr end)
{
    map_empty(jumps_of(form, start, end), MAP_FIXED);
    if (form == FORM_FIRST)
        map_empty(returns_of(start, end), MAP_FIXED);
}

void table_clear_slices(void)
{
    if (madvise(slices, slices_used_bytes, MADV_REMOVE))
        die_errno("cannot clear the jump table");
}
