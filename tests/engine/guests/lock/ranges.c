/* POSIX and open-file-description locks: splitting, merging, ownership and deadlock. */
#include "channels.h"

static int set(int fd, int command, int type, off_t start, off_t length)
{
    return fcntl(fd, command, &(struct flock){type, SEEK_SET, start, length, 0});
}

/* Whether a writer of the byte at `offset` would meet this lock. */
static bool meets(int fd, off_t offset, int type, off_t start, off_t length)
{
    struct flock found = {F_WRLCK, SEEK_SET, offset, 1, 0};

    EXPECT(fcntl(fd, F_OFD_GETLK, &found) == 0);
    return found.l_type == type &&
           (type == F_UNLCK || (found.l_start == start && found.l_len == length));
}

static void ranges(int fd, int probe)
{
    EXPECT(set(fd, F_SETLK, F_WRLCK, 0, 10) == 0 && set(fd, F_SETLK, F_WRLCK, 10, 0) == 0);
    EXPECT(meets(probe, 5, F_WRLCK, 0, 0));
    EXPECT(set(fd, F_SETLK, F_RDLCK, 30, -10) == 0 && set(fd, F_SETLK, F_UNLCK, 5, 1) == 0);
    EXPECT(meets(probe, 0, F_WRLCK, 0, 5) && meets(probe, 5, F_UNLCK, 0, 0));
    EXPECT(meets(probe, 6, F_WRLCK, 6, 14) && meets(probe, 29, F_RDLCK, 20, 10));
    EXPECT(meets(probe, 30, F_WRLCK, 30, 0));
    EXPECT_ERROR(set(fd, F_SETLK, F_WRLCK, 5, -6), EINVAL);
    EXPECT_ERROR(set(fd, F_SETLK, F_WRLCK, INT64_MAX, 2), EOVERFLOW);
    EXPECT_ERROR(set(probe, F_SETLK, F_WRLCK, 0, 0), EBADF);

    /* Closing any descriptor of the file ends the process's locks, but not an open file's. */
    EXPECT(set(fd, F_OFD_SETLK, F_WRLCK, 5, 1) == 0 && close(dup(probe)) == 0);
    EXPECT(meets(probe, 0, F_UNLCK, 0, 0) && meets(probe, 5, F_WRLCK, 5, 1));
    EXPECT_ERROR(set(probe, F_OFD_SETLK, F_RDLCK, 0, 0), EAGAIN);
    EXPECT(close(fd) == 0 && meets(probe, 5, F_UNLCK, 0, 0));
}

/* Whichever of the two waits second is refused. */
static bool is_refused_byte(int fd, off_t offset)
{
    bool refused = set(fd, F_SETLKW, F_WRLCK, offset, 1) != 0;

    EXPECT((!refused || errno == EDEADLK) && set(fd, F_SETLK, F_UNLCK, 0, 0) == 0);
    return refused;
}

static void deadlock(int fd)
{
    struct flock found = {F_RDLCK, SEEK_SET, 0, 0, 0};
    int ready[2], status;
    pid_t child;

    EXPECT(pipe(ready) == 0 && set(fd, F_SETLK, F_WRLCK, 0, 1) == 0);
    IN_CHILD(child) {
        EXPECT(fcntl(fd, F_GETLK, &found) == 0 && found.l_pid == getppid());
        EXPECT(set(fd, F_SETLK, F_WRLCK, 1, 1) == 0 && sends(ready[1], "x"));
        _exit(2 + is_refused_byte(fd, 0));
    }
    EXPECT(receives(ready[0], "x"));

    bool refused = is_refused_byte(fd, 1);
    EXPECT(wait(&status) == child && WEXITSTATUS(status) == 2 + !refused);
}

int main(void)
{
    int fd = open("file", O_RDWR | O_CREAT, 0600);

    ranges(fd, open("file", O_RDONLY));
    deadlock(open("file", O_RDWR));
    return 0;
}
