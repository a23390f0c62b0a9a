/* process_vm_readv and process_vm_writev. */
#include <errno.h>
#include <limits.h>

#include "engine/io/file.h"
#include "engine/linux/handlers.h"
#include "engine/task/remote.h"

/* Stops at the first page that is out of reach. */
static long copy_parts(const struct thread *thread, struct transfer *local,
                       const struct transfer *remote, bool writes)
{
    uint8_t bytes[PAGE_BYTES];
    long total = 0;

    for (size_t i = 0; i < remote->part_count; i++) {
        guest_addr next = (guest_addr)remote->parts[i].iov_base;
        guest_addr end = next + remote->parts[i].iov_len;

        while (next < end && local->done < local->size) {
            size_t size =
                MIN(MIN(end - next, local->size - local->done), PAGE_BYTES - next % PAGE_BYTES);
            bool copied = writes ? transfer_get(local, bytes, size) >= 0 &&
                                       remote_write(thread, next, bytes, size, false)
                                 : remote_read(thread, next, bytes, size, false) &&
                                       transfer_put(local, bytes, size) >= 0;

            if (!copied)
                return total ? total : -EFAULT;
            next += size;
            total += size;
        }
    }
    return total;
}

static long copy_memory(int pid, guest_addr local_vector, uint64_t local_count,
                        guest_addr remote_vector, uint64_t remote_count, bool writes)
{
    struct iovec local_parts[IOV_MAX], remote_parts[IOV_MAX];
    const struct thread *thread = thread_find(pid);
    struct transfer local, remote;
    long error = transfer_from_vector(&local, local_parts, local_vector, local_count);

    if (error || (error = transfer_from_vector(&remote, remote_parts, remote_vector, remote_count)))
        return error;
    if (!thread || !remote_thread(thread->process))
        return process_is_outside(pid) ? -EPERM : -ESRCH;
    if (thread->process != current->process &&
        !credentials_may_inspect(&thread->process->credentials, CAP_SYS_PTRACE))
        return -EPERM;
    return copy_parts(remote_thread(thread->process), &local, &remote, writes);
}

long sys_process_vm_readv(int pid, guest_addr local, uint64_t local_count, guest_addr remote,
                          uint64_t remote_count, uint64_t flags)
{
    return flags ? -EINVAL : copy_memory(pid, local, local_count, remote, remote_count, false);
}

long sys_process_vm_writev(int pid, guest_addr local, uint64_t local_count, guest_addr remote,
                           uint64_t remote_count, uint64_t flags)
{
    return flags ? -EINVAL : copy_memory(pid, local, local_count, remote, remote_count, true);
}
