#include "engine/io/directories.h"

#include "engine/memory/shared.h"

struct directories *directories_create(struct file *working, mode_t umask)
{
    struct directories directories = {.references = 1, .working = working, .umask = umask};

    return shared_copy(&directories, sizeof directories);
}

struct directories *directories_hold(struct directories *directories)
{
    directories->references++;
    return directories;
}

struct directories *directories_copy(const struct directories *directories)
{
    return directories_create(file_hold(directories->working), directories->umask);
}

void directories_release(struct directories *directories)
{
    if (--directories->references > 0)
        return;
    file_release(directories->working);
    shared_free(directories);
}
