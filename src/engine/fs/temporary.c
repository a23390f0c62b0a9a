#include "engine/fs/temporary.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/fingerprint.h"
#include "base/private_directory.h"
#include "engine/fs/host.h"
#include "engine/fs/path.h"
#include "engine/machine/outcome.h"
#include "engine/memory/shared.h"
#include "engine/memory/shared_map.h"

#define DIGITS "0123456789"

struct temporary_root {
    char path[NAME_MAX];
    char *outer_path; /* in the outcome */
    bool is_open;
    int inner_fd;
    struct shared_map names;       /* of the private entries, by hash */
    char last_taken[NAME_MAX + 1]; /* by a file from outside, at the last attempt */
};

static RUN_SHARED struct temporary_root roots[ENGINE_TEMPORARY_ROOTS];

void temporary_init(void)
{
    static const char *const paths[COUNT_OF(roots)] = {"/tmp", "/var/tmp", "/dev/shm"};

    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        char real[PATH_MAX];
        bool moved = !path_below(paths[i], "/dev") && realpath(paths[i], real) &&
                     strlen(real) < sizeof roots[i].path;

        strcpy(roots[i].path, moved ? real : paths[i]);
        roots[i].outer_path = outcome->private_directories[i];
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

const char *temporary_root_path(const struct temporary_root *root)
{
    return root->path;
}

struct temporary_root *temporary_find_root(const char *path, const char **rest)
{
    struct temporary_root *root = root_at_or_above(path, rest);

    if (!root || !**rest)
        return NULL;
    ++*rest;
    return root;
}

bool temporary_is_private(const struct temporary_root *root, const char *rest)
{
    char name[NAME_MAX + 1];
    size_t length = MIN(strcspn(rest, "/"), NAME_MAX);

    *(char *)mempcpy(name, rest, length) = '\0';
    return shared_map_find(&root->names, fingerprint_add(0, name, length), length) ||
           !private_directory_shares(name);
}

long temporary_directory(struct temporary_root *root)
{
    if (root->is_open)
        return root->inner_fd;
    long inner = host_descriptor(private_directory_create(root->path, root->outer_path));

    if (inner < 0)
        return inner;
    root->inner_fd = inner;
    root->is_open = true;
    return inner;
}

void temporary_name_changed(struct temporary_root *root, const char *name)
{
    struct stat status;
    bool exists = root->is_open && fstatat(root->inner_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
    size_t length = strlen(name);

    shared_map_set(&root->names, fingerprint_add(0, name, length), length, exists ? root : NULL);
}

static bool differ_only_in_numbers(const char *one, const char *other)
{
    for (;; one++, other++) {
        one += strspn(one, DIGITS);
        other += strspn(other, DIGITS);
        if (*one != *other || !*one)
            return *one == *other;
    }
}

/* Random letters come in a fixed number, but Go and Java write a random number of any length. The
 * same name again is tar, which has removed the file in between. */
static bool is_drawn_again(const char *taken, const char *name)
{
    return taken[0] && strcmp(taken, name) != 0 &&
           (strlen(taken) == strlen(name) || differ_only_in_numbers(taken, name));
}

void temporary_note_attempt(struct temporary_root *root, const char *name, bool taken_outside)
{
    if (!taken_outside && is_drawn_again(root->last_taken, name))
        caveat(CAVEAT_LEFTOVER_FILE,
               "%s/%s is left from an earlier run, so the program drew another name; remove it, "
               "for instance with --pre",
               root->path, root->last_taken);
    strcpy(root->last_taken, taken_outside ? name : "");
}

static bool is_ordinary_name(const char *name)
{
    return strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

/* They cannot be left out: a shell's patterns and Python's imports find files only by listing. */
static void note_outside_entries(const struct temporary_root *root, const struct listing *listing)
{
    for (size_t i = 0; i < listing->count; i++) {
        if (is_ordinary_name(listing->entries[i].name)) {
            caveat(CAVEAT_SHARED_DIRECTORY,
                   "the program listed %s, so the count depends on what other programs keep there; "
                   "give its script or its files a directory of their own, or point TMPDIR at one",
                   root->path);
            return;
        }
    }
}

long temporary_list(struct listing *listing, int host_fd, const char *path)
{
    const char *rest;
    const struct temporary_root *root = root_at_or_above(path, &rest);
    long error = listing_add_host(listing, host_fd, path, private_directory_shares);

    note_outside_entries(root, listing);
    if (error || !root->is_open)
        return error;
    return listing_add_host(listing, root->inner_fd, path, is_ordinary_name);
}

void temporary_strip_private(char *host_path)
{
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        const char *rest = roots[i].is_open ? path_below(host_path, roots[i].outer_path) : NULL;

        if (rest && (rest = path_below(rest, "/" PRIVATE_INNER_NAME))) {
            memmove(host_path + strlen(roots[i].path), rest, strlen(rest) + 1);
            return;
        }
    }
}

void temporary_finish(void)
{
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        private_directory_finish(outcome->private_directories[i]);
}
