#include "engine/fs/fs.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"
#include "engine/fs/host_file.h"
#include "engine/fs/layer/crossing.h"
#include "engine/fs/layer/scratch.h"
#include "engine/fs/layer/tree.h"
#include "engine/fs/place.h"
#include "engine/fs/portable.h"
#include "engine/fs/real_trees.h"
#include "engine/fs/streams.h"
#include "engine/fs/temporary.h"
#include "engine/fs/terminal.h"
#include "engine/io/directories.h"
#include "engine/machine/outcome.h"
#include "engine/machine/settings.h"

char *fs_guest_path(const char *host_path)
{
    char buffer[PATH_CANONICAL_BYTES];

    return xstrdup(portable_shown_path(host_path, buffer));
}

static struct file *open_first_directory(void)
{
    char real[PATH_MAX], buffer[PATH_CANONICAL_BYTES];
    struct synthetic synthetic;
    struct stat status;
    struct file *file;
    /* Unlike ".", this works in a directory that the user may not search. */
    int host_fd = open("/proc/self/cwd", O_PATH | O_CLOEXEC);

    if (host_fd < 0 || fstat(host_fd, &status) < 0 || !host_fd_target(host_fd, real))
        die_errno("cannot find the working directory through /proc/self/cwd");
    if (synthetic_covers(real)) {
        if (synthetic_find(real, &synthetic) < 0 || synthetic_open(&synthetic, real, O_PATH, &file))
            die("the virtual machine has no directory '%s' to work in", real);
        return file;
    }
    if (settings->portable)
        portable_init(real);
    const char *path = portable_shown_path(real, buffer);

    struct node *node = node_get(&status, path);

    node->is_real = real_tree_of(real);
    host_note_start(host_fd, real);
    return &host_file_create(host_fd, node, status.st_mode, O_PATH, path)->file;
}

void fs_init(struct thread *first)
{
    temporary_init();
    scratch_init();
    for (const char *path = settings->hidden_files; *path; path += strlen(path) + 1)
        tree_hide(path);
    first->directories = directories_create(open_first_directory(), umask(0));
    if (!first->descriptors)
        first->descriptors = descriptors_create();
    streams_inherit(first->descriptors);
    file_restart_inodes();
}

void fs_finish(void)
{
    terminal_finish();
    crossing_finish();
    if (outcome->end == END_EXITED)
        outcome->discarded_files =
            tree_count_changes(outcome->first_discarded, sizeof outcome->first_discarded);
    scratch_finish();
}

long fs_list(struct file *file, struct listing **listing)
{
    if (!S_ISDIR(file->mode))
        return -ENOTDIR;
    struct host_file *host = host_file_of(file);

    return host ? host_file_list(host, listing) : synthetic_list(file, listing);
}
