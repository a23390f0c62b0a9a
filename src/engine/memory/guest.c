#include "engine/memory/guest.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "base/macros.h"
#include "engine/memory/code_watch.h"
#include "engine/memory/layout.h"
#include "engine/memory/residence.h"
#include "engine/memory/space.h"

/* Divides a page, so that no piece of a string reads past its last one. */
#define PIECE_BYTES 128

/* A mapped page can still fault: it may lie beyond the end of its file. */
bool guest_copy(void *to, const void *from, size_t size);
extern const char guest_copy_failed[];

void (*guest_write_observer)(const void *bytes, size_t size);

uintptr_t guest_copy_recovery(uintptr_t host_pc)
{
    uintptr_t failed = (uintptr_t)guest_copy_failed;

    return host_pc >= (uintptr_t)guest_copy && host_pc < failed ? failed : 0;
}

bool guest_is_user_range(guest_addr address, size_t size)
{
    return size <= LAYOUT_USER_END && address <= LAYOUT_USER_END - size;
}

static size_t accessible_bytes(guest_addr address, size_t size, int any_of_protection)
{
    size_t reach = 0;

    while (reach < size) {
        const struct mapping *mapping = space_find(address + reach);

        if (UNLIKELY(!mapping) && space_grow_stack(address + reach))
            continue;
        if (!mapping || !(mapping->protection & any_of_protection))
            return reach;
        reach = mapping->end - address;
    }
    return size;
}

size_t guest_readable_bytes(guest_addr address, size_t size)
{
    size = accessible_bytes(address, size, PROT_READ | PROT_WRITE | PROT_EXEC);
    if (UNLIKELY(residence_is_tracked))
        residence_touch(address, address + size, false);
    return size;
}

size_t guest_executable_bytes(guest_addr address, size_t size)
{
    return accessible_bytes(address, size, PROT_EXEC);
}

size_t guest_writable_bytes(guest_addr address, size_t size)
{
    size = accessible_bytes(address, size, PROT_WRITE);
    code_watch_allow_writes(address, address + size);
    if (UNLIKELY(residence_is_tracked))
        residence_touch(address, address + size, true);
    return size;
}

bool guest_read(guest_addr from, void *to, size_t size)
{
    return guest_readable_bytes(from, size) == size && guest_copy(to, guest_pointer(from), size);
}

bool guest_write(guest_addr to, const void *from, size_t size)
{
    if (guest_writable_bytes(to, size) != size || !guest_copy(guest_pointer(to), from, size))
        return false;
    if (UNLIKELY(guest_write_observer))
        guest_write_observer(from, size);
    return true;
}

long guest_copy_in(guest_addr from, void *to, size_t size)
{
    return guest_read(from, to, size) ? 0 : -EFAULT;
}

long guest_copy_out(guest_addr to, const void *from, size_t size)
{
    return guest_write(to, from, size) ? 0 : -EFAULT;
}

long guest_read_string(guest_addr from, char *to, size_t capacity)
{
    for (size_t done = 0; done < capacity;) {
        size_t piece = MIN(PIECE_BYTES - (from + done) % PIECE_BYTES, capacity - done);

        if (!guest_read(from + done, to + done, piece))
            return -EFAULT;

        const char *end = memchr(to + done, 0, piece);
        if (end)
            return end - to;
        done += piece;
    }
    return -ENAMETOOLONG;
}
