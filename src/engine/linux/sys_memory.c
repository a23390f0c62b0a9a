/* The calls that change or describe the address space. */
#include <errno.h>
#include <linux/membarrier.h>
#include <linux/mempolicy.h>
#include <string.h>
#include <sys/mman.h>

#include "engine/io/descriptors.h"
#include "engine/linux/handlers.h"
#include "engine/machine/model.h"
#include "engine/machine/outcome.h"
#include "engine/memory/placement.h"
#include "engine/memory/space.h"
#include "engine/task/process.h"

#define MOST_NODES (8 * PAGE_BYTES)

static bool exceeds_limit(uint64_t more_bytes)
{
    uint64_t limit = current->process->limits[RLIMIT_AS].rlim_cur;

    return more_bytes > limit || space_total_bytes() > limit - more_bytes;
}

/* Linux's heuristic: only what could never be backed is refused. */
static bool overcommits(uint64_t size, int protection, int flags)
{
    return protection & PROT_WRITE && !(flags & MAP_NORESERVE) && size > MODEL_MEMORY_BYTES;
}

/* A source without a host descriptor is anonymous memory, as from /dev/zero. */
static long find_source(int fd, int protection, int flags, struct map_source *source)
{
    struct file *file = descriptor_file(fd);

    if (!file)
        return -EBADF;
    if (flags & MAP_HUGETLB)
        return -EINVAL;
    if ((flags & MAP_TYPE) == MAP_SHARED_VALIDATE && flags & MAP_SYNC)
        return -EOPNOTSUPP;
    if (!file_is_readable(file) ||
        (flags & MAP_SHARED && protection & PROT_WRITE && !file_is_writable(file)))
        return -EACCES;
    source->may_write = flags & MAP_SHARED && file_is_writable(file);
    source->is_writable = source->may_write && protection & PROT_WRITE;
    return file->ops->map ? file->ops->map(file, source) : -ENODEV;
}

static void note_refused_place(guest_addr start, uint64_t size)
{
    if (guest_is_user_range(start, size) && !placement_is_guest_range(start, start + size))
        caveat(CAVEAT_FIXED_ADDRESS,
               "the program could not map memory at %#lx, which steady keeps for itself; let it "
               "choose another address",
               start);
}

long sys_mmap(guest_addr hint, uint64_t size, int protection, int flags, int fd, uint64_t offset)
{
    struct map_source source = {.host_fd = -1};
    int type = flags & MAP_TYPE;
    long result = flags & MAP_ANONYMOUS ? 0 : find_source(fd, protection, flags, &source);

    if (result)
        return result;
    if (type != MAP_PRIVATE && type != MAP_SHARED &&
        (type != MAP_SHARED_VALIDATE || flags & MAP_ANONYMOUS))
        return -EINVAL;
    if (flags & MAP_HUGETLB || (!(flags & MAP_FIXED) && exceeds_limit(size)) ||
        ((source.host_fd < 0 || type == MAP_PRIVATE) && overcommits(size, protection, flags)))
        return -ENOMEM;
    result = space_map(hint, size, protection, flags, source.host_fd < 0 ? NULL : &source, offset);
    if (result == -ENOMEM && flags & (MAP_FIXED | MAP_FIXED_NOREPLACE))
        note_refused_place(hint, size);
    return result;
}

long sys_munmap(guest_addr start, uint64_t size)
{
    return space_unmap(start, size);
}

long sys_mprotect(guest_addr start, uint64_t size, int protection)
{
    return space_protect(start, size, protection);
}

long sys_pkey_mprotect(guest_addr start, uint64_t size, int protection, int key)
{
    return key == -1 || key == 0 ? space_protect(start, size, protection) : -EINVAL;
}

long sys_mremap(guest_addr start, uint64_t old_size, uint64_t new_size, int flags,
                guest_addr new_start)
{
    const struct mapping *mapping = space_find(start);

    if (mapping && new_size > old_size &&
        (exceeds_limit(new_size - old_size) ||
         (!mapping->backing && overcommits(new_size - old_size, mapping->protection, 0))))
        return -ENOMEM;
    long result = space_remap(start, old_size, new_size, flags, new_start);

    if (result == -ENOMEM && flags & MREMAP_FIXED)
        note_refused_place(new_start, new_size);
    return result;
}

