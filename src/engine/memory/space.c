#include "engine/memory/space.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "base/error.h"
#include "engine/memory/code_watch.h"
#include "engine/memory/layout.h"
#include "engine/memory/mappings.h"
#include "engine/memory/placement.h"
#include "engine/memory/residence.h"

#define PROTECTIONS (PROT_READ | PROT_WRITE | PROT_EXEC)
#define STACK_GUARD_BYTES MIB
#define HUGE_PAGE_BYTES (2 * MIB)

const char SPACE_STACK[] = "[stack]";
static const char HEAP[] = "[heap]";

static guest_addr heap_start, heap_break;
static uint64_t stack_limit_bytes;

void space_init(uint64_t seed)
{
    placement_init(seed);
    heap_start = heap_break = placement_of_heap();
}

int space_host_protection(int guest_protection)
{
    return (guest_protection & PROT_WRITE) | (guest_protection & PROTECTIONS ? PROT_READ : 0);
}

/* After a host call has failed. The guest's own limits were checked, so a lack of room is the
 * host's, and must not pass for the guest's. */
static long host_error(void)
{
    if (errno == ENOMEM)
        die_errno("the host has no room for the program's mappings; raise vm.max_map_count");
    return -errno;
}

/* Rounds the size up to pages. False if the range is misaligned or not in user space. */
static bool round_range(guest_addr start, uint64_t *size)
{
    if (start % PAGE_BYTES || *size > LAYOUT_USER_END)
        return false;
    *size = ALIGN_UP(*size, PAGE_BYTES);
    return start <= LAYOUT_USER_END - *size;
}

/* Outside the guest's own ranges, checks that each hole is a hole on the host too. */
static bool is_clear_of_engine(guest_addr start, guest_addr end)
{
    if (placement_is_guest_range(start, end))
        return true;
    while (start < end) {
        const struct mapping *next = space_next(start);
        guest_addr hole_end = next ? MIN(next->start, end) : end;

        if (hole_end > start) {
            if (mmap(guest_pointer(start), hole_end - start, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == MAP_FAILED)
                return false;
            munmap(guest_pointer(start), hole_end - start);
        }
        start = next ? next->end : end;
    }
    return true;
}

static long check_fixed_place(guest_addr start, uint64_t size, bool may_replace)
{
    if (start % PAGE_BYTES)
        return -EINVAL;
    if (start > LAYOUT_USER_END - size)
        return -ENOMEM;
    if (start < LAYOUT_LOWEST)
        return -EPERM;
    if (!may_replace && !mappings_are_free(start, start + size))
        return -EEXIST;
    return is_clear_of_engine(start, start + size) ? (long)start : -ENOMEM;
}

static long choose_place(guest_addr hint, uint64_t size, int protection, int flags)
{
    if (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE))
        return check_fixed_place(hint, size, !(flags & MAP_FIXED_NOREPLACE));

    guest_addr place = ALIGN_DOWN(hint, PAGE_BYTES);
    if (placement_is_guest_range(place, place + size) && mappings_are_free(place, place + size))
        return (long)place;
    /* Loaders map a whole library privately and read-only first, and its code over that. */
    if (flags & MAP_32BIT)
        place = placement_below_2_gib(size);
    else if (protection & PROT_EXEC || !(flags & (MAP_ANONYMOUS | MAP_SHARED)) ||
             flags & MAP_DENYWRITE)
        place = placement_of_code(size);
    else
        place = placement_of_data(size);
    return place ? (long)place : -ENOMEM;
}

static void record(const struct mapping *mapping)
{
    code_watch_forget(mapping->start, mapping->end);
    mappings_add(mapping);
    code_watch_new_view(mapping);
    residence_guard(mapping->start, mapping->end);
}

