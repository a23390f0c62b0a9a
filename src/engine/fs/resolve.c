/* The walk along a path, one name at a time. */
#include "engine/fs/place.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/fingerprint.h"
#include "engine/fs/fs.h"
#include "engine/fs/host_file.h"
#include "engine/fs/layer/tree.h"
#include "engine/fs/portable.h"
#include "engine/fs/rights.h"
#include "engine/io/descriptors.h"
#include "engine/io/digest.h"
#include "engine/io/directories.h"
#include "engine/memory/shared.h"

enum {
    LINK_LIMIT = 40, /* Linux's */
    KNOWN_DIRECTORY_SLOTS = 8192,
    WALK_GOES_ON = 1,
};

/* Hashes of paths of real directories. Only speed depends on what is here. */
static RUN_SHARED uint64_t known_directories[KNOWN_DIRECTORY_SLOTS];
static RUN_SHARED uint64_t directories_generation;

struct path_walk {
    struct place *place;
    int flags;
    size_t length; /* of the place's path; 0 for the root */
    int links;

    struct file *start;
    struct file *removed; /* a directory with no name left, in which the walk has started */
    size_t removed_length;
    size_t floor; /* the length of the start's path, if the walk is confined to it */

    /* Host calls start from a directory on the way where they can, as the guest's own would: its
     * parents may be closed to the user, or too deep. The path's first `anchor_length` bytes name
     * the directory `climbs` levels above it. */
    int anchor_fd; /* -1 if there is none */
    size_t anchor_length, climbs;

    char *rest; /* what is left, at the end of `pending`, so that a link's text can go before it */
    char pending[3 * PATH_MAX];
};

void place_forget_directories(void)
{
    directories_generation++;
}

static void cut_path(struct path_walk *walk, size_t length)
{
    walk->length = length;
    walk->place->path[0] = '/';
    walk->place->path[MAX(length, 1)] = '\0';
}

static void set_path(struct path_walk *walk, const char *path)
{
    size_t length = path[1] ? strlen(path) : 0;

    memmove(walk->place->path, path, length);
    cut_path(walk, length);
    walk->anchor_fd = -1;
    walk->removed = NULL;
}

static long start_at_directory(struct path_walk *walk, struct file *directory)
{
    if (!S_ISDIR(directory->mode))
        return -ENOTDIR;
    const struct host_file *host = host_file_of(directory);

    set_path(walk, directory->path);
    walk->removed = host && host->node->is_removed ? directory : NULL;
    walk->removed_length = walk->length;
    if (host && host->host_fd >= 0 && !portable_is_parent(walk->place->path)) {
        walk->anchor_fd = host->host_fd;
        walk->anchor_length = walk->length;
        walk->climbs = 0;
    }
    return 0;
}

static long start_at_root(struct path_walk *walk)
{
    walk->place->ending = ENDS_IN_ROOT;
    if (walk->flags & PLACE_BENEATH)
        return -EXDEV;
    if (walk->flags & PLACE_IN_ROOT)
        return start_at_directory(walk, walk->start);
    set_path(walk, "/");
    return 0;
}

/* What the path has beyond the anchor, without a leading slash. */
static const char *beyond_anchor(const struct path_walk *walk)
{
    return walk->length > walk->anchor_length ? walk->place->path + walk->anchor_length + 1 : ".";
}

static long aim_from_above_anchor(struct path_walk *walk)
{
    struct place *place = walk->place;
    char *end = place->moved_buffer;

    if (walk->climbs * strlen("../") + strlen(beyond_anchor(walk)) >= PATH_MAX)
        return -ENAMETOOLONG;
    for (size_t i = 0; i < walk->climbs; i++)
        end = stpcpy(end, "../");
    strcpy(end, beyond_anchor(walk));
    place->plain_fd = walk->anchor_fd;
    place->plain_path = place->moved_buffer;
    return 0;
}

/* Chooses the host's descriptor and path for a real path. */
static long aim_at_host(struct path_walk *walk, const char *real)
{
    struct place *place = walk->place;
    bool anchored = walk->anchor_fd >= 0 && walk->climbs == 0;

    place->kind = PLACE_HOST;
    place->real = real;
    if (!anchored && walk->anchor_fd >= 0 && strlen(real) >= PATH_MAX)
        return aim_from_above_anchor(walk);
    place->plain_fd = anchored ? walk->anchor_fd : AT_FDCWD;
    place->plain_path = anchored ? beyond_anchor(walk) : real;
    return 0;
}

/* Finds out where the path so far leads, without asking the host. */
static long locate(struct path_walk *walk)
{
    struct place *place = walk->place;
    const char *real = portable_real_path(place->path, place->host_buffer);

    if (!real[0])
        return -ENAMETOOLONG;
    if (synthetic_covers(real)) {
        set_path(walk, real);
        place->kind = PLACE_SYNTHETIC;
        place->exists = synthetic_find(place->path, &place->synthetic) == 0;
        return walk->flags & PLACE_ONE_DEVICE && host_file_of(walk->start) ? -EXDEV : 0;
    }
    if (portable_is_directory(real) && strcmp(place->path, ENGINE_PORTABLE_DIRECTORY) != 0 &&
        !(walk->flags & (PLACE_BENEATH | PLACE_IN_ROOT))) {
        set_path(walk, ENGINE_PORTABLE_DIRECTORY);
        real = portable_real_path(place->path, place->host_buffer);
    }
    return aim_at_host(walk, real);
}

