#include "native/error_log.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/capture.h"

enum {
    KEPT_BYTES = 4096
};

static int log_fd = -1;

void error_log_close(void)
{
    if (log_fd >= 0)
        close(log_fd);
    log_fd = -1;
}

int error_log_open(void)
{
    error_log_close();
    log_fd = memfd_create("stderr", MFD_CLOEXEC);

    int copy = fcntl(log_fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

    if (copy < 0)
        die_errno("cannot make room for the command's errors");
    return copy;
}

static off_t excess(void)
{
    off_t size = log_fd < 0 ? 0 : lseek(log_fd, 0, SEEK_END);

    return size > KEPT_BYTES ? size - KEPT_BYTES : 0;
}

void error_log_trim(void)
{
    if (excess())
        fallocate(log_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, excess());
}

bool error_log_is_long(void)
{
    return excess();
}

char *error_log_last_lines(void)
{
    char tail[KEPT_BYTES];
    ssize_t length = pread(log_fd, tail, sizeof tail, excess());

    error_log_close();
    return capture_last_lines(&(struct captured){.tail = tail, .length = length > 0 ? length : 0});
}
