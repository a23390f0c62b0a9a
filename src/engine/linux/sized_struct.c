#include "engine/linux/sized_struct.h"

#include <errno.h>
#include <string.h>

long sized_struct_copy_in(guest_addr from, size_t size, size_t least_size, void *to,
                          size_t capacity)
{
    uint8_t bytes[PAGE_BYTES] = {0};

    if (size < least_size)
        return -EINVAL;
    if (size > sizeof bytes)
        return -E2BIG;
    if (!guest_read(from, bytes, size))
        return -EFAULT;
    for (size_t i = capacity; i < size; i++)
        if (bytes[i])
            return -E2BIG;
    memcpy(to, bytes, capacity);
    return 0;
}
