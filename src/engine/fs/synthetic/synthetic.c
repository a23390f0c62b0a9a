/* Finding and describing the entries of the synthetic tree. */
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/fingerprint.h"
#include "engine/fs/host_file.h"
#include "engine/fs/path.h"
#include "engine/fs/synthetic/synthetic_file.h"
#include "engine/fs/synthetic/tables.h"
#include "engine/machine/model.h"
#include "engine/machine/outcome.h"
#include "engine/machine/settings.h"

static const struct tree {
    const char *path;
    uint64_t device;
    struct synthetic_entry top;
} trees[] = {
    {"/dev", MODEL_DEV_DEVICE, DIRECTORY_OF("dev", dev_entries)},
    {"/proc", MODEL_PROC_DEVICE, DIRECTORY_OF("proc", proc_entries)},
    {"/sys", MODEL_SYS_DEVICE, DIRECTORY_OF("sys", sys_entries)},
};

static const struct tree *tree_of(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(trees); i++)
        if (path[1] == trees[i].path[1] && path_below(path, trees[i].path))
            return &trees[i];
    return NULL;
}

bool synthetic_covers(const char *path)
{
    return tree_of(path) && !path_below(path, "/dev/shm");
}

/* The number at the end of a name in the entry's family, or -1. */
static int number_in(const struct synthetic_entry *entry, const char *name)
{
    size_t length = strlen(entry->name);
    const char *digits = name + length;
    char *end;

    if (strncmp(name, entry->name, length) != 0 || !isdigit(*digits) ||
        (digits[0] == '0' && digits[1]))
        return -1;
    long number = strtol(digits, &end, 10);

    return *end || number > INT_MAX ? -1 : number;
}

static const struct synthetic_entry *match(const struct synthetic_entry *table, const char *name)
{
    for (const struct synthetic_entry *entry = table; entry && entry->name; entry++)
        if (entry->numbering ? number_in(entry, name) >= 0 : strcmp(entry->name, name) == 0)
            return entry;
    return NULL;
}

/* Only the caveat depends on what the host has: the guest is told that there is no such file. */
static void note_missing(const char *path, const struct subject *subject)
{
    char host_path[PATH_MAX];

    if (subject->pid)
        snprintf(host_path, sizeof host_path, "/proc/self%s",
                 strchrnul(subject->tid && strstr(path, "/task/")
                               ? strstr(path, "/task/") + strlen("/task/")
                               : path + strlen("/proc/"),
                           '/'));
    if (faccessat(AT_FDCWD, path, F_OK, 0) == 0 ||
        (subject->pid && faccessat(AT_FDCWD, host_path, F_OK, 0) == 0))
        caveat(CAVEAT_UNMODELLED_FILE,
               "the program looked for %s, which the virtual machine lacks; it may do other work "
               "than it does natively",
               path);
}

static uint64_t inode_of(const char *path)
{
    return 1 + fingerprint_add(0, path, strlen(path)) % INT32_MAX;
}

static bool is_present(const struct synthetic_entry *entry, struct subject *subject,
                       const char *name)
{
    struct stat status;

    if (!entry->mode ||
        (entry->numbering && !entry->numbering->select(subject, number_in(entry, name))))
        return false;
    return !entry->stat || entry->stat(subject, &status) == 0;
}

long synthetic_find(const char *path, struct synthetic *found)
{
    const struct tree *tree = tree_of(path);

    *found = (struct synthetic){&tree->top, {0}, tree->device, inode_of(path)};
    for (const char *rest = path + strlen(tree->path); *rest++;) {
        const struct synthetic_entry *directory = found->entry;
        size_t length = MIN(strcspn(rest, "/"), NAME_MAX);
        char name[NAME_MAX + 1];

        *(char *)mempcpy(name, rest, length) = '\0';
        rest += length;
        found->entry = match(directory->children, name) ?: match(directory->more_children, name);
        if (!found->entry && !directory->complete)
            note_missing(path, &found->subject);
        if (!found->entry || !is_present(found->entry, &found->subject, name))
            return -ENOENT;
    }
    return 0;
}

