#include "engine/machine/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "engine/machine/model.h"
#include "engine/machine/outcome.h"
#include "engine/machine/settings.h"

enum {
    PLACES = 1000, /* which keeps ids within the 30 bits of a futex */
    FIRST_BYTE = 0x73746479,
};

/* A run claims a place by read locks on directories: one byte of each real tree, and the next byte
 * of each directory above. They hold among all users, and end however the run does. */
struct claim {
    int fd;
    bool is_above;
    dev_t device;
    ino_t inode;
};

/* Set before any fork. */
static int place;
static VECTOR(struct claim) claims;

/* One claim a directory, or the run would meet its own. */
static void add_claim(int fd, bool is_above)
{
    struct stat status;

    fstat(fd, &status);
    for (struct claim *claim = claims.items; claim < claims.items + claims.count; claim++) {
        if (claim->device == status.st_dev && claim->inode == status.st_ino) {
            claim->is_above &= is_above;
            close(fd);
            return;
        }
    }
    VECTOR_PUSH(&claims, (struct claim){fd, is_above, status.st_dev, status.st_ino});
}

static void open_claims(const char *tree)
{
    char *path = xstrdup(tree);
    bool is_above = false;

    for (;; dirname(path)) {
        int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

        if (fd >= 0) {
            add_claim(fd, is_above);
            is_above = true;
        }
        if (strcmp(path, "/") == 0)
            break;
    }
    free(path);
}

static void set_claims(int number, short type)
{
    for (const struct claim *claim = claims.items; claim < claims.items + claims.count; claim++)
        fcntl(claim->fd, F_OFD_SETLK,
              &(struct flock){.l_type = type,
                              .l_start = FIRST_BYTE + 2 * number + claim->is_above,
                              .l_len = 1});
}

static bool is_claimed_by_another(int number)
{
    for (const struct claim *claim = claims.items; claim < claims.items + claims.count; claim++) {
        struct flock lock = {.l_type = F_WRLCK,
                             .l_start = FIRST_BYTE + 2 * number,
                             .l_len = claim->is_above ? 1 : 2};

        if (fcntl(claim->fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK)
            return true;
    }
    return false;
}

static bool take_place(int number)
{
    set_claims(number, F_RDLCK);
    if (!is_claimed_by_another(number))
        return true;
    set_claims(number, F_UNLCK);
    return false;
}

void identity_init(void)
{
    for (const char *tree = settings->real_trees; *tree && !settings->is_kept_apart;
         tree += strlen(tree) + 1)
        open_claims(tree);
    while (!take_place(place))
        if (++place == PLACES)
            outcome_refuse("cannot keep this run's files apart from those of others with --write");
    if (place)
        caveat(CAVEAT_OTHER_WRITER,
               "another run was writing to the same tree, so this one got other "
               "process ids and random bytes; run them one at a time");
}

int identity_place(void)
{
    return place;
}

int identity_first_pid(void)
{
    return settings->real_trees[0] ? MODEL_WRITER_FIRST_PID + place * MODEL_WRITER_PIDS
                                   : MODEL_FIRST_PID;
}

int identity_pid_limit(void)
{
    return settings->real_trees[0] ? identity_first_pid() + MODEL_WRITER_PIDS : MODEL_PID_LIMIT;
}

bool identity_lives_outside(int pid)
{
    int other = (pid - MODEL_WRITER_FIRST_PID) / MODEL_WRITER_PIDS;

    if (!settings->real_trees[0] || pid <= 0)
        return false;
    if (pid < MODEL_WRITER_FIRST_PID)
        return kill(pid, 0) == 0 || errno == EPERM; /* signal 0 only asks */
    return other != place && other < PLACES && is_claimed_by_another(other);
}
