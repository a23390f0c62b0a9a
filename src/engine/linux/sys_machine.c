/* What the virtual machine says of itself, its random bytes, and resource limits. */
#include <errno.h>
#include <string.h>
#include <sys/random.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "engine/linux/handlers.h"
#include "engine/machine/entropy.h"
#include "engine/machine/model.h"
#include "engine/task/process_timers.h"
#include "engine/task/remote.h"

long sys_uname(guest_addr address)
{
    static const struct utsname names = {
        .sysname = "Linux",
        .nodename = MODEL_HOST_NAME,
        .release = MODEL_KERNEL_RELEASE,
        .version = MODEL_KERNEL_VERSION,
        .machine = "x86_64",
        .domainname = MODEL_DOMAIN_NAME,
    };

    return guest_copy_out(address, &names, sizeof names);
}

long sys_sysinfo(guest_addr address)
{
    struct sysinfo info;

    memset(&info, 0, sizeof info);
    info.uptime = (clock_monotonic_ns() + NS_PER_SECOND - 1) / NS_PER_SECOND;
    info.totalram = MODEL_MEMORY_BYTES;
    info.freeram = MODEL_FREE_MEMORY_BYTES;
    info.procs = thread_total();
    info.mem_unit = 1;
    return guest_copy_out(address, &info, sizeof info);
}

long sys_getrandom(guest_addr address, size_t size, uint32_t flags)
{
    const uint32_t sources = GRND_RANDOM | GRND_INSECURE;

    if ((flags & ~(GRND_NONBLOCK | sources)) || (flags & sources) == sources)
        return -EINVAL;
    uint8_t bytes[PAGE_BYTES];
    size_t done = 0;

    for (size = MIN(size, INT32_MAX); done < size;) {
        size_t part = MIN(size - done, PAGE_BYTES - (address + done) % PAGE_BYTES);

        entropy_fill(bytes, part);
        if (!guest_write(address + done, bytes, part))
            return done ? (long)done : -EFAULT;
        done += part;
    }
    return done;
}

long sys_getcpu(guest_addr core_address, guest_addr node_address)
{
    const uint32_t core = thread_core(current), node = 0;

    if (core_address && !guest_write(core_address, &core, sizeof core))
        return -EFAULT;
    return node_address ? guest_copy_out(node_address, &node, sizeof node) : 0;
}

static long set_limit(struct process *process, uint32_t resource, struct rlimit limit)
{
    if (limit.rlim_cur > limit.rlim_max)
        return -EINVAL;
    if ((resource == RLIMIT_NOFILE && limit.rlim_max > MODEL_OPEN_FILES_CEILING) ||
        (limit.rlim_max > process->limits[resource].rlim_max &&
         !credentials_capable(CAP_SYS_RESOURCE)))
        return -EPERM;
    process->limits[resource] = limit;
    if (resource == RLIMIT_CPU)
        process_timers_follow_limit(process);
    if (resource == RLIMIT_STACK)
        remote_follow_stack_limit(process);
    return 0;
}

long sys_prlimit64(int pid, uint32_t resource, guest_addr new_address, guest_addr old_address)
{
    struct thread *thread = thread_find_or_current(pid);
    struct rlimit limit;

    if (new_address && !guest_read(new_address, &limit, sizeof limit))
        return -EFAULT;
    if (!thread)
        return -ESRCH;
    if (!credentials_may_inspect(&thread->process->credentials, CAP_SYS_RESOURCE))
        return -EPERM;
    if (resource >= RLIM_NLIMITS)
        return -EINVAL;
    struct rlimit old = thread->process->limits[resource];
    long error = new_address ? set_limit(thread->process, resource, limit) : 0;

    return error || !old_address ? error : guest_copy_out(old_address, &old, sizeof old);
}

long sys_getrlimit(uint32_t resource, guest_addr address)
{
    return address ? sys_prlimit64(0, resource, 0, address) : -EFAULT;
}

long sys_setrlimit(uint32_t resource, guest_addr address)
{
    return address ? sys_prlimit64(0, resource, address, 0) : -EFAULT;
}