long space_map(guest_addr hint, uint64_t size, int protection, int flags,
               const struct map_source *source, uint64_t offset)
{
    if (size == 0 || offset % PAGE_BYTES)
        return -EINVAL;
    if (!round_range(0, &size) || mappings_count() >= MAPPINGS_LIMIT)
        return -ENOMEM;
    flags = source ? flags & ~MAP_ANONYMOUS : flags | MAP_ANONYMOUS;

    long start = choose_place(hint, size, protection, flags);
    if (start < 0)
        return start;

    struct mapping mapping = {
        .start = start,
        .end = start + size,
        .protection = protection & PROTECTIONS,
        .shared = flags & MAP_SHARED,
        .offset = source ? offset : 0,
        .ever_writable = protection & PROT_WRITE,
    };
    /* MAP_NORESERVE, since the host's free memory must not show. */
    int host_flags = (mapping.shared ? MAP_SHARED : MAP_PRIVATE) | MAP_FIXED | MAP_NORESERVE |
                     (flags & (MAP_ANONYMOUS | MAP_POPULATE));

    if (source && !(mapping.backing = backing_for_file(source)))
        return -errno;
    if (mmap(guest_pointer(start), size, space_host_protection(protection), host_flags,
             source ? source->host_fd : -1, (off_t)mapping.offset) == MAP_FAILED)
        return host_error();
    if (!source && mapping.shared)
        mapping.backing = backing_for_anonymous();
    mapping.version = mapping.backing ? mapping.backing->version : 0;
    residence_forget(mapping.start, mapping.end);
    record(&mapping);
    if (flags & MAP_POPULATE)
        residence_populate(mapping.start, mapping.end);
    return start;
}

long space_unmap(guest_addr start, uint64_t size)
{
    if (size == 0 || !round_range(start, &size))
        return -EINVAL;

    guest_addr end = start + size;
    const struct mapping *around = space_find(start);
    if (around && around->start < start && end < around->end && mappings_count() >= MAPPINGS_LIMIT)
        return -ENOMEM;
    code_watch_forget(start, end);
    /* A mapping at a time, since the holes may hold the engine. */
    for (const struct mapping *mapping = space_next(start); mapping && mapping->start < end;
         mapping = space_next(mapping->end)) {
        guest_addr first = MAX(start, mapping->start);

        if (munmap(guest_pointer(first), MIN(end, mapping->end) - first))
            return host_error();
    }
    mappings_remove(start, end);
    residence_forget(start, end);
    return 0;
}

static void set_protection(struct mapping *mapping, uint64_t protection)
{
    mapping->protection = (int)protection;
    mapping->ever_writable |= (protection & PROT_WRITE) != 0;
}

long space_protect(guest_addr start, uint64_t size, int protection)
{
    enum {
        PROT_SEM_BIT = 8
    };

    if (start % PAGE_BYTES || protection & ~(PROTECTIONS | PROT_SEM_BIT | PROT_GROWSDOWN))
        return -EINVAL;
    if (!round_range(start, &size) || mappings_count() >= MAPPINGS_LIMIT)
        return -ENOMEM;

    guest_addr end = start + size;
    const struct mapping *mapping = space_find(start);
    if (protection & PROT_GROWSDOWN && mapping) {
        if (mapping->label != SPACE_STACK)
            return -EINVAL;
        start = mapping->start;
    }
    protection &= PROTECTIONS;
    for (guest_addr stop; start < end; start = stop) {
        if (!(mapping = space_find(start)))
            return -ENOMEM;
        stop = MIN(end, mapping->end);
        if (mapping->protection == protection)
            continue;
        if (mprotect(guest_pointer(start), stop - start, space_host_protection(protection)))
            return host_error();
        code_watch_forget(start, stop);
        mappings_change(start, stop, set_protection, protection);
        code_watch_new_view(space_find(start));
        residence_guard(start, stop);
    }
    return 0;
}

static long choose_remap_place(guest_addr start, uint64_t old_size, uint64_t new_size, int flags,
                               guest_addr new_start)
{
    if (flags & MREMAP_FIXED) {
        if (new_start < start + old_size && start < new_start + new_size)
            return -EINVAL;
        return check_fixed_place(new_start, new_size, true);
    }
    if (!(flags & MREMAP_DONTUNMAP) && placement_is_guest_range(start, start + new_size) &&
        mappings_are_free(start + old_size, start + new_size))
        return (long)start;
    return flags & MREMAP_MAYMOVE ? choose_place(0, new_size, PROT_NONE, MAP_ANONYMOUS) : -ENOMEM;
}

