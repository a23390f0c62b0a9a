#include "engine/io/host_locks.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <time.h>

#include "engine/machine/outcome.h"
#include "engine/sched/wait.h"

#define PAUSE_NS (10 * NS_PER_MS)

static void explain(void)
{
    caveat(CAVEAT_OUTSIDE_LOCK,
           "a process outside the run held a lock on a file that the program uses; "
           "stop it, or give the program a copy of its own");
}

static bool is_granted(int result)
{
    if (result == 0 || (errno != EAGAIN && errno != EACCES))
        return true;
    explain();
    return false;
}

static struct flock encode(int type, int64_t first, int64_t last)
{
    return (struct flock){type, SEEK_SET, first, last == INT64_MAX ? 0 : last - first + 1, 0};
}

bool host_lock_range(int host_fd, int type, int64_t first, int64_t last)
{
    struct flock request = encode(type, first, last);

    return host_fd < 0 || is_granted(fcntl(host_fd, F_OFD_SETLK, &request));
}

bool host_lock_whole(int host_fd, int type)
{
    int operation = type == F_WRLCK ? LOCK_EX : type == F_RDLCK ? LOCK_SH : LOCK_UN;

    return host_fd < 0 || is_granted(flock(host_fd, operation | LOCK_NB));
}

bool host_lock_find(int host_fd, int *type, int64_t *first, int64_t *last)
{
    struct flock found = encode(*type, *first, *last);

    if (host_fd < 0 || fcntl(host_fd, F_OFD_GETLK, &found) != 0 || found.l_type == F_UNLCK)
        return false;
    explain();
    *type = found.l_type;
    *first = found.l_start;
    *last = found.l_len ? found.l_start + (found.l_len - 1) : INT64_MAX;
    return true;
}

long host_lock_pause(void)
{
    nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);

    long result = wait_block(clock_deadline_after(PAUSE_NS), "a file lock held outside the run");
    return result == -ETIMEDOUT ? 0 : result;
}
