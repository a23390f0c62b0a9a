#include "base/private_directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/macros.h"

#define DIRECTORY_FLAGS (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

bool private_directory_shares(const char *name)
{
    /* All but the first two are Java's. */
    static const char *const unshared[] = {".steady-??????", (PRIVATE_CACHE_PREFIX "*"),
                                           "hsperfdata_*", ".java_pid*", ".attach_pid*"};

    for (size_t i = 0; i < COUNT_OF(unshared); i++)
        if (name[0] == unshared[i][0] && fnmatch(unshared[i], name, 0) == 0)
            return false;
    return true;
}

static int open_inner(const char *outer_path, bool create)
{
    int outer = open(outer_path, DIRECTORY_FLAGS), inner = -1;

    if (outer < 0)
        return -1;
    if (!create || mkdirat(outer, PRIVATE_INNER_NAME, S_ISVTX | ACCESSPERMS) == 0)
        inner = openat(outer, PRIVATE_INNER_NAME, DIRECTORY_FLAGS);
    close(outer);
    return inner;
}

static void remove_both(char *outer_path)
{
    int saved_errno = errno, outer = open(outer_path, DIRECTORY_FLAGS);

    if (outer >= 0) {
        unlinkat(outer, PRIVATE_INNER_NAME, AT_REMOVEDIR);
        close(outer);
    }
    rmdir(outer_path);
    outer_path[0] = '\0';
    errno = saved_errno;
}

int private_directory_create(const char *root, char *outer_path)
{
    strcpy(stpcpy(outer_path, root), "/" PRIVATE_OUTER_TEMPLATE);
    if (!mkdtemp(outer_path)) {
        outer_path[0] = '\0';
        return -1;
    }
    int inner = open_inner(outer_path, true);

    if (inner < 0)
        remove_both(outer_path);
    return inner;
}

static int remove_visited(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

static void discard(int inner, const char *name)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "/proc/self/fd/%d/%s", inner, name);
    nftw(path, remove_visited, 16, FTW_DEPTH | FTW_PHYS);
}

/* Returns 0 or an errno. */
static int move_unless_taken(int inner, const char *name, const char *path)
{
    struct stat status;

    if (renameat2(inner, name, AT_FDCWD, path, RENAME_NOREPLACE) == 0)
        return 0;
    if (errno != EINVAL) /* which NFS gives for the flag */
        return errno;
    if (lstat(path, &status) == 0)
        return EEXIST;
    return renameat(inner, name, AT_FDCWD, path) == 0 ? 0 : errno;
}

/* Another run may have put the same name in place meanwhile. Neither file is lost. */
static void put_in_place(const char *outer_path, int inner, const char *name)
{
    int root_length = strrchr(outer_path, '/') - outer_path, error;
    char path[PATH_MAX];
    unsigned clashes = 0;

    snprintf(path, sizeof path, "%.*s/%s", root_length, outer_path, name);
    while ((error = move_unless_taken(inner, name, path)) == EEXIST)
        snprintf(path, sizeof path, "%.*s/%.240s.%u", root_length, outer_path, name, ++clashes);
    if (error)
        warn_user("cannot move '%s/" PRIVATE_INNER_NAME "/%s' to '%s': %s", outer_path, name, path,
                  strerror(error));
    else if (clashes)
        warn_user("something else made '%.*s/%s' during the run; the program's is at '%s'",
                  root_length, outer_path, name, path);
}

static void empty_inner(const char *outer_path, int inner)
{
    struct dirent **entries;
    int count = scandirat(inner, ".", &entries, NULL, NULL);

    if (count < 0)
        return;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;

        if (!private_directory_shares(name))
            discard(inner, name);
        else if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            put_in_place(outer_path, inner, name);
        free(entries[i]);
    }
    free(entries);
}

void private_directory_finish(char *outer_path)
{
    if (!outer_path[0])
        return;
    int inner = open_inner(outer_path, false);

    if (inner >= 0) {
        empty_inner(outer_path, inner);
        close(inner);
    }
    remove_both(outer_path);
}
