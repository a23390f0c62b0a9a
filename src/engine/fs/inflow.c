#include "engine/fs/inflow.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "engine/fs/host.h"
#include "engine/machine/outcome.h"
#include "engine/sched/outside.h"

enum {
    PATIENCE_MS = 2000,
    LOOK_AGAIN_MS = 20, /* at the recording, to which another run may have added */
};

static bool has_recorded_data(const struct inflow *inflow)
{
    return inflow->recording_fd && lseek(inflow->recording_fd, 0, SEEK_END) > inflow->position;
}

static bool is_ready(const struct inflow *inflow, int timeout_ms)
{
    return has_recorded_data(inflow) || outside_await(inflow->host_fd, POLLIN, timeout_ms);
}

bool inflow_await(struct inflow *inflow, bool may_wait_for_ever)
{
    if (inflow->is_silent) {
        if (!is_ready(inflow, 0))
            return false;
        caveat(CAVEAT_SLOW_INPUT,
               "a pipe from outside the run fell silent while the program went on, "
               "so the count depends on its pace; save the input to a file first");
        inflow->is_silent = false;
    }
    for (int waited_ms = 0; !is_ready(inflow, LOOK_AGAIN_MS); waited_ms += LOOK_AGAIN_MS) {
        inflow->is_silent = outside_has_alert() || (!may_wait_for_ever && waited_ms >= PATIENCE_MS);
        if (inflow->is_silent)
            return false;
    }
    return true;
}

static long read_and_record(struct inflow *inflow, void *buffer, size_t size)
{
    if (has_recorded_data(inflow))
        return host_result(pread(inflow->recording_fd, buffer, size, inflow->position));
    if (!outside_await(inflow->host_fd, POLLIN, 0))
        return -EAGAIN;

    long count = host_result(read(inflow->host_fd, buffer, size));

    for (long done = 0, more; done < count; done += more)
        if ((more = pwrite(inflow->recording_fd, (char *)buffer + done, count - done,
                           inflow->position + done)) < 0)
            outcome_refuse("cannot record standard input (%s); TMPDIR chooses its place",
                           strerror(errno));
    return count;
}

long inflow_read(struct inflow *inflow, void *buffer, size_t size)
{
    if (!inflow->recording_fd)
        return host_result(read(inflow->host_fd, buffer, size));
    fcntl(inflow->recording_fd, F_SETLKW, &(struct flock){.l_type = F_WRLCK});

    long count = read_and_record(inflow, buffer, size);

    fcntl(inflow->recording_fd, F_SETLK, &(struct flock){.l_type = F_UNLCK});
    inflow->position += count > 0 ? count : 0;
    return count;
}
