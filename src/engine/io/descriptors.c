#include "engine/io/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "engine/io/locks.h"
#include "engine/machine/model.h"
#include "engine/memory/shared.h"
#include "engine/task/process.h"

enum {
    GROUP_SIZE = 64,
};

/* The masks let a search for a free descriptor pass a whole group at a time. */
struct descriptor_group {
    uint64_t open, close_on_exec;
    struct file *files[GROUP_SIZE];
};

struct descriptor_table {
    int references;
    int group_count;
    struct descriptor_group *groups;
};

static uint64_t bit_of(int fd)
{
    return 1ULL << fd % GROUP_SIZE;
}

int descriptors_size(const struct descriptor_table *table)
{
    return table->group_count * GROUP_SIZE;
}

struct file *descriptors_get(const struct descriptor_table *table, int fd)
{
    if (fd < 0 || fd >= descriptors_size(table))
        return NULL;
    return table->groups[fd / GROUP_SIZE].files[fd % GROUP_SIZE];
}

struct file *descriptor_file_or_path(int fd)
{
    return descriptors_get(current->descriptors, fd);
}

struct file *descriptor_file(int fd)
{
    struct file *file = descriptor_file_or_path(fd);

    return file && !(file->flags & O_PATH) ? file : NULL;
}

bool descriptors_closes_on_exec(const struct descriptor_table *table, int fd)
{
    return table->groups[fd / GROUP_SIZE].close_on_exec & bit_of(fd);
}

void descriptors_set_close_on_exec(struct descriptor_table *table, int fd, bool close_on_exec)
{
    uint64_t *mask = &table->groups[fd / GROUP_SIZE].close_on_exec;

    *mask = close_on_exec ? *mask | bit_of(fd) : *mask & ~bit_of(fd);
}

static void grow(struct descriptor_table *table, int fd)
{
    int count = table->group_count;

    while (count * GROUP_SIZE <= fd)
        count *= 2;
    table->groups = shared_realloc(table->groups, count * sizeof *table->groups);
    memset(table->groups + table->group_count, 0,
           (count - table->group_count) * sizeof *table->groups);
    table->group_count = count;
}

/* A null `file` only closes. */
void descriptors_put(struct descriptor_table *table, int fd, struct file *file, bool close_on_exec)
{
    if (fd >= descriptors_size(table))
        grow(table, fd);
    struct descriptor_group *group = &table->groups[fd / GROUP_SIZE];
    struct file *old = group->files[fd % GROUP_SIZE];

    group->files[fd % GROUP_SIZE] = file;
    group->open = file ? group->open | bit_of(fd) : group->open & ~bit_of(fd);
    descriptors_set_close_on_exec(table, fd, close_on_exec);
    if (!old)
        return;
    locks_descriptor_closed(table, old);
    file_release(old);
}

static int first_free(const struct descriptor_table *table, int lowest)
{
    uint64_t skipped = bit_of(lowest) - 1;

    for (int i = lowest / GROUP_SIZE; i < table->group_count; i++, skipped = 0) {
        uint64_t unused = ~(table->groups[i].open | skipped);

        if (unused)
            return i * GROUP_SIZE + __builtin_ctzll(unused);
    }
    return MAX(lowest, descriptors_size(table));
}

int descriptor_limit(void)
{
    return MIN(current->process->limits[RLIMIT_NOFILE].rlim_cur, MODEL_OPEN_FILES_CEILING);
}

bool descriptor_is_available(void)
{
    return first_free(current->descriptors, 0) < descriptor_limit();
}

long descriptor_install_from(int lowest, struct file *file, bool close_on_exec)
{
    int fd = first_free(current->descriptors, lowest);

    if (fd >= descriptor_limit()) {
        file_release(file);
        return -EMFILE;
    }
    descriptors_put(current->descriptors, fd, file, close_on_exec);
    return fd;
}

long descriptor_install(struct file *file, bool close_on_exec)
{
    return descriptor_install_from(0, file, close_on_exec);
}

long descriptor_close(int fd)
{
    if (!descriptor_file_or_path(fd))
        return -EBADF;
    descriptors_put(current->descriptors, fd, NULL, false);
    return 0;
}

struct descriptor_table *descriptors_create(void)
{
    struct descriptor_table table = {1, 1, shared_alloc(sizeof *table.groups)};

    return shared_copy(&table, sizeof table);
}

struct descriptor_table *descriptors_hold(struct descriptor_table *table)
{
    table->references++;
    return table;
}

struct descriptor_table *descriptors_copy(const struct descriptor_table *table)
{
    struct descriptor_table copy = {1, table->group_count, NULL};

    while (copy.group_count > 1 && !table->groups[copy.group_count - 1].open)
        copy.group_count--;
    copy.groups = shared_copy(table->groups, copy.group_count * sizeof *copy.groups);
    for (int fd = 0; fd < descriptors_size(&copy); fd++) {
        struct file *file = descriptors_get(&copy, fd);

        if (file)
            file_hold(file);
    }
    return shared_copy(&copy, sizeof copy);
}

void descriptors_release(struct descriptor_table *table)
{
    if (--table->references > 0)
        return;
    for (int fd = 0; fd < descriptors_size(table); fd++)
        if (descriptors_get(table, fd))
            descriptors_put(table, fd, NULL, false);
    shared_free(table->groups);
    shared_free(table);
}

void descriptors_unshare(void)
{
    struct descriptor_table *old = current->descriptors;

    if (old->references == 1)
        return;
    current->descriptors = descriptors_copy(old);
    descriptors_release(old);
}

void descriptors_close_on_exec(void)
{
    descriptors_unshare();
    for (int fd = 0; fd < descriptors_size(current->descriptors); fd++)
        if (descriptors_closes_on_exec(current->descriptors, fd))
            descriptor_close(fd);
}
