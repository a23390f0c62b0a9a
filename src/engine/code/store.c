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
#include "engine/code/dialect.h"
#include "engine/code/gate.h"
#include "engine/code/saved.h"
#include "engine/machine/settings.h"

/* Not in the home directory, where a measured program would see it change. */
#define DIRECTORY_FORMAT "/var/tmp/" ENGINE_CACHE_PREFIX "%u"

#define MOST_BYTES (512 * MIB)

enum {
    MOST_FILES = 512,
    NAME_BYTES = 48
};

struct stored {
    char name[NAME_BYTES];
    off_t size;
    time_t used_s;
};

static uint64_t build; /* of the engine; 0 if this run saves no translations */
static uid_t user;     /* a guest may change the process's own */

/* The files hold code to run, so the directory must be the user's alone. */
static int open_directory(bool create)
{
    char path[sizeof DIRECTORY_FORMAT + 16];
    struct stat status;

    snprintf(path, sizeof path, DIRECTORY_FORMAT, user);
    if (create)
        mkdir(path, S_IRWXU);

    int directory = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (directory < 0 || (fstat(directory, &status) == 0 && status.st_uid == user &&
                          !(status.st_mode & (S_IRWXG | S_IRWXO))))
        return directory;
    close(directory);
    return -1;
}

void store_init(void)
{
    struct stat engine;

    user = geteuid();
    if (!settings->no_cache && !settings->debug && stat("/proc/self/exe", &engine) == 0)
        build = fingerprint_version(&engine);
}

/* The build and the dialect decide whether translations are right, and so do the hashes within. The
 * path only makes it likely that they are the ones needed. */
uint64_t store_name(const struct file_unit *file)
{
    const struct unit *unit = &file->unit;
    uint64_t dialect = build && file->backing->host_path ? dialect_now() : 0;
    const uint64_t facts[] = {build, dialect, unit->pairs_returns, file->offset,
                              unit->end - unit->start};

    return dialect ? fingerprint_add_text(fingerprint_add(0, facts, sizeof facts),
                                          file->backing->host_path)
                   : 0;
}

static void spell_name(char name[NAME_BYTES], const struct file_unit *file)
{
    snprintf(name, NAME_BYTES, "%016lx", file->saved_name);
}

bool store_load(struct file_unit *file)
{
    char name[NAME_BYTES];
    int directory = open_directory(false);

    if (directory < 0)
        return false;
    spell_name(name, file);

    int saved = openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    close(directory);
    if (saved < 0)
        return false;

    bool is_loaded = saved_load(file, saved);
    futimens(saved, NULL);
    close(saved);
    return is_loaded;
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

/* A unit that can no longer be saved starts afresh in the next run. */
static void replace(int directory, const struct file_unit *file)
{
    char name[NAME_BYTES];

    spell_name(name, file);
    /* The old file goes first: renaming over one makes ext4 write the new one out at once. */
    unlinkat(directory, name, 0);
    if (!file->unit.arena->references)
        return;

    char *temporary = xasprintf("%s.%d", name, getpid());
    int saved =
        openat(directory, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (saved >= 0) {
        if (!saved_write(file, saved) || renameat(directory, temporary, directory, name))
            unlinkat(directory, temporary, 0);
        close(saved);
    }
    free(temporary);
}

/* Less than this is translated again about as fast as all is saved. A file that the run wrote is
 * gone by now. */
static bool is_worth_saving(const struct file_unit *file)
{
    return file->saved_name &&
           file->translated_bytes - file->loaded_bytes > 2 * KIB + file->loaded_bytes / 64 &&
           access(file->backing->host_path, F_OK) == 0;
}

void store_update(void)
{
    int directory = -1;

    if (gate_is_stuck())
        return;
    LIST_FOR_EACH(struct file_unit, file, file_units_all(), in_run) {
        if (!is_worth_saving(file))
            continue;
        if (directory < 0 && (directory = open_directory(true)) < 0)
            return;
        replace(directory, file);
    }
    if (directory >= 0) {
        remove_least_used(directory);
        close(directory);
    }
}
