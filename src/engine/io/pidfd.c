#include "engine/io/pidfd.h"

#include <fcntl.h>
#include <poll.h>

#include "engine/io/descriptors.h"
#include "engine/memory/shared.h"
#include "engine/task/family.h"

struct pidfd {
    struct file file;
    struct process *process;
};

static uint32_t pidfd_poll(struct file *file)
{
    return process_has_ended(pidfd_process(file)) ? POLLIN | POLLRDNORM : 0;
}

static void pidfd_destroy(struct file *file)
{
    process_release(pidfd_process(file));
    shared_free(file);
}

static const struct file_ops pidfd_ops = {
    .name = "[pidfd]",
    .poll = pidfd_poll,
    .destroy = pidfd_destroy,
};

long pidfd_install(struct process *process, int flags)
{
    struct pidfd *pidfd = shared_alloc(sizeof *pidfd);

    file_init(&pidfd->file, &pidfd_ops, O_RDWR | flags, S_IRUSR | S_IWUSR);
    pidfd->file.queue = &process->life_events;
    pidfd->process = process_hold(process);
    return descriptor_install(&pidfd->file, true);
}

struct process *pidfd_process(const struct file *file)
{
    return file && file->ops == &pidfd_ops ? CONTAINER_OF(file, struct pidfd, file)->process : NULL;
}
