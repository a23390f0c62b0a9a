/* Programs that count themselves. */
#include <errno.h>

#include "engine/io/descriptors.h"
#include "engine/io/perf_event.h"
#include "engine/linux/handlers.h"
#include "engine/linux/sized_struct.h"
#include "engine/machine/outcome.h"

static long read_attributes(guest_addr address, struct perf_event_attr *attributes)
{
    uint32_t size;

    if (!guest_read(address + offsetof(struct perf_event_attr, size), &size, sizeof size))
        return -EFAULT;

    long error = sized_struct_copy_in(address, size ?: PERF_ATTR_SIZE_VER0, PERF_ATTR_SIZE_VER0,
                                      attributes, PERF_ATTR_SIZE_VER6);

    if (error != -E2BIG && error != -EINVAL)
        return error;
    size = PERF_ATTR_SIZE_VER6;
    guest_write(address + offsetof(struct perf_event_attr, size), &size, sizeof size);
    return -E2BIG;
}

static long refuse(const char *use)
{
    caveat(CAVEAT_UNMODELLED_CALL,
           "perf_event_open failed with EOPNOTSUPP, since %s is not modelled; count threads, or "
           "use `steady profile`",
           use);
    return -EOPNOTSUPP;
}

long sys_perf_event_open(guest_addr address, int tid, int core, int leader_fd, uint64_t flags)
{
    struct perf_event_attr attributes = {0};
    struct file *leader = descriptor_file(leader_fd), *created = NULL;
    struct thread *target = thread_find_or_current(tid);
    long error = read_attributes(address, &attributes);

    if (flags & ~(PERF_FLAG_FD_CLOEXEC | PERF_FLAG_FD_NO_GROUP))
        return -EINVAL;
    if (error)
        return error;
    if (leader_fd != -1 && !leader)
        return -EBADF;
    if (tid == -1) /* a whole core, which perf_event_paranoid forbids */
        return core == -1 ? -EINVAL : -EACCES;
    if (!target || target->exited)
        return -ESRCH;
    if (core != -1 || attributes.sample_period)
        return refuse(core != -1 ? "counting on one core" : "sampling");
    error = perf_event_create(&attributes, target, flags & PERF_FLAG_FD_NO_GROUP ? NULL : leader,
                              &created);
    return error ?: descriptor_install(created, flags & PERF_FLAG_FD_CLOEXEC);
}
