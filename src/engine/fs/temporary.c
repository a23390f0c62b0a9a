#include "engine/fs/temporary.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/fs/host.h"
#include "engine/fs/path.h"
#include "engine/memory/shared.h"
#include "engine/memory/shared_map.h"
#include "engine/world/outcome.h"

/* The outer directory keeps other users out. The inner one, reached only through its descriptor, is
 * open to all like the root itself, so that a process can still use it after setuid. */
#define OUTER_TEMPLATE ".steady-XXXXXX"
#define INNER_NAME "files"

struct temporary_root {
    char path[NAME_MAX];
    char outer_path[NAME_MAX + sizeof OUTER_TEMPLATE]; /* empty until it is made */
    bool is_open;
    int inner_fd;
    struct shared_map names;       /* of the private entries, by hash */
    char last_taken[NAME_MAX + 1]; /* by a file from outside, at the last attempt */
};

static RUN_SHARED struct temporary_root roots[3];

/* What other runs hold privately, and names made of process ids (by Java), which mean nothing
 * across the run's edge. The host's are never shown, and the run's own are not kept. */
static const char *const unshared_names[] = {".steady-??????", "hsperfdata_*", ".java_pid*",
                                             ".attach_pid*"};

void temporary_init(void)
{
    static const char *const paths[COUNT_OF(roots)] = {"/tmp", "/var/tmp", "/dev/shm"};

    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        char real[PATH_MAX];
        bool moved = !path_below(paths[i], "/dev") && realpath(paths[i], real) &&
                     strlen(real) < sizeof roots[i].path;

        strcpy(roots[i].path, moved ? real : paths[i]);
    }
}

static struct temporary_root *root_at_or_above(const char *path, const char **rest)
{
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (path[1] == roots[i].path[1] && (*rest = path_below(path, roots[i].path)))
            return &roots[i];
    return NULL;
}

bool temporary_is_root(const char *path)
{
    const char *rest;

    return root_at_or_above(path, &rest) && !*rest;
}

struct temporary_root *temporary_find_root(const char *path, const char **rest)
{
    struct temporary_root *root = root_at_or_above(path, rest);

    if (!root || !**rest)
        return NULL;
    ++*rest;
    return root;
}

static bool is_shared_name(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(unshared_names); i++)
        if (name[0] == unshared_names[i][0] && fnmatch(unshared_names[i], name, 0) == 0)
            return false;
    return true;
}

bool temporary_is_private(const struct temporary_root *root, const char *rest)
{
    char name[NAME_MAX + 1];
    size_t length = MIN(strcspn(rest, "/"), NAME_MAX);

    *(char *)mempcpy(name, rest, length) = '\0';
    return shared_map_find(&root->names, path_hash(0, name, length), length) ||
           !is_shared_name(name);
}

static long open_inner(const char *outer_path)
{
    int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    long outer = host_descriptor(open(outer_path, flags));

    if (outer < 0)
        return outer;
    long inner = host_result(mkdirat(outer, INNER_NAME, S_ISVTX | ACCESSPERMS));

    if (inner == 0)
        inner = host_descriptor(openat(outer, INNER_NAME, flags));
    close(outer);
    return inner;
}

long temporary_directory(struct temporary_root *root)
{
    if (root->is_open)
        return root->inner_fd;
    strcpy(stpcpy(root->outer_path, root->path), "/" OUTER_TEMPLATE);
    long inner = mkdtemp(root->outer_path) ? open_inner(root->outer_path) : -errno;

    if (inner < 0) {
        rmdir(root->outer_path);
        root->outer_path[0] = '\0';
        return inner;
    }
    root->inner_fd = inner;
    root->is_open = true;
    return inner;
}

void temporary_name_changed(struct temporary_root *root, const char *name)
{
    struct stat status;
    bool exists = root->is_open && fstatat(root->inner_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
    size_t length = strlen(name);

    shared_map_set(&root->names, path_hash(0, name, length), length, exists ? root : NULL);
}

/* A name as long as one that was just found taken is a random name drawn again. */
void temporary_note_attempt(struct temporary_root *root, const char *name, bool taken_outside)
{
    if (!taken_outside && strlen(root->last_taken) == strlen(name))
        caveat("leftover-file",
               "%s/%s is left from an earlier run, so the program drew another name; remove it, "
               "for instance with --pre",
               root->path, root->last_taken);
    strcpy(root->last_taken, taken_outside ? name : "");
}

static bool is_ordinary_name(const char *name)
{
    return strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

long temporary_list(struct listing *listing, int host_fd, const char *path)
{
    const char *rest;
    const struct temporary_root *root = root_at_or_above(path, &rest);
    long error = listing_add_host(listing, host_fd, path, is_shared_name);

    if (error || !root->is_open)
        return error;
    return listing_add_host(listing, root->inner_fd, path, is_ordinary_name);
}

void temporary_strip_private(char *host_path)
{
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        const char *rest = roots[i].is_open ? path_below(host_path, roots[i].outer_path) : NULL;

        if (rest && (rest = path_below(rest, "/" INNER_NAME))) {
            memmove(host_path + strlen(roots[i].path), rest, strlen(rest) + 1);
            return;
        }
    }
}

static int remove_visited(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

static void discard(const struct temporary_root *root, const char *name)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/" INNER_NAME "/%s", root->outer_path, name);
    nftw(path, remove_visited, 16, FTW_DEPTH | FTW_PHYS);
}

static long move_unless_taken(int from_fd, const char *name, const char *path)
{
    struct stat status;
    long error = host_result(renameat2(from_fd, name, AT_FDCWD, path, RENAME_NOREPLACE));

    if (error != -EINVAL) /* which NFS gives for the flag */
        return error;
    return lstat(path, &status) == 0 ? -EEXIST
                                     : host_result(renameat(from_fd, name, AT_FDCWD, path));
}

/* Another run may have put the same name in place meanwhile. Neither file is lost. */
static void put_in_place(const struct temporary_root *root, const char *name)
{
    char path[PATH_MAX];
    unsigned clashes = 0;
    long error;

    snprintf(path, sizeof path, "%s/%s", root->path, name);
    while ((error = move_unless_taken(root->inner_fd, name, path)) == -EEXIST)
        snprintf(path, sizeof path, "%s/%.240s.%u", root->path, name, ++clashes);
    if (error)
        warn_user("cannot move '%s/" INNER_NAME "/%s' to %s: %s", root->outer_path, name,
                  root->path, strerror(-error));
    else if (clashes)
        warn_user("something else made '%s/%s' during the run; the program's is at '%s'",
                  root->path, name, path);
}

static void finish_root(const struct temporary_root *root)
{
    char inner_path[PATH_MAX];
    struct dirent **entries;
    int count = root->is_open ? scandirat(root->inner_fd, ".", &entries, NULL, NULL) : -1;

    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;

        if (!is_shared_name(name))
            discard(root, name);
        else if (is_ordinary_name(name))
            put_in_place(root, name);
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
    snprintf(inner_path, sizeof inner_path, "%s/" INNER_NAME, root->outer_path);
    rmdir(inner_path);
    rmdir(root->outer_path);
}

void temporary_finish(void)
{
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (roots[i].outer_path[0])
            finish_root(&roots[i]);
}
