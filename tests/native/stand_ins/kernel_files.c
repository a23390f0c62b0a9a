/* For LD_PRELOAD: hands every change below $STEADY_HOST_ROOT to the test, which plays the kernel.
 *
 * A request on the socket $KERNEL_FD is "CALL\nPATH\nDATA"; the reply is an errno, in one byte. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *root;
static int kernel_fd;

__attribute__((constructor)) static void attach(void)
{
    const char *number = getenv("KERNEL_FD");

    root = getenv("STEADY_HOST_ROOT");
    if (!root || !number)
        abort();
    kernel_fd = atoi(number);
}

static bool is_mocked(const char *path)
{
    return strncmp(path, root, strlen(root)) == 0;
}

static int ask(const char *call, const char *path, const char *data, size_t length)
{
    char request[2 * PATH_MAX];
    unsigned char error = 0;
    int size = snprintf(request, sizeof request, "%s\n%s\n%.*s", call, path, (int)length, data);

    if (send(kernel_fd, request, size, 0) < 0 || recv(kernel_fd, &error, 1, 0) != 1)
        abort();
    errno = error;
    return error ? -1 : 0;
}

/* Opening one of the kernel's files never empties it. */
int open(const char *file, int oflag, ...)
{
    va_list arguments;

    va_start(arguments, oflag);

    mode_t mode = oflag & O_CREAT ? va_arg(arguments, mode_t) : 0;

    va_end(arguments);
    return openat(AT_FDCWD, file, is_mocked(file) ? oflag & ~O_TRUNC : oflag, mode);
}

ssize_t write(int fd, const void *buf, size_t n)
{
    char link[64], path[PATH_MAX] = "";

    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (readlink(link, path, sizeof path - 1) < 0 || !is_mocked(path))
        return syscall(SYS_write, fd, buf, n);
    return ask("write", path, buf, n) == 0 ? (ssize_t)n : -1;
}

int mkdir(const char *path, mode_t mode)
{
    return is_mocked(path) ? ask("mkdir", path, "", 0) : mkdirat(AT_FDCWD, path, mode);
}

int rmdir(const char *path)
{
    return is_mocked(path) ? ask("rmdir", path, "", 0) : unlinkat(AT_FDCWD, path, AT_REMOVEDIR);
}

int unlink(const char *name)
{
    return is_mocked(name) ? ask("unlink", name, "", 0) : unlinkat(AT_FDCWD, name, 0);
}
