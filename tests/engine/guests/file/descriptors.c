/* Descriptor numbers, flags, limits, and what fork shares. */
#include <linux/close_range.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "files.h"

static void numbers(void)
{
    int fd = open("a", O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    EXPECT(fd == 3 && dup(fd) == 4 && fcntl(fd, F_DUPFD, 63) == 63 && fcntl(fd, F_DUPFD, 63) == 64);
    EXPECT(fcntl(3, F_GETFD) == FD_CLOEXEC && fcntl(4, F_GETFD) == 0);
    EXPECT(dup3(4, 700, O_CLOEXEC) == 700 && fcntl(700, F_GETFD) == FD_CLOEXEC);
    EXPECT(dup2(700, 700) == 700 && fcntl(700, F_GETFD) == FD_CLOEXEC);
    EXPECT(dup2(3, 700) == 700 && fcntl(700, F_GETFD) == 0);
    EXPECT(ioctl(700, FIOCLEX) == 0 && fcntl(700, F_GETFD) == FD_CLOEXEC);
    EXPECT_ERROR(dup3(4, 4, 0), EINVAL);
    EXPECT_ERROR(dup2(99, 5), EBADF);
    EXPECT_ERROR(dup2(3, -1), EBADF);
    EXPECT(syscall(SYS_close_range, 4, ~0U, 0) == 0);
    EXPECT_ERROR(close(700), EBADF);
    EXPECT(close(3) == 0);
}

static void status_flags(void)
{
    int fd = open("a", O_WRONLY | O_NONBLOCK | O_TRUNC), on = 0;

    printf("flags %o\n", fcntl(fd, F_GETFL));
    EXPECT(write(fd, "abc", 3) == 3 && ioctl(fd, FIONBIO, &on) == 0);
    EXPECT(fcntl(fd, F_SETFL, O_APPEND | O_RDWR) == 0);
    printf("flags %o\n", fcntl(fd, F_GETFL));
    EXPECT(lseek(fd, 0, SEEK_SET) == 0 && write(fd, "d", 1) == 1 && lseek(fd, 0, SEEK_CUR) == 4);
    EXPECT(holds("a", "abcd"));
    EXPECT_ERROR(read(fd, &on, 1), EBADF);
    EXPECT(!isatty(fd) && errno == ENOTTY);
    EXPECT(close(fd) == 0);
}

static void path_only(void)
{
    int fd = open("a", O_PATH);
    struct stat status;

    EXPECT(fcntl(fd, F_GETFL) == O_PATH && fstat(fd, &status) == 0 && status.st_size == 4);
    EXPECT_ERROR(read(fd, &status, 1), EBADF);
    EXPECT_ERROR(fchmod(fd, 0600), EBADF);
    EXPECT_ERROR(fcntl(fd, F_SETFL, 0), EBADF);
    EXPECT(holds(descriptor_path(fd), "abcd") && close(fd) == 0);
}

static void position_is_shared(void)
{
    int fd = open("a", O_RDONLY), left;
    char byte;
    pid_t child = fork();

    if (child == 0)
        _exit(read(fd, &byte, 1) != 1 || close(fd) != 0);
    expect_success_of(child);
    EXPECT(read(fd, &byte, 1) == 1 && byte == 'b');
    EXPECT(ioctl(fd, FIONREAD, &left) == 0 && left == 2 && close(fd) == 0);
}

static void limit(void)
{
    EXPECT(setrlimit(RLIMIT_NOFILE, &(struct rlimit){5, 5}) == 0);
    EXPECT(dup(0) == 3 && dup(1) == 4);
    EXPECT_ERROR(open("never", O_CREAT | O_WRONLY, 0600), EMFILE);
    EXPECT_ERROR(access("never", F_OK), ENOENT);
    EXPECT_ERROR(dup2(0, 5), EBADF);
    EXPECT_ERROR(fcntl(0, F_DUPFD, 5), EINVAL);
}

int main(void)
{
    EXPECT(syscall(SYS_close_range, 3, ~0U, 0) == 0);
    numbers();
    status_flags();
    path_only();
    position_is_shared();
    limit();
    return 0;
}
