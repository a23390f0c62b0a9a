/* `quiet --tmpfs`: a copy in memory, mounted over a directory. Only this process and its children
 * see it, and it goes when they do, so there is nothing to journal. */
#pragma once

#include <stdbool.h>
#include <time.h>

struct memory_copy {
    char *directory; /* absolute */
    bool is_mounted;
    struct timespec made_at;
};

/* Gives false, after saying why, if the directory stays on its disk. */
bool memory_copy_mount(struct memory_copy *copy);

/* Unmounts the copy. The files that were written in it go to a new directory under /var/tmp, which
 * it names; the original is never changed. */
void memory_copy_rescue(const struct memory_copy *copy);
