/* Reading and writing the current guest's memory. A bad address is an error, never a crash. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint64_t guest_addr;

#define PAGE_BYTES 4096ULL

bool guest_read(guest_addr from, void *to, size_t size);
bool guest_write(guest_addr to, const void *from, size_t size);

/* If set, it is told of all that `guest_write` writes. */
extern void (*guest_write_observer)(const void *bytes, size_t size);

/* These return 0 or -EFAULT. */
long guest_copy_in(guest_addr from, void *to, size_t size);
long guest_copy_out(guest_addr to, const void *from, size_t size);

/* Returns the string's length, -EFAULT, or -ENAMETOOLONG if it does not fit with its NUL. */
long guest_read_string(guest_addr from, char *to, size_t capacity);

/* For handing guest memory straight to a host call: how many of the `size` bytes at `address` it
 * may read, or write. The second also tells the translator that code there may change, and holds
 * until the guest next runs or blocks. */
size_t guest_readable_bytes(guest_addr address, size_t size);
size_t guest_writable_bytes(guest_addr address, size_t size);

/* Whether a buffer lies in user space, mapped or not. Linux asks before it uses any of it. */
bool guest_is_user_range(guest_addr address, size_t size);

size_t guest_executable_bytes(guest_addr address, size_t size);

static inline void *guest_pointer(guest_addr address)
{
    return (void *)address;
}

/* Where a host fault at `host_pc` resumes if it came from one of the copies above, or else 0. */
uintptr_t guest_copy_recovery(uintptr_t host_pc);
