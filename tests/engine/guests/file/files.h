/* What the tests of files share. */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "guest.h"

static inline void write_file(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);

    EXPECT(fd >= 0);
    EXPECT(write(fd, text, strlen(text)) == (ssize_t)strlen(text));
    EXPECT(close(fd) == 0);
}

/* Valid until the next call. */
static inline char *read_file(const char *path)
{
    static char text[1 << 18];
    int fd = open(path, O_RDONLY);
    size_t size = 0;

    EXPECT(fd >= 0);
    for (ssize_t got; (got = read(fd, text + size, sizeof text - 1 - size)) != 0; size += got)
        EXPECT(got > 0);
    text[size] = '\0';
    EXPECT(close(fd) == 0);
    return text;
}

static inline bool holds(const char *path, const char *text)
{
    return strcmp(read_file(path), text) == 0;
}

/* Valid until the next call. */
static inline char *link_target(const char *path)
{
    static char target[PATH_MAX];
    ssize_t length = readlink(path, target, sizeof target - 1);

    EXPECT(length > 0);
    target[length] = '\0';
    return target;
}

/* Valid until the next call. */
static inline char *descriptor_path(int fd)
{
    static char path[32];

    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return path;
}

static inline struct stat status_of(const char *path)
{
    struct stat status;

    EXPECT(stat(path, &status) == 0);
    return status;
}

static inline bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

static inline void expect_success_of(pid_t child)
{
    int status;

    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}
