#include "engine/machine/identity.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "engine/machine/model.h"
#include "engine/machine/outcome.h"
#include "engine/machine/settings.h"

enum {
    PLACES = 1000 /* which keeps ids within the 30 bits of a futex */
};

/* Set before any fork. */
static int place;

/* An abstract socket's name is the same to all users, and is freed however its owner ends. Returns
 * the socket, or -1. */
static int take_place(int number)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "steady-writer-%d", number);
    if (fd < 0 || bind(fd, (struct sockaddr *)&name, sizeof name) == 0)
        return fd;
    close(fd);
    return -1;
}

void identity_init(void)
{
    while (settings->real_trees[0] && !settings->is_kept_apart && take_place(place) < 0)
        if (++place == PLACES)
            outcome_refuse("cannot keep this run's files apart from those of others with --write");
    if (place)
        caveat(CAVEAT_OTHER_WRITER, "another run with --write was going, so this one got other "
                                    "process ids and random bytes; run them one at a time");
}

int identity_place(void)
{
    return place;
}

int identity_first_pid(void)
{
    return settings->real_trees[0] ? MODEL_WRITER_FIRST_PID + place * MODEL_WRITER_PIDS
                                   : MODEL_FIRST_PID;
}

int identity_pid_limit(void)
{
    return settings->real_trees[0] ? identity_first_pid() + MODEL_WRITER_PIDS : MODEL_PID_LIMIT;
}

bool identity_lives_outside(int pid)
{
    int other = (pid - MODEL_WRITER_FIRST_PID) / MODEL_WRITER_PIDS;

    if (!settings->real_trees[0] || pid <= 0)
        return false;
    if (pid < MODEL_WRITER_FIRST_PID)
        return kill(pid, 0) == 0 || errno == EPERM; /* signal 0 only asks */

    int fd = other == place || other >= PLACES ? -1 : take_place(other);

    if (fd >= 0)
        close(fd);
    return fd < 0 && other != place && other < PLACES;
}
