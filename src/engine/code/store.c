#include "engine/code/store.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/fingerprint.h"
#include "engine/code/saved.h"
#include "engine/machine/settings.h"
#include "engine/probes/probes.h"

/* Not in the home directory, where a measured program would see it change. */
#define DIRECTORY_FORMAT "/var/tmp/" ENGINE_CACHE_PREFIX "%u"

#define MOST_BYTES (512 * MIB)

enum {
    MOST_FILES = 256,
    NAME_BYTES = 48
};

struct stored {
    char name[NAME_BYTES];
    off_t size;
    time_t used_s;
};

static char name[NAME_BYTES]; /* empty if this run saves no translations */

/* The files hold code to run, so the directory must be the user's alone. */
static int open_directory(bool create)
{
    char path[sizeof DIRECTORY_FORMAT + 16];
    struct stat status;

    snprintf(path, sizeof path, DIRECTORY_FORMAT, geteuid());
    if (create)
        mkdir(path, S_IRWXU);

    int directory = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (directory < 0 || (fstat(directory, &status) == 0 && status.st_uid == geteuid() &&
                          !(status.st_mode & (S_IRWXG | S_IRWXO))))
        return directory;
    close(directory);
    return -1;
}

/* The build and the virtual CPU decide whether translations are right. The rest makes it likely
 * that they are the ones needed. */
static void choose_name(const struct stat *engine)
{
    const uint64_t facts[] = {engine->st_dev,         engine->st_ino,          engine->st_size,
                              engine->st_ctim.tv_sec, engine->st_ctim.tv_nsec, settings->cpu,
                              settings->seed};
    uint64_t key = fingerprint_add(0, facts, sizeof facts);
    const char *end = settings->strings;

    for (uint32_t i = 0; i < settings->argument_count; i++)
        end += strlen(end) + 1;
    key = fingerprint_add(key, settings->program, strlen(settings->program));
    key = fingerprint_add(key, settings->strings, end - settings->strings);
    snprintf(name, sizeof name, "%016lx", key);
}

void store_restore(void)
{
    struct stat engine;

    if (settings->no_cache || settings->debug || probes_active || stat("/proc/self/exe", &engine))
        return;
    choose_name(&engine);

    int directory = open_directory(false);
    if (directory < 0)
        return;

    int file = openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file >= 0) {
        saved_load(file);
        futimens(file, NULL);
        close(file);
    }
    close(directory);
}

static int latest_first(const void *one, const void *other)
{
    time_t first = ((const struct stored *)one)->used_s,
           second = ((const struct stored *)other)->used_s;

    return (first < second) - (first > second);
}

static void remove_least_used(int directory)
{
    VECTOR(struct stored) all = {0};
    DIR *listing = fdopendir(dup(directory));
    uint64_t total_bytes = 0;
    struct stat status;

    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (strlen(entry->d_name) >= NAME_BYTES ||
            fstatat(directory, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) ||
            !S_ISREG(status.st_mode))
            continue;
        VECTOR_PUSH(&all, (struct stored){.size = status.st_size, .used_s = status.st_mtime});
        strcpy(all.items[all.count - 1].name, entry->d_name);
    }
    closedir(listing);
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, latest_first);
    for (size_t i = 0; i < all.count; i++)
        if ((total_bytes += all.items[i].size) > MOST_BYTES || i >= MOST_FILES)
            unlinkat(directory, all.items[i].name, 0);
    free(all.items);
}

static void replace(int directory)
{
    char *temporary = xasprintf("%s.%d", name, getpid());
    int file =
        openat(directory, temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);

    if (file >= 0) {
        /* The old file goes first: renaming over one makes ext4 write the new one out at once. */
        unlinkat(directory, name, 0);
        if (!saved_write(file) || renameat(directory, temporary, directory, name))
            unlinkat(directory, temporary, 0);
        close(file);
    }
    free(temporary);
    remove_least_used(directory);
}

void store_update(void)
{
    enum saved_verdict verdict = name[0] ? saved_verdict() : SAVED_KEEP;
    int directory = verdict == SAVED_KEEP ? -1 : open_directory(verdict == SAVED_REPLACE);

    if (directory < 0)
        return;
    if (verdict == SAVED_REPLACE)
        replace(directory);
    else
        unlinkat(directory, name, 0);
    close(directory);
}
