#include "engine/ipc/shared_memory.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include "engine/io/file.h"
#include "engine/machine/model.h"
#include "engine/machine/outcome.h"
#include "engine/memory/shared.h"
#include "engine/memory/space.h"

struct attachment {
    struct list_node in_process;
    struct shared_segment *segment;
    guest_addr address;
};

RUN_SHARED struct ipc_table shared_memory_table;

static long create(key_t key, uint64_t size, int flags)
{
    if (size == 0 || size > INT64_MAX - PAGE_BYTES)
        return -EINVAL;
    /* The virtual machine has no huge pages. */
    if ((flags & SHM_HUGETLB) || (size > MODEL_MEMORY_BYTES && !(flags & SHM_NORESERVE)))
        return -ENOMEM;
    int host_fd = memfd_create("steady-segment", MFD_CLOEXEC);

    if (host_fd < 0 || ftruncate(host_fd, ALIGN_UP(size, PAGE_BYTES))) {
        caveat(CAVEAT_HOST_LIMIT,
               "the host refused a shared memory segment; raise `ulimit -Hn` and `ulimit -f`");
        if (host_fd < 0)
            return -ENFILE;
        close(host_fd);
        return -ENOMEM;
    }
    struct shared_segment *segment = shared_alloc(sizeof *segment);

    segment->host_fd = host_fd;
    segment->inode = file_new_inode();
    segment->size = size;
    segment->creator_pid = current->process->pid;
    ipc_add(&shared_memory_table, &segment->object, key, flags);
    return segment->object.id;
}

long shared_memory_get(key_t key, uint64_t size, int flags)
{
    struct ipc_object *object;
    long error = ipc_find_by_key(&shared_memory_table, key, flags, MODEL_SHM_SEGMENTS, &object);

    if (error)
        return error;
    if (!object)
        return create(key, size, flags);
    return size > ((struct shared_segment *)object)->size ? -EINVAL : object->id;
}

static void free_if_unused(struct shared_segment *segment)
{
    if (segment->attachments > 0 || !(segment->object.permissions.mode & SHM_DEST))
        return;
    ipc_remove(&shared_memory_table, &segment->object);
    close(segment->host_fd);
    shared_free(segment);
}

void shared_memory_remove(struct shared_segment *segment)
{
    segment->object.permissions.mode |= SHM_DEST;
    ipc_forget_key(&shared_memory_table, &segment->object);
    free_if_unused(segment);
}

static void add_attachment(struct process *process, struct shared_segment *segment,
                           guest_addr address)
{
    struct attachment *attachment = shared_alloc(sizeof *attachment);

    attachment->segment = segment;
    attachment->address = address;
    list_append(&process->shared_segments, &attachment->in_process);
    segment->attachments++;
    segment->attached_s = ipc_now_s();
    segment->last_pid = current->process->pid;
}

static void drop_attachment(struct attachment *attachment)
{
    struct shared_segment *segment = attachment->segment;

    list_remove(&attachment->in_process);
    shared_free(attachment);
    segment->attachments--;
    segment->detached_s = ipc_now_s();
    segment->last_pid = current->process->pid;
    free_if_unused(segment);
}

static long map_segment(const struct shared_segment *segment, guest_addr address, int flags)
{
    int protection =
        PROT_READ | (flags & SHM_RDONLY ? 0 : PROT_WRITE) | (flags & SHM_EXEC ? PROT_EXEC : 0);
    int placement = flags & SHM_REMAP ? MAP_FIXED : MAP_FIXED_NOREPLACE;
    char path[32];

    snprintf(path, sizeof path, "/SYSV%08x (deleted)", segment->object.permissions.__key);
    struct map_source source = {.host_fd = segment->host_fd, .path = path, .inode = segment->inode};
    long result = space_map(address, ALIGN_UP(segment->size, PAGE_BYTES), protection,
                            MAP_SHARED | (address ? placement : 0), &source, 0);

    return result == -EEXIST ? -EINVAL : result;
}

long shared_memory_attach(int id, guest_addr address, int flags)
{
    int access = IPC_MAY_READ | (flags & SHM_RDONLY ? 0 : IPC_MAY_WRITE) |
                 (flags & SHM_EXEC ? IPC_MAY_EXECUTE : 0);
    struct ipc_object *object;

    if (flags & SHM_RND)
        address = ALIGN_DOWN(address, PAGE_BYTES);
    if (address % PAGE_BYTES || (!address && (flags & SHM_REMAP)))
        return -EINVAL;
    long result = ipc_find(&shared_memory_table, id, access, &object);

    if (!result && (result = map_segment((struct shared_segment *)object, address, flags)) >= 0)
        add_attachment(current->process, (struct shared_segment *)object, result);
    return result;
}

/* Leaves alone what has since been mapped over parts of it. Returns whether any part was left. */
static bool unmap_attachment(const struct attachment *attachment)
{
    guest_addr next = attachment->address, end = next + attachment->segment->size;
    const struct mapping *mapping;
    bool found = false;

    while ((mapping = space_next(next)) && mapping->start < end) {
        next = mapping->end;
        if (mapping->backing && mapping->backing->inode == attachment->segment->inode &&
            mapping->start - mapping->offset == attachment->address) {
            space_unmap(mapping->start, mapping->end - mapping->start);
            found = true;
        }
    }
    return found;
}

long shared_memory_detach(guest_addr address)
{
    long result = -EINVAL;

    LIST_FOR_EACH(struct attachment, attachment, &current->process->shared_segments, in_process) {
        if (attachment->address != address)
            continue;
        if (unmap_attachment(attachment))
            result = 0;
        drop_attachment(attachment);
    }
    return result;
}

void shared_memory_inherit(struct process *child)
{
    LIST_FOR_EACH(struct attachment, attachment, &current->process->shared_segments, in_process)
        add_attachment(child, attachment->segment, attachment->address);
}

void shared_memory_detach_all(struct process *process)
{
    LIST_FOR_EACH(struct attachment, attachment, &process->shared_segments, in_process)
        drop_attachment(attachment);
}
