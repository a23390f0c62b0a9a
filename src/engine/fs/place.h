/* The resolver: from a path, or a descriptor, to the place that it names.
 *
 * The engine follows every symbolic link itself, since any of them may lead into the synthetic or
 * the private trees, and asks the host only about paths that have none. Directories that were
 * passed are remembered for the run, so a lookup usually costs the one `fstatat` of its last name.
 */
#pragma once

#include "engine/fs/host.h"
#include "engine/fs/node.h"
#include "engine/fs/path.h"
#include "engine/fs/synthetic/synthetic.h"

enum place_flags {
    PLACE_FOLLOW = 1 << 0,      /* a link in the last name */
    PLACE_EMPTY_PATH = 1 << 1,  /* "" names the descriptor itself */
    PLACE_NAME_ITSELF = 1 << 2, /* to make or remove it: even a trailing slash follows no link */
    PLACE_NEW_FILE = 1 << 3,    /* for O_CREAT: a trailing slash is an error, whatever is there */
    /* For openat2. */
    PLACE_NO_LINKS = 1 << 4,
    PLACE_NO_MAGIC_LINKS = 1 << 5,
    PLACE_BENEATH = 1 << 6,
    PLACE_IN_ROOT = 1 << 7,
    PLACE_ONE_DEVICE = 1 << 8,
};

enum place_kind {
    PLACE_HOST, /* on the disk, or in the private layer above it */
    PLACE_SYNTHETIC,
    PLACE_NAMELESS, /* a pipe, socket, stream or the like, reached through a descriptor */
};

enum place_ending {
    ENDS_IN_NAME,
    ENDS_IN_DOT,
    ENDS_IN_DOTS,
    ENDS_IN_ROOT,
};

/* Holds until the thread blocks. Large, and not to be copied. */
struct place {
    enum place_kind kind;
    bool exists; /* only the last name may be missing */
    enum place_ending ending;
    bool wants_directory; /* the path had a trailing slash */
    struct file *file;    /* if it was reached through a descriptor; not held */

    /* PLACE_HOST: the arguments for a host *at call. The path is null if the host has no such file.
     */
    int host_fd;
    const char *host_path;
    int host_flags;          /* AT_SYMLINK_NOFOLLOW, or 0 */
    struct stat host_status; /* the host's answer to `fstatat`, with the run's changes */
    struct node *node;       /* null if the run has not met it yet */

    /* The same, if it was found by name. */
    const char *real;     /* `path` without the portable alias */
    bool is_held;         /* the name is the private layer's */
    bool is_in_real_tree; /* a change to the name reaches the disk */
    int plain_fd;         /* these two lead to `real` as if there were no layer */
    const char *plain_path;

    struct synthetic synthetic;

    char host_buffer[PATH_CANONICAL_BYTES];
    char moved_buffer[PATH_MAX];
    char path[PATH_CANONICAL_BYTES]; /* canonical, as the guest sees it */
};

/* The last name need not exist. */
long place_resolve(struct place *place, int directory_fd, const char *path, int flags);

/* It must. `at_flags` are AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH. */
long place_find(struct place *place, int directory_fd, const char *path, int at_flags);

/* For the engine's own needs: it follows no last link, and leaves nothing in the digest. */
long place_find_quietly(struct place *place, const char *path);
long place_of_file(struct place *place, struct file *file);

/* These are for a place that exists. Only a PLACE_HOST has a node. */
mode_t place_mode(const struct place *place);
struct node *place_node(const struct place *place);
long place_stat(const struct place *place, struct stat *status);

/* The directory that a PLACE_HOST, found by name, lies in. It holds as long as `place` does. */
long place_of_parent(struct place *parent, const struct place *place);

/* A link's text, into PATH_MAX bytes and with no NUL. Returns its length. */
long place_read_link(const struct place *place, char *target);

/* Must follow the removal or renaming of a directory. */
void place_forget_directories(void);

/* For the resolver. The second fills in a PLACE_HOST from its `real` and plain paths. */
void place_clear(struct place *place);
long place_look(struct place *place);
