/* What CLONE_FS shares: the working directory and the umask. */
#pragma once

#include "engine/io/file.h"

struct directories {
    int references;
    struct file *working;
    mode_t umask;
};

/* Takes the caller's reference to `working`. */
struct directories *directories_create(struct file *working, mode_t umask);

struct directories *directories_hold(struct directories *directories);
struct directories *directories_copy(const struct directories *directories);
void directories_release(struct directories *directories);
