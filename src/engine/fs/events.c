#include "engine/fs/events.h"

#include <fcntl.h>

#include "engine/fs/fs.h"
#include "engine/fs/host_file.h"
#include "engine/io/digest.h"
#include "engine/io/inotify.h"
#include "engine/machine/model.h"

static struct node *parent_node(const char *path)
{
    char directory[PATH_MAX];
    struct place parent;
    size_t length = path_last_name(path) - path;

    if (path[0] != '/' || !path[length] || length >= sizeof directory)
        return NULL;
    *(char *)mempcpy(directory, path, length) = '\0';
    if (place_find(&parent, AT_FDCWD, directory, 0) < 0 || parent.kind != PLACE_HOST)
        return NULL;
    return place_node(&parent);
}

static void report(uint64_t inode, mode_t mode, uint32_t event, const char *name, uint32_t cookie)
{
    bool marks_directories = !(event & (IN_DELETE_SELF | IN_MOVE_SELF));

    if (inotify_is_watching())
        inotify_report(MODEL_DISK_DEVICE, inode,
                       S_ISDIR(mode) && marks_directories ? event | IN_ISDIR : event, name, cookie);
}

void events_entry_changed(const struct place *place, mode_t mode, uint32_t event, uint32_t cookie)
{
    struct place parent;

    if (UNLIKELY(digest_is_on) && place->is_in_real_tree)
        digest_note_changed(place->path);
    if (place_of_parent(&parent, place) < 0)
        return;

    bool is_new = !parent.node;
    struct node *node = place_node(&parent);

    /* The host's mtime is the real present by now. */
    if (is_new && node->is_real)
        node->accessed = node_time_now();
    node_contents_changed(node);
    report(node->inode, mode, event, path_last_name(place->path), cookie);
}

static void report_both(const char *path, uint64_t inode, mode_t mode, uint32_t event)
{
    const struct node *parent = parent_node(path);

    if (parent)
        report(parent->inode, mode, event, path_last_name(path), 0);
    report(inode, mode, event, NULL, 0);
}

void events_file(struct file *file, uint32_t event)
{
    if (UNLIKELY(digest_is_on) && event & IN_MODIFY && host_file_of(file)->node->is_real)
        digest_note_changed(file->path);
    if (inotify_is_watching() && !(file->flags & O_PATH) &&
        !(host_file_of(file)->is_quiet && event != IN_MODIFY))
        report_both(file->path, file->inode, file->mode, event);
}

void events_place(const struct place *place, uint32_t event)
{
    if (UNLIKELY(digest_is_on) && event & (IN_MODIFY | IN_ATTRIB) && place_node(place)->is_real)
        digest_note_changed(place->path);
    if (inotify_is_watching())
        report_both(place->path, place_node(place)->inode, place_mode(place), event);
}

void events_self(const struct node *node, mode_t mode, uint32_t event)
{
    report(node->inode, mode, event, NULL, 0);
}
