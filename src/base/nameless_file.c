#include "base/nameless_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"

int nameless_file_open(const char *purpose)
{
    const char *chosen = getenv("TMPDIR"), *directory = chosen && *chosen ? chosen : "/var/tmp";
    char *path = xasprintf("%s/.steady-XXXXXX", directory);
    int fd = mkostemp(path, O_CLOEXEC);

    if (fd < 0)
        die_errno("cannot make a temporary file for %s in '%s' (TMPDIR chooses the place)", purpose,
                  directory);
    unlink(path);
    free(path);
    return fd;
}