/* The same, and whether anything is there. */
static long look(struct path_walk *walk)
{
    struct place *place = walk->place;
    long error = locate(walk);

    return error || place->kind != PLACE_HOST ? error : place_look(place);
}

/* As with fs.protected_symlinks, which distributions turn on: a path may not end in another user's
 * link in a directory like /tmp. The host cannot see to that, since it follows no link. */
static bool is_planted_link(const struct path_walk *walk)
{
    const struct place *place = walk->place;
    uid_t owner = place->host_status.st_uid;
    struct place parent;

    if (place->kind != PLACE_HOST || walk->rest[strspn(walk->rest, "/")] || owner == 0 ||
        !current || owner == current->process->credentials.fsuid)
        return false;
    return place_of_parent(&parent, place) == 0 && parent.host_status.st_uid != owner &&
           place_mode(&parent) & S_ISVTX && place_mode(&parent) & S_IWOTH;
}

static void drop_last_name(struct path_walk *walk)
{
    const char *path = walk->place->path;

    cut_path(walk, path_last_name(path) - 1 - path);
    walk->removed = NULL;
    if (walk->anchor_fd >= 0 && walk->length < walk->anchor_length) {
        walk->anchor_length = walk->length;
        walk->climbs++;
    }
}

static long follow_text(struct path_walk *walk, const char *target, long length)
{
    if (length <= 0)
        return length ? length : -ENOENT;
    if (++walk->links > LINK_LIMIT || walk->flags & PLACE_NO_LINKS)
        return -ELOOP;
    if (is_planted_link(walk))
        return -EACCES;
    if (length > walk->rest - walk->pending)
        return -ENAMETOOLONG;
    walk->rest = memcpy(walk->rest - length, target, length);
    drop_last_name(walk);
    long error = target[0] == '/' ? start_at_root(walk) : 0;

    return error ? error : WALK_GOES_ON;
}

static long follow_to_file(struct path_walk *walk, struct file *file)
{
    if (!file)
        return -ENOENT;
    if (++walk->links > LINK_LIMIT || walk->flags & (PLACE_NO_LINKS | PLACE_NO_MAGIC_LINKS))
        return -ELOOP;
    if (walk->flags & (PLACE_BENEATH | PLACE_IN_ROOT))
        return -EXDEV;
    if (!*walk->rest)
        return place_of_file(walk->place, file);
    long error = start_at_directory(walk, file);

    walk->place->ending = ENDS_IN_DOT;
    return error ? error : WALK_GOES_ON;
}

static long follow_link(struct path_walk *walk)
{
    const struct place *place = walk->place;
    char target[PATH_MAX];

    if (place->kind == PLACE_SYNTHETIC && place->synthetic.entry->target)
        return follow_to_file(walk, place->synthetic.entry->target(&place->synthetic.subject));
    return follow_text(walk, target, place_read_link(place, target));
}

static uint64_t *known_directory_slot(const struct path_walk *walk, uint64_t *hash)
{
    *hash = fingerprint_add(directories_generation, walk->place->path, walk->length);
    return &known_directories[*hash % KNOWN_DIRECTORY_SLOTS];
}

/* Passes a name that has more after it. */
static long pass_name(struct path_walk *walk)
{
    const struct place *place = walk->place;
    uint64_t hash;

    /* A look at an alias of /dev, above /dev/shm, would leave the alias. */
    if (*known_directory_slot(walk, &hash) == hash || portable_is_parent(place->path))
        return WALK_GOES_ON;
    long error = look(walk);

    if (error || !place->exists)
        return error ? error : -ENOENT;
    if (S_ISLNK(place_mode(place)))
        return follow_link(walk);
    if (!S_ISDIR(place_mode(place)))
        return -ENOTDIR;
    if (place->kind == PLACE_HOST) {
        uint64_t *slot = known_directory_slot(walk, &hash); /* the path may have become an alias */

        *slot = hash;
    }
    return WALK_GOES_ON;
}

static long arrive(struct path_walk *walk)
{
    struct place *place = walk->place;
    long error = look(walk);

    place->ending = ENDS_IN_NAME;
    place->wants_directory = *walk->rest == '/';
    if (!error && place->wants_directory && walk->flags & PLACE_NEW_FILE)
        return -EISDIR;
    if (error || !place->exists || walk->flags & PLACE_NAME_ITSELF)
        return error;
    if (S_ISLNK(place_mode(place)) && (walk->flags & PLACE_FOLLOW || place->wants_directory))
        return follow_link(walk);
    return place->wants_directory && !S_ISDIR(place_mode(place)) ? -ENOTDIR : 0;
}

