#include "engine/fs/host.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "engine/fs/path.h"
#include "engine/machine/outcome.h"
#include "engine/memory/shared.h"

/* Set before any fork. */
static int start_fd = -1;
static char start_path[PATH_MAX];

long host_result(long result)
{
    if (result >= 0)
        return result;
    int error = errno;

    if (error == ENOSPC || error == EDQUOT || error == EFBIG || error == EIO)
        caveat(CAVEAT_HOST_LIMIT,
               "the host could not store or fetch the program's data (%s); make room, raise "
               "`ulimit -f`, "
               "or use another disk",
               strerror(error));
    return -error;
}

long host_descriptor(long result)
{
    result = host_result(result);
    if (result != -EMFILE && result != -ENFILE)
        return result;
    caveat(CAVEAT_HOST_LIMIT,
           "the run's processes together opened more files than the host allows one "
           "process; raise the hard limit (ulimit -Hn)");
    return -ENFILE;
}

char *host_fd_path(int host_fd, char path[HOST_FD_PATH_BYTES])
{
    snprintf(path, HOST_FD_PATH_BYTES, "/proc/self/fd/%d", host_fd);
    return path;
}

bool host_fd_target(int host_fd, char *path)
{
    char link[HOST_FD_PATH_BYTES];
    ssize_t length = readlink(host_fd_path(host_fd, link), path, PATH_MAX);

    if (length <= 0 || length == PATH_MAX)
        return false;
    path[length] = '\0';
    return true;
}

void host_note_start(int host_fd, const char *path)
{
    start_fd = fcntl(host_fd, F_DUPFD_CLOEXEC, 0);
    strcpy(start_path, path);
}

const char *host_path_from_start(const char *path, int *directory_fd)
{
    const char *rest = start_fd >= 0 ? path_below(path, start_path) : NULL;

    *directory_fd = rest && *rest ? start_fd : AT_FDCWD;
    return rest && *rest ? rest + 1 : path;
}

char *host_copy_target(int host_fd)
{
    char path[PATH_MAX];

    return shared_strdup(host_fd_target(host_fd, path) ? path : "");
}
