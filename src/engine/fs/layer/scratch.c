#include "engine/fs/layer/scratch.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/macros.h"
#include "engine/fs/host.h"
#include "engine/fs/temporary.h"
#include "engine/machine/outcome.h"
#include "engine/memory/shared.h"
#include "engine/task/process.h"

#define DIRECTORY_FLAGS (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

enum {
    NUMBER_BYTES = 24,
    MOST_TRIES = 100,
};

/* The user's directory keeps other users out. The run's own lies within it and is open to all, so
 * that a process can still use it, by this descriptor, after it has changed its user. */
static RUN_SHARED struct {
    bool exists;
    int fd;
    uint64_t last_number;
    char path[PATH_MAX];
    const char *root;
} scratch;

static uid_t owner;

static void name_parent(const char *root, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/" SCRATCH_PREFIX "%u", root, owner);
}

static int open_own_directory(const char *path)
{
    struct stat status;
    int fd = open(path, DIRECTORY_FLAGS);

    if (fd < 0 || (fstat(fd, &status) == 0 && status.st_uid == owner &&
                   !(status.st_mode & (S_IRWXG | S_IRWXO))))
        return fd;
    close(fd);
    errno = EACCES;
    return -1;
}

static void for_each_name(int directory, void (*visit)(int directory, const char *name))
{
    DIR *listing = fdopendir(openat(directory, ".", DIRECTORY_FLAGS));

    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (entry->d_name[0] != '.')
            visit(directory, entry->d_name);
    if (listing)
        closedir(listing);
}

static void remove_file(int directory, const char *name)
{
    unlinkat(directory, name, 0);
}

static void remove_if_abandoned(int parent, const char *name)
{
    int fd = openat(parent, name, DIRECTORY_FLAGS);

    if (fd < 0)
        return;
    if (flock(fd, LOCK_EX | LOCK_NB) == 0) {
        for_each_name(fd, remove_file);
        unlinkat(parent, name, AT_REMOVEDIR);
    }
    close(fd);
}

static void tidy(const char *root)
{
    char path[PATH_MAX];

    name_parent(root, path);

    int parent = open_own_directory(path);

    if (parent < 0)
        return;
    for_each_name(parent, remove_if_abandoned);
    close(parent);
    rmdir(path); /* unless another run is using it */
}

void scratch_init(void)
{
    owner = geteuid();
    for (const char *const *root = temporary_roots(); *root; root++)
        tidy(*root);
}

void scratch_finish(void)
{
    if (!scratch.exists)
        return;
    close(scratch.fd);
    tidy(scratch.root);
}

/* Another run may tidy away either directory before this one has its lock: that gives ENOENT. */
static bool try_to_make(const char *root)
{
    struct stat status;

    name_parent(root, scratch.path);
    if (mkdir(scratch.path, S_IRWXU) < 0 && errno != EEXIST)
        return false;

    int fd = open_own_directory(scratch.path);

    if (fd < 0)
        return false;
    close(fd);
    strcat(scratch.path, "/XXXXXX");
    if (!mkdtemp(scratch.path) || (fd = open(scratch.path, DIRECTORY_FLAGS)) < 0)
        return false;
    flock(fd, LOCK_EX);
    if (stat(scratch.path, &status) < 0 || fchmod(fd, ACCESSPERMS) < 0) {
        close(fd);
        return false;
    }
    scratch.fd = fd;
    scratch.root = root;
    return scratch.exists = true;
}

static void make_directory(void)
{
    credentials_apply_host();
    for (const char *const *root = temporary_roots(); *root && !scratch.exists; root++)
        for (int tries = 0; tries < MOST_TRIES && access(*root, W_OK) == 0 && !try_to_make(*root) &&
                            errno == ENOENT;)
            tries++;
    if (!scratch.exists)
        outcome_refuse("cannot store the files that the program writes (%s); set TMPDIR to a "
                       "directory with room",
                       strerror(errno));
    credentials_apply(current);
}

static const char *name_of(uint64_t number, char name[NUMBER_BYTES])
{
    snprintf(name, NUMBER_BYTES, "%lu", number);
    return name;
}

uint64_t scratch_create(int *host_fd)
{
    char name[NUMBER_BYTES];

    if (!scratch.exists)
        make_directory();
    name_of(++scratch.last_number, name);
    *host_fd = (int)scratch_result(
        openat(scratch.fd, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE));
    if (*host_fd < 0)
        outcome_refuse("cannot store the files that the program writes in %s: %s", scratch.root,
                       strerror(-*host_fd));
    /* Whatever the umask is, since the run may go on as another user. */
    if (owner == 0)
        fchmod(*host_fd, DEFFILEMODE);
    return scratch.last_number;
}

long scratch_open(uint64_t number, int flags)
{
    char name[NUMBER_BYTES];

    return host_descriptor(openat(scratch.fd, name_of(number, name), flags | O_CLOEXEC));
}

int64_t scratch_size(uint64_t number)
{
    char name[NUMBER_BYTES];
    struct stat status;

    if (fstatat(scratch.fd, name_of(number, name), &status, 0) < 0)
        outcome_refuse("something removed the files that the program wrote from %s", scratch.path);
    return status.st_size;
}

void scratch_remove(uint64_t number)
{
    char name[NUMBER_BYTES];

    unlinkat(scratch.fd, name_of(number, name), 0);
}

long scratch_result(long result)
{
    if (result < 0 && (errno == ENOSPC || errno == EDQUOT))
        outcome_refuse("the files that the program wrote have filled the disk of %s (%s); make "
                       "room, or set TMPDIR to a directory on another disk",
                       scratch.root, strerror(errno));
    return host_result(result);
}
