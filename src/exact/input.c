#include "exact/input.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

enum {
    CHUNK_BYTES = 65536
};

struct exact_input {
    int fd;
    off_t file_offset; /* -1 unless `fd` is a file */
    FILE *recording;   /* null unless `fd` is a pipe or socket */
    off_t recorded_bytes;
    bool ended;
};

struct exact_input *exact_input_create(int fd)
{
    struct exact_input *input = xcalloc(1, sizeof *input);
    struct stat status;

    if (fstat(fd, &status) != 0)
        die_errno("cannot read standard input");
    input->fd = fd;
    input->file_offset = S_ISREG(status.st_mode) ? lseek(fd, 0, SEEK_CUR) : -1;
    if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) {
        input->recording = tmpfile();
        if (!input->recording || fcntl(fileno(input->recording), F_SETFD, FD_CLOEXEC) != 0)
            die_errno("cannot record standard input");
    }
    return input;
}

void exact_input_free(struct exact_input *input)
{
    if (input && input->recording)
        fclose(input->recording);
    free(input);
}

int exact_input_source(const struct exact_input *input)
{
    return input->fd;
}

static int reopen_file(const struct exact_input *input)
{
    char *path = xasprintf("/proc/self/fd/%d", input->fd);
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    free(path);
    /* Another user may have opened it for us. Runs in turn can share its offset. */
    if (fd < 0)
        fd = fcntl(input->fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return fd >= 0 && lseek(fd, input->file_offset, SEEK_SET) >= 0 ? fd : -1;
}

int input_feed_open(struct input_feed *feed, struct exact_input *input)
{
    int ends[2] = {-1, -1};

    if (input->recording) {
        if (pipe2(ends, O_CLOEXEC) == 0)
            fcntl(ends[1], F_SETFL, O_NONBLOCK);
    } else if (input->file_offset >= 0) {
        ends[0] = reopen_file(input);
    } else {
        ends[0] = fcntl(input->fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    }
    if (ends[0] < 0)
        die_errno("cannot pass on standard input");
    *feed = (struct input_feed){input, ends[1], 0};
    return ends[0];
}

static bool needs_more(const struct input_feed *feed)
{
    return feed->position == feed->input->recorded_bytes && !feed->input->ended;
}

struct pollfd input_feed_awaited(const struct input_feed *feed)
{
    if (feed->pipe_fd >= 0 && needs_more(feed))
        return (struct pollfd){.fd = feed->input->fd, .events = POLLIN};
    return (struct pollfd){.fd = feed->pipe_fd, .events = POLLOUT};
}

static void record_more(struct exact_input *input)
{
    char chunk[CHUNK_BYTES];
    ssize_t length = read(input->fd, chunk, sizeof chunk);

    if (length < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (length < 0)
        die_errno("cannot read standard input");
    if (fwrite(chunk, 1, length, input->recording) != (size_t)length || fflush(input->recording))
        die_errno("cannot record standard input");
    input->recorded_bytes += length;
    input->ended = length == 0;
}

/* A program may close its input at any time, which must not kill us. */
static ssize_t write_without_sigpipe(int fd, const void *bytes, size_t length)
{
    sighandler_t handler = signal(SIGPIPE, SIG_IGN);
    ssize_t written = write(fd, bytes, length);
    int error = errno;

    signal(SIGPIPE, handler);
    errno = error;
    return written;
}

void input_feed_advance(struct input_feed *feed)
{
    if (needs_more(feed)) {
        record_more(feed->input);
        return;
    }

    char chunk[CHUNK_BYTES];
    ssize_t length = pread(fileno(feed->input->recording), chunk, sizeof chunk, feed->position);

    if (length < 0)
        die_errno("cannot replay standard input");

    ssize_t written = write_without_sigpipe(feed->pipe_fd, chunk, length);

    if (written > 0)
        feed->position += written;
    else if (written == 0 || errno != EAGAIN)
        input_feed_close(feed);
}

void input_feed_close(struct input_feed *feed)
{
    if (feed->pipe_fd >= 0)
        close(feed->pipe_fd);
    feed->pipe_fd = -1;
}
