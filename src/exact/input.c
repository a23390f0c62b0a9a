#include "exact/input.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/nameless_file.h"

struct exact_input {
    int fd, recording_fd;
    off_t file_offset; /* -1 unless `fd` is a file */
};

struct exact_input *exact_input_create(int fd)
{
    struct exact_input *input = xcalloc(1, sizeof *input);
    struct stat status;

    if (fstat(fd, &status) != 0)
        die_errno("cannot read standard input");
    input->fd = fd;
    input->file_offset = S_ISREG(status.st_mode) ? lseek(fd, 0, SEEK_CUR) : -1;
    if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
        input->recording_fd = nameless_file_open("standard input");
    return input;
}

void exact_input_free(struct exact_input *input)
{
    if (input && input->recording_fd)
        close(input->recording_fd);
    free(input);
}

int exact_input_source(const struct exact_input *input)
{
    return input->fd;
}

int exact_input_recording(const struct exact_input *input)
{
    return input->recording_fd;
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

int exact_input_open(const struct exact_input *input)
{
    int fd = input->file_offset >= 0 ? reopen_file(input)
                                     : fcntl(input->fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

    if (fd < 0)
        die_errno("cannot pass on standard input");
    return fd;
}