/* The host may keep apart what the guest sees as one mapping, and then refuses to move it whole. */
static bool move_on_host(guest_addr from, uint64_t old_size, uint64_t new_size, int flags,
                         guest_addr to)
{
    if (from != to)
        flags |= MREMAP_MAYMOVE | MREMAP_FIXED;
    if (mremap(guest_pointer(from), old_size, new_size, flags, guest_pointer(to)) != MAP_FAILED)
        return true;
    if (errno != EFAULT || old_size <= PAGE_BYTES)
        return false;

    uint64_t half = ALIGN_DOWN(old_size / 2, PAGE_BYTES);
    return move_on_host(from, half, half, flags, to) &&
           move_on_host(from + half, old_size - half, new_size - half, flags, to + half);
}

long space_remap(guest_addr start, uint64_t old_size, uint64_t new_size, int flags,
                 guest_addr new_start)
{
    bool must_move = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP);

    if (flags & ~(MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP) ||
        (must_move && !(flags & MREMAP_MAYMOVE)) || !round_range(start, &old_size) ||
        !round_range(0, &new_size) || new_size == 0 ||
        (flags & MREMAP_DONTUNMAP && old_size != new_size))
        return -EINVAL;
    if (!space_find(start))
        return -EFAULT;
    if (new_size < old_size) {
        space_unmap(start + new_size, old_size - new_size);
        old_size = new_size;
    }
    if (new_size == old_size && !must_move)
        return (long)start;

    struct mapping moved = *space_find(start);
    if (start + old_size > moved.end)
        return -EFAULT;
    if (old_size == 0 && !moved.shared)
        return -EINVAL;
    if (mappings_count() >= MAPPINGS_LIMIT)
        return -ENOMEM;

    long place = choose_remap_place(start, old_size, new_size, flags, new_start);
    if (place < 0)
        return place;
    code_watch_allow_writes(start, start + MAX(old_size, PAGE_BYTES));
    residence_guard(start, start + old_size);
    if (!move_on_host(start, old_size, new_size, flags & MREMAP_DONTUNMAP, place))
        return host_error();
    code_watch_forget(start, start + old_size);
    if (!(flags & MREMAP_DONTUNMAP))
        mappings_remove(start, start + old_size);
    residence_forget((guest_addr)place == start ? start + old_size : (guest_addr)place,
                     place + new_size);
    residence_move(start, old_size, place);
    moved.offset += moved.backing ? start - moved.start : 0;
    moved.start = place;
    moved.end = place + new_size;
    record(&moved);
    return place;
}

static void set_not_inherited(struct mapping *mapping, uint64_t value)
{
    mapping->not_inherited = value;
}

static long advise_part(const struct mapping *mapping, guest_addr start, guest_addr end, int advice)
{
    switch (advice) {
    case MADV_FREE: /* when the host would take the pages depends on its load: it never does */
        return mapping->backing ? -EINVAL : 0;
    case MADV_HUGEPAGE:
    case MADV_NOHUGEPAGE: /* for speed alone, so the host's answer does not matter */
        madvise(guest_pointer(start), end - start, advice);
        return 0;
    case MADV_DONTFORK:
    case MADV_DOFORK:
        mappings_change(start, end, set_not_inherited, advice == MADV_DONTFORK);
        break;
    case MADV_REMOVE:
        backing_prepare_change();
        if (mapping->backing)
            code_watch_backing_changed(mapping->backing);
        /* fall through */
    case MADV_DONTNEED:
        code_watch_allow_writes(start, end);
        code_watch_forget(start, end);
        residence_forget(start, end);
        residence_guard(start, end);
        break;
    case MADV_WIPEONFORK:
    case MADV_KEEPONFORK:
        break;
    default:
        return 0;
    }
    return madvise(guest_pointer(start), end - start, advice) ? -errno : 0;
}

/* The advice that Linux 5.10 knows. */
static bool is_advice(int advice)
{
    return (advice >= MADV_NORMAL && advice <= MADV_DONTNEED) ||
           (advice >= MADV_FREE && advice <= MADV_PAGEOUT);
}

long space_advise(guest_addr start, uint64_t size, int advice)
{
    if (!is_advice(advice) || !round_range(start, &size))
        return -EINVAL;

    const struct mapping *mapping;
    guest_addr end = start + size;
    for (guest_addr at = start; at < end && (mapping = space_next(at)) && mapping->start < end;) {
        guest_addr first = MAX(at, mapping->start);
        long error = advise_part(mapping, first, at = MIN(end, mapping->end), advice);

        if (error)
            return error;
    }
    return space_is_mapped(start, size) ? 0 : -ENOMEM;
}

