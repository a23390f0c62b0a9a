#include "host/memory_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sched.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "host/caller.h"

/* Not from PATH, since root runs it. */
#define CP "/bin/cp"

enum {
    FILES_PER_COPY = 256,
    OPEN_DIRECTORIES = 32,
    /* Files are stamped by a clock that moves only at ticks, which are 10 ms at most. */
    TICK_US = 20000,
};

static bool run_cp(char *const *argv)
{
    pid_t child = 0;
    int status = 0;

    return posix_spawn(&child, CP, NULL, NULL, argv, environ) == 0 &&
           waitpid(child, &status, 0) == child && status == 0;
}

static bool refuse(const struct memory_copy *copy, const char *why)
{
    warn_user("not done: tmpfs: %s stays on its disk: %s", copy->directory, why);
    return false;
}

/* The working directory still refers to what is now covered. */
static void reenter_working_directory(void)
{
    char *here = getcwd(NULL, 0);

    if (!here || chdir(here) != 0)
        die_errno("cannot enter the working directory again");
    free(here);
}

bool memory_copy_mount(struct memory_copy *copy)
{
    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) != 0)
        return refuse(copy, errno == EPERM ? "needs root" : strerror(errno));

    int original = open(copy->directory, O_RDONLY | O_DIRECTORY); /* `cp` inherits it */

    if (original < 0)
        return refuse(copy, strerror(errno));

    char *source = xasprintf("/proc/self/fd/%d/.", original);
    bool mounted = mount("steady", copy->directory, "tmpfs", MS_NOSUID | MS_NODEV, "mode=700") == 0;
    const char *why = mounted ? "the copy failed" : strerror(errno);
    bool copied = mounted && run_cp((char *[]){"cp", "-a", source, copy->directory, NULL});

    close(original);
    free(source);
    if (mounted && !copied && umount2(copy->directory, MNT_DETACH) != 0)
        die_errno("cannot remove the partial copy of '%s'", copy->directory);
    if (!copied)
        return refuse(copy, why);
    reenter_working_directory();
    clock_gettime(CLOCK_REALTIME, &copy->made_at);
    usleep(TICK_US);
    return true;
}

/* `nftw` passes no context. */
static struct timespec written_after;
static VECTOR(char *) written;

static int note_if_written(const char *path, const struct stat *status, int type, struct FTW *place)
{
    const struct timespec *changed = &status->st_ctim;

    (void)place;
    if (type == FTW_F && S_ISREG(status->st_mode) &&
        (changed->tv_sec != written_after.tv_sec ? changed->tv_sec > written_after.tv_sec
                                                 : changed->tv_nsec > written_after.tv_nsec))
        VECTOR_PUSH(&written, xstrdup(path));
    return 0;
}

static bool copy_written(char *destination)
{
    bool copied = true;

    for (size_t next = 0; next < written.count;) {
        char *argv[FILES_PER_COPY + 5] = {"cp", "-a", "--parents"}, **end = argv + 3;

        while (next < written.count && end < argv + 3 + FILES_PER_COPY)
            *end++ = written.items[next++];
        *end = destination;
        copied &= run_cp(argv);
    }
    return copied;
}

static void rescue_as_caller(const struct memory_copy *copy)
{
    char destination[] = "/var/tmp/steady-tmpfs.XXXXXX";

    /* Detached, since it may cover the destination. */
    if (chdir(copy->directory) != 0 || umount2(copy->directory, MNT_DETACH) != 0)
        die_errno("cannot enter the copy of '%s'", copy->directory);
    caller_become();
    written_after = copy->made_at;
    if (nftw(".", note_if_written, OPEN_DIRECTORIES, FTW_PHYS | FTW_MOUNT) != 0)
        die_errno("cannot look for new files in the copy of '%s'", copy->directory);
    if (written.count == 0)
        return;
    if (!mkdtemp(destination))
        die_errno("cannot keep the files written in the copy of '%s'", copy->directory);
    warn_user("%s is unchanged; %s written in its copy are in %s", copy->directory,
              copy_written(destination) ? "the files" : "only some of the files", destination);
}

void memory_copy_rescue(const struct memory_copy *copy)
{
    pid_t child = fork();

    if (child == 0) {
        rescue_as_caller(copy);
        _exit(EXIT_SUCCESS);
    }
    if (child < 0 || waitpid(child, NULL, 0) < 0)
        warn_user("cannot keep the files written in the copy of '%s'", copy->directory);
}