long sys_brk(guest_addr wanted)
{
    guest_addr now = space_set_break(0);

    if (wanted > now && (exceeds_limit(wanted - now) || overcommits(wanted - now, PROT_WRITE, 0)))
        return (long)now;
    return (long)space_set_break(wanted);
}

long sys_madvise(guest_addr start, uint64_t size, int advice)
{
    return space_advise(start, size, advice);
}

static long require_mapped(guest_addr start, uint64_t size)
{
    return space_is_mapped(start, size) ? 0 : -ENOMEM;
}

long sys_msync(guest_addr start, uint64_t size, int flags)
{
    if (start % PAGE_BYTES || flags & ~(MS_ASYNC | MS_SYNC | MS_INVALIDATE) ||
        (flags & MS_ASYNC && flags & MS_SYNC))
        return -EINVAL;
    for (const struct mapping *mapping = space_next(start);
         flags & MS_SYNC && mapping && mapping->start < start + size;
         mapping = space_next(mapping->end)) {
        guest_addr first = MAX(start, mapping->start);

        if (mapping->shared && mapping->backing->is_real &&
            msync(guest_pointer(first), MIN(start + size, mapping->end) - first, MS_SYNC) < 0)
            return -errno;
    }
    return require_mapped(start, size);
}

long sys_mincore(guest_addr start, uint64_t size, guest_addr vector)
{
    long error = start % PAGE_BYTES ? -EINVAL : require_mapped(start, size);

    for (uint64_t done = 0; !error && done < size; done += PAGE_BYTES)
        error = guest_copy_out(vector + done / PAGE_BYTES,
                               &(uint8_t){space_is_resident(start + done)}, 1);
    return error;
}

long sys_mlock2(guest_addr start, uint64_t size, unsigned flags)
{
    return flags & ~MLOCK_ONFAULT ? -EINVAL : require_mapped(start, size);
}

long sys_mlock(guest_addr start, uint64_t size)
{
    return require_mapped(start, size);
}

long sys_munlock(guest_addr start, uint64_t size)
{
    return require_mapped(start, size);
}

long sys_mlockall(int flags)
{
    return flags & (MCL_CURRENT | MCL_FUTURE) &&
                   !(flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT))
               ? 0
               : -EINVAL;
}

long sys_munlockall(void)
{
    return 0;
}

long sys_membarrier(int command, unsigned flags)
{
    int commands = 2 * MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE - 1;

    if (flags || command & ~commands || !powerof2(command))
        return -EINVAL;
    return command == MEMBARRIER_CMD_QUERY ? commands : 0;
}

static size_t node_mask_bytes(uint64_t node_count)
{
    return ALIGN_UP(node_count - 1, 64) / 8;
}

long sys_get_mempolicy(guest_addr mode, guest_addr nodes, uint64_t node_count, guest_addr address,
                       uint64_t flags)
{
    uint64_t mask[MOST_NODES / 64] = {flags & MPOL_F_MEMS_ALLOWED ? 1 : 0};
    int policy_or_node = 0;

    if (nodes && (node_count == 0 || node_count > MOST_NODES))
        return -EINVAL;
    if ((flags & MPOL_F_ADDR && !space_find(address)) ||
        (mode && !guest_write(mode, &policy_or_node, sizeof policy_or_node)))
        return -EFAULT;
    return nodes ? guest_copy_out(nodes, mask, node_mask_bytes(node_count)) : 0;
}

/* There is one node, so the mask of nodes only has to be readable. */
long sys_set_mempolicy(int mode, guest_addr nodes, uint64_t node_count)
{
    uint64_t mask[MOST_NODES / 64];

    if ((unsigned)(mode & ~MPOL_MODE_FLAGS) > MPOL_LOCAL || (nodes && node_count - 1 > MOST_NODES))
        return -EINVAL;
    return nodes ? guest_copy_in(nodes, mask, node_mask_bytes(node_count)) : 0;
}

long sys_mbind(guest_addr start, uint64_t size, int mode, guest_addr nodes, uint64_t node_count)
{
    long error = start % PAGE_BYTES ? -EINVAL : sys_set_mempolicy(mode, nodes, node_count);

    return error || space_is_mapped(start, size) ? error : -EFAULT;
}