void space_drop_not_inherited(void)
{
    const struct mapping *mapping;

    for (guest_addr at = 0; (mapping = space_next(at));) {
        at = mapping->end;
        if (mapping->not_inherited)
            space_unmap(mapping->start, at - mapping->start);
    }
}

long space_map_labelled(guest_addr start, uint64_t size, int protection, const char *label)
{
    struct mapping mapping = {
        .start = start, .end = start + size, .protection = protection, .label = label};

    if (!placement_is_guest_range(start, mapping.end) ||
        mmap(guest_pointer(start), size, space_host_protection(protection),
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE | MAP_NORESERVE, -1,
             0) == MAP_FAILED)
        return -ENOMEM;
    mappings_add(&mapping);
    residence_guard(start, mapping.end);
    return 0;
}

guest_addr space_set_break(guest_addr wanted)
{
    if (wanted < heap_start || wanted > LAYOUT_MAPPINGS)
        return heap_break;

    /* The seed starts the heap inside a page, which is mapped only once the heap has bytes. */
    guest_addr first = ALIGN_DOWN(heap_start, PAGE_BYTES);
    guest_addr old_end = heap_break == heap_start ? first : ALIGN_UP(heap_break, PAGE_BYTES);
    guest_addr new_end = wanted == heap_start ? first : ALIGN_UP(wanted, PAGE_BYTES);

    if (new_end < old_end)
        space_unmap(new_end, old_end - new_end);
    if (new_end > old_end &&
        space_map_labelled(old_end, new_end - old_end, PROT_READ | PROT_WRITE, HEAP))
        return heap_break;
    return heap_break = wanted;
}

bool space_grow_stack(guest_addr address)
{
    const struct mapping *stack = space_next(address);

    if (!stack || stack->label != SPACE_STACK || address >= stack->start ||
        placement_of_stack_pointer() - address > MIN(stack_limit_bytes, SPACE_LARGEST_STACK_BYTES))
        return false;

    guest_addr start = ALIGN_DOWN(address, PAGE_BYTES);
    return mappings_are_free(start - STACK_GUARD_BYTES, stack->start) &&
           !space_map_labelled(start, stack->start - start, stack->protection, SPACE_STACK);
}

static bool is_zero_page(guest_addr page)
{
    static const char zeroes[PAGE_BYTES];

    if (!residence_has(page))
        return true;
    residence_touch(page, page + 1, false);
    return memcmp(guest_pointer(page), zeroes, PAGE_BYTES) == 0;
}

/* More of the stack is mapped than Linux would have grown, so what has never been used has to go.
 */
void space_limit_stack(uint64_t limit_bytes, guest_addr in_use)
{
    guest_addr top = placement_of_stack_pointer();
    const struct mapping *stack = space_find(top);

    stack_limit_bytes = limit_bytes;
    if (!stack || stack->label != SPACE_STACK || !stack->protection ||
        top - stack->start <= limit_bytes)
        return;

    guest_addr start = stack->start, end = start;
    guest_addr kept = MIN(top - limit_bytes, in_use >= start ? in_use : top);

    while (end + 2 * PAGE_BYTES <= kept && is_zero_page(end))
        end += PAGE_BYTES;
    if (end > start)
        space_unmap(start, end - start);
}

uint64_t space_outgrown_stack_limit(guest_addr address)
{
    const struct mapping *stack = space_next(address);

    return stack && stack->label == SPACE_STACK && address < stack->start &&
                   stack->start - address < SPACE_LARGEST_STACK_BYTES / 16
               ? stack_limit_bytes
               : 0;
}

/* Where the host may have used a huge page, its answer says too much: so there a page also has to
 * hold something. */
bool space_is_resident(guest_addr page)
{
    const struct mapping *mapping = space_find(page);
    guest_addr huge = ALIGN_DOWN(page, HUGE_PAGE_BYTES);
    unsigned char present = 0;

    if (mapping->backing && mapping->backing->path)
        return true;
    if (mincore(guest_pointer(page), PAGE_BYTES, &present) < 0 || !(present & 1))
        return false;
    return huge < mapping->start || huge + HUGE_PAGE_BYTES > mapping->end || !mapping->protection ||
           !is_zero_page(page);
}
