/* The events of a file's life, as its directory and the file itself see them. */
#include <sys/inotify.h>
#include <sys/stat.h>

#include "channels.h"

static int inotify;
static uint32_t cookie;

static bool next_is(int watch, uint32_t mask, const char *name)
{
    _Alignas(struct inotify_event) char buffer[2 * sizeof(struct inotify_event)];
    const struct inotify_event *event = (const struct inotify_event *)buffer;

    EXPECT(read(inotify, buffer, name ? sizeof buffer : sizeof *event) > 0);
    cookie = event->cookie;
    return event->wd == watch && event->mask == mask && (!name || strcmp(event->name, name) == 0);
}

int main(void)
{
    inotify = inotify_init1(IN_NONBLOCK);
    EXPECT(mkdir("watched", 0700) == 0);
    EXPECT_ERROR(inotify_add_watch(inotify, "absent", IN_CREATE), ENOENT);

    int directory = inotify_add_watch(inotify, "watched", IN_ALL_EVENTS);
    int fd = open("watched/a", O_WRONLY | O_CREAT, 0600);
    EXPECT(sends(fd, "twice") && sends(fd, "is once") && close(fd) == 0);
    EXPECT(events_now(inotify) == POLLIN && unread_bytes(inotify) == 4 * 32);
    EXPECT_ERROR(read(inotify, &fd, sizeof fd), EINVAL);
    EXPECT(next_is(directory, IN_CREATE, "a") && next_is(directory, IN_OPEN, "a"));
    EXPECT(next_is(directory, IN_MODIFY, "a") && next_is(directory, IN_CLOSE_WRITE, "a"));

    int file = inotify_add_watch(inotify, "watched/a", IN_MOVE_SELF);
    EXPECT(inotify_add_watch(inotify, "watched/a", IN_DELETE_SELF | IN_MASK_ADD) == file);
    EXPECT(rename("watched/a", "watched/b") == 0 && next_is(directory, IN_MOVED_FROM, "a"));

    uint32_t from_cookie = cookie;
    EXPECT(next_is(directory, IN_MOVED_TO, "b") && cookie && cookie == from_cookie);
    EXPECT(next_is(file, IN_MOVE_SELF, NULL));
    EXPECT(chmod("watched/b", 0644) == 0 && next_is(directory, IN_ATTRIB, "b"));
    EXPECT(mkdir("watched/c", 0700) == 0 && next_is(directory, IN_CREATE | IN_ISDIR, "c"));
    EXPECT(rmdir("watched/c") == 0 && next_is(directory, IN_DELETE | IN_ISDIR, "c"));
    EXPECT(inotify_rm_watch(inotify, directory) == 0 && next_is(directory, IN_IGNORED, NULL));
    EXPECT(unlink("watched/b") == 0 && next_is(file, IN_DELETE_SELF, NULL));
    EXPECT(next_is(file, IN_IGNORED, NULL) && events_now(inotify) == 0);
    EXPECT_ERROR(inotify_rm_watch(inotify, file), EINVAL);

    int once = inotify_add_watch(inotify, "watched", IN_CREATE | IN_ONESHOT);
    EXPECT(symlink("x", "watched/d") == 0 && symlink("x", "watched/e") == 0);
    EXPECT(next_is(once, IN_CREATE, "d") && next_is(once, IN_IGNORED, NULL));
    EXPECT(events_now(inotify) == 0);
    return 0;
}
