#include "base/nameless_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/macros.h"

int nameless_file_open(const char *purpose)
{
    const char *const directories[] = {getenv("TMPDIR"), "/var/tmp", "/tmp", "/dev/shm"};

    for (size_t i = 0; i < COUNT_OF(directories); i++) {
        if (!directories[i] || !*directories[i])
            continue;

        char *path = xasprintf("%s/.steady-XXXXXX", directories[i]);
        int fd = mkostemp(path, O_CLOEXEC);

        if (fd >= 0)
            unlink(path);
        free(path);
        if (fd >= 0)
            return fd;
        if (i == 0)
            die_errno("cannot make a temporary file for %s in '%s' (TMPDIR chooses the place)",
                      purpose, directories[i]);
    }
    die_errno("cannot make a temporary file for %s in /var/tmp, /tmp or /dev/shm (TMPDIR chooses "
              "another place)",
              purpose);
}