static long place_of_removed(struct path_walk *walk)
{
    enum place_ending ending = walk->place->ending;
    long error = place_of_file(walk->place, walk->removed);

    walk->place->ending = ending;
    return error;
}

static long require_directory(struct path_walk *walk)
{
    if (walk->removed)
        return place_of_removed(walk);

    long error = look(walk);

    if (error || !walk->place->exists)
        return error ? error : -ENOENT;
    return S_ISDIR(place_mode(walk->place)) ? 0 : -ENOTDIR;
}

static long climb(struct path_walk *walk)
{
    struct place *place = walk->place;

    place->ending = ENDS_IN_DOTS;
    if (walk->length == walk->floor)
        return walk->flags & PLACE_BENEATH ? -EXDEV : WALK_GOES_ON;
    if (portable_is_top(place->path))
        set_path(walk, portable_real_path(place->path, place->host_buffer));
    drop_last_name(walk);
    return WALK_GOES_ON;
}

/* The host checks the directories that it knows, but not what the run has made of them. */
static bool may_search(struct path_walk *walk)
{
    if (LIKELY(!rights_have_closed_directories()))
        return true;

    const struct tree_entry *entry =
        tree_find(portable_real_path(walk->place->path, walk->place->host_buffer)).entry;

    return !entry || !entry->node || rights_allow_search(entry->node);
}

/* Takes one name. Returns WALK_GOES_ON, 0 at the end, or an error. */
static long step(struct path_walk *walk)
{
    while (*walk->rest == '/')
        walk->rest++;
    if (!*walk->rest)
        return require_directory(walk);
    const char *name = walk->rest;

    walk->rest = strchrnul(name, '/');
    size_t length = walk->rest - name;

    if (!may_search(walk))
        return -EACCES;

    if (length == 1 && name[0] == '.') {
        walk->place->ending = ENDS_IN_DOT;
        return WALK_GOES_ON;
    }
    if (length == 2 && name[0] == '.' && name[1] == '.')
        return climb(walk);
    if (walk->removed)
        return -ENOENT;
    if (length > NAME_MAX || walk->length + length + 2 > PATH_CANONICAL_BYTES)
        return -ENAMETOOLONG;
    walk->place->path[walk->length] = '/';
    memcpy(walk->place->path + walk->length + 1, name, length);
    cut_path(walk, walk->length + length + 1);

    const char *next = walk->rest;

    while (*next == '/')
        next++;
    return *next ? pass_name(walk) : arrive(walk);
}

static long begin(struct path_walk *walk, int directory_fd, const char *path)
{
    bool confined = walk->flags & (PLACE_BENEATH | PLACE_IN_ROOT);

    if (path[0] == '/' && !confined && !(walk->flags & PLACE_ONE_DEVICE))
        return start_at_root(walk);
    walk->start = directory_fd == AT_FDCWD ? current->directories->working
                                           : descriptor_file_or_path(directory_fd);
    if (!walk->start)
        return -EBADF;
    long error = start_at_directory(walk, walk->start);

    if (confined)
        walk->floor = walk->length;
    return !error && path[0] == '/' ? start_at_root(walk) : error;
}

static long resolve(struct place *place, int directory_fd, const char *path, int flags)
{
    size_t size = strlen(path) + 1;
    struct path_walk walk;

    if (size == 1) {
        if (!(flags & PLACE_EMPTY_PATH))
            return -ENOENT;
        return place_of_file(place, directory_fd == AT_FDCWD
                                        ? current->directories->working
                                        : descriptor_file_or_path(directory_fd));
    }
    if (size > PATH_MAX)
        return -ENAMETOOLONG;
    place_clear(place);
    memset(&walk, 0, offsetof(struct path_walk, pending));
    walk.place = place;
    walk.flags = flags;
    walk.rest = memcpy(walk.pending + sizeof walk.pending - size, path, size);
    long result = begin(&walk, directory_fd, path);

    if (result < 0)
        return result;
    do
        result = step(&walk);
    while (result == WALK_GOES_ON);
    return result;
}

long place_resolve(struct place *place, int directory_fd, const char *path, int flags)
{
    long error = resolve(place, directory_fd, path, flags);

    if (UNLIKELY(digest_is_on) && *path)
        digest_note_path(error ? path : place->path);
    return error;
}

long place_find(struct place *place, int directory_fd, const char *path, int at_flags)
{
    int flags = (at_flags & AT_SYMLINK_NOFOLLOW ? 0 : PLACE_FOLLOW) |
                (at_flags & AT_EMPTY_PATH ? PLACE_EMPTY_PATH : 0);
    long error = place_resolve(place, directory_fd, path, flags);

    return error || place->exists ? error : -ENOENT;
}

long place_find_quietly(struct place *place, const char *path)
{
    long error = resolve(place, AT_FDCWD, path, 0);

    return error || place->exists ? error : -ENOENT;
}
