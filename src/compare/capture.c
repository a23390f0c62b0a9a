#include "compare/capture.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/macros.h"

enum {
    LAST_BYTES = 2000,
    LAST_LINES = 10,
};

int capture_open(void)
{
    FILE *file = tmpfile();
    int fd = file ? fcntl(fileno(file), F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;

    if (fd < 0)
        die_errno("cannot make a temporary file");
    fclose(file);
    return fd;
}

char *capture_last_lines(int fd)
{
    char text[LAST_BYTES];
    off_t size = lseek(fd, 0, SEEK_END);
    ssize_t end = pread(fd, text, sizeof text, MAX(size - LAST_BYTES, 0));
    int lines = 1;

    while (end > 0 && text[end - 1] == '\n')
        end--;

    ssize_t start = end;

    for (; start > 0 && (text[start - 1] != '\n' || ++lines <= LAST_LINES); start--)
        if (!text[start - 1])
            text[start - 1] = '?';
    return end > 0 ? xasprintf("\n%.*s", (int)(end - start), text + start) : xstrdup("");
}
