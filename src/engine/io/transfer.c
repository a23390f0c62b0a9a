/* The memory side of reads and writes: see `struct transfer`. */
#include <errno.h>
#include <limits.h>
#include <string.h>

#include "engine/io/file.h"
#include "engine/memory/residence.h"

/* What is left of the part in which the transfer stands. It must not be finished. */
static struct iovec next_piece(struct transfer *transfer)
{
    if (transfer->done < transfer->part_start || transfer->part >= transfer->part_count)
        transfer->part = transfer->part_start = 0;
    while (transfer->done - transfer->part_start >= transfer->parts[transfer->part].iov_len)
        transfer->part_start += transfer->parts[transfer->part++].iov_len;

    const struct iovec *part = &transfer->parts[transfer->part];
    size_t used = transfer->done - transfer->part_start;

    return (struct iovec){(char *)part->iov_base + used,
                          MIN(part->iov_len - used, transfer->size - transfer->done)};
}

static bool copy_piece(const struct transfer *transfer, void *piece, char *other, size_t size,
                       bool into_piece)
{
    if (transfer->in_engine) {
        memcpy(into_piece ? piece : other, into_piece ? other : piece, size);
        return true;
    }
    return into_piece ? guest_write((guest_addr)piece, other, size)
                      : guest_read((guest_addr)piece, other, size);
}

static long copy(struct transfer *transfer, char *other, size_t size, bool into_transfer)
{
    size_t start = transfer->done;

    size = MIN(size, transfer->size - start);
    for (size_t copied = 0; copied < size; copied = transfer->done - start) {
        struct iovec piece = next_piece(transfer);
        size_t step = MIN(piece.iov_len, size - copied);

        if (!copy_piece(transfer, piece.iov_base, other + copied, step, into_transfer)) {
            transfer->done = start;
            return -EFAULT;
        }
        transfer->done += step;
    }
    return size;
}

long transfer_put(struct transfer *transfer, const void *from, size_t size)
{
    return copy(transfer, (char *)from, size, true);
}

long transfer_get(struct transfer *transfer, void *to, size_t size)
{
    return copy(transfer, to, size, false);
}

long transfer_window(struct transfer *transfer, bool to_be_written, void **address)
{
    if (transfer->done == transfer->size)
        return 0;
    struct iovec piece = next_piece(transfer);

    *address = piece.iov_base;
    if (transfer->in_engine)
        return piece.iov_len;
    size_t usable = to_be_written ? guest_writable_bytes((guest_addr)*address, piece.iov_len)
                                  : guest_readable_bytes((guest_addr)*address, piece.iov_len);
    return usable ? (long)usable : -EFAULT;
}

long transfer_window_to_fill(struct transfer *transfer, void **address)
{
    if (transfer->done == transfer->size || transfer->in_engine)
        return transfer_window(transfer, true, address);

    struct iovec piece = next_piece(transfer);
    guest_addr start = (guest_addr)(*address = piece.iov_base);

    return (long)guest_writable_bytes(start, residence_limit_buffer(start, piece.iov_len))
               ?: -EFAULT;
}

void transfer_from_buffer(struct transfer *transfer, struct iovec *part, guest_addr buffer,
                          size_t size)
{
    size = MIN(size, TRANSFER_LIMIT_BYTES);
    *part = (struct iovec){guest_pointer(buffer), size};
    *transfer = (struct transfer){.parts = part, .part_count = 1, .size = size, .offset = -1};
}

void transfer_from_engine(struct transfer *transfer, struct iovec *part, void *buffer, size_t size)
{
    transfer_from_buffer(transfer, part, (guest_addr)buffer, size);
    transfer->in_engine = true;
}

long transfer_from_vector(struct transfer *transfer, struct iovec *parts, guest_addr vector,
                          uint64_t count)
{
    *transfer = (struct transfer){.parts = parts, .part_count = count, .offset = -1};
    if (count > IOV_MAX)
        return -EINVAL;
    if (count && !guest_read(vector, parts, count * sizeof *parts))
        return -EFAULT;
    for (size_t i = 0; i < count; i++) {
        if (parts[i].iov_len > SSIZE_MAX)
            return -EINVAL;
        parts[i].iov_len = MIN(parts[i].iov_len, TRANSFER_LIMIT_BYTES - transfer->size);
        if (!guest_is_user_range((guest_addr)parts[i].iov_base, parts[i].iov_len))
            return -EFAULT;
        transfer->size += parts[i].iov_len;
    }
    return 0;
}