long synthetic_stat(const struct synthetic *found, struct stat *status)
{
    const struct synthetic_entry *entry = found->entry;
    const struct thread *thread = found->subject.pid ? subject_thread(&found->subject) : NULL;
    const struct process *owner = thread ? thread->process : NULL;
    struct timespec time = {.tv_sec = settings->epoch_s};

    *status = (struct stat){
        .st_dev = found->device,
        .st_ino = found->inode,
        .st_nlink = 1,
        .st_mode = entry->mode,
        .st_uid = owner ? owner->credentials.euid : 0,
        .st_gid = owner ? owner->credentials.egid : 0,
        .st_rdev = makedev(entry->major, entry->minor),
        .st_size = S_ISREG(entry->mode) && found->device == MODEL_SYS_DEVICE ? PAGE_BYTES : 0,
        .st_blksize = found->device == MODEL_PROC_DEVICE ? KIB : MODEL_BLOCK_BYTES,
        .st_atim = time,
        .st_mtim = time,
        .st_ctim = time,
    };
    return entry->stat ? entry->stat(&found->subject, status) : 0;
}

/* The machine's settings are read-only even to root, as in a container. */
long synthetic_access(const struct synthetic *found, int mode)
{
    mode_t allowed = found->entry->mode >> 6;

    return mode & ~allowed ? -EACCES : 0;
}

char *synthetic_contents(const struct synthetic *found, size_t *size)
{
    char *text;
    FILE *out = open_memstream(&text, size);

    if (out && found->entry->print)
        found->entry->print(out, &found->subject);
    else if (out && found->entry->text)
        fputs(found->entry->text, out);
    if (!out || fclose(out) != 0)
        die("out of memory");
    return text;
}

long synthetic_read_link(const struct synthetic *found, char *target)
{
    size_t size;
    char *text = synthetic_contents(found, &size);

    memcpy(target, text, MIN(size, PATH_MAX));
    free(text);
    return size == 0 ? -ENOENT : size >= PATH_MAX ? -ENAMETOOLONG : (long)size;
}

struct lister {
    struct listing *listing;
    const char *path;
    const struct subject *subject;
    const struct synthetic_entry *entry;
};

static void list_name(const struct lister *lister, const char *name)
{
    char path[PATH_MAX];
    struct subject subject = *lister->subject;

    if (!is_present(lister->entry, &subject, name))
        return;
    snprintf(path, sizeof path, "%s/%s", lister->path, name);
    listing_add(lister->listing, name, inode_of(path), IFTODT(lister->entry->mode));
}

static void list_number(int number, void *context)
{
    const struct lister *lister = context;
    char name[NAME_MAX];

    snprintf(name, sizeof name, "%s%d", lister->entry->name, number);
    list_name(lister, name);
}

static void list_table(struct lister *lister, const struct synthetic_entry *table)
{
    for (lister->entry = table; lister->entry && lister->entry->name; lister->entry++) {
        if (lister->entry->numbering)
            lister->entry->numbering->each(lister->subject, list_number, lister);
        else
            list_name(lister, lister->entry->name);
    }
}

/* The tables' own order is fixed, and has numbers ascending as programs expect of /proc. */
void synthetic_fill_listing(const struct synthetic *found, const char *path,
                            struct listing *listing)
{
    struct lister lister = {listing, path, &found->subject, NULL};

    listing_add(listing, ".", found->inode, DT_DIR);
    listing_add(listing, "..", 1, DT_DIR);
    list_table(&lister, found->entry->children);
    list_table(&lister, found->entry->more_children);
}

void synthetic_offer_below(int count, void (*offer)(int number, void *context), void *context)
{
    for (int number = 0; number < count; number++)
        offer(number, context);
}
