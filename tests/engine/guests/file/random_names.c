/* A seeded storm of calls on awkward paths. Each result is printed, and Linux's is the right one.
 */
#include "files.h"

enum {
    ROUNDS = 40,
    CALLS = 150
};

static unsigned draw(unsigned limit)
{
    static uint64_t state = 1;

    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 33) % limit;
}

/* Nothing climbs above where it starts, so no link or call leaves the test's directory. */
static void draw_path(char *path, bool may_climb)
{
    static const char *const names[] = {"a", "b", "c", "a", "b", "."};

    path[0] = '\0';
    for (unsigned left = 1 + draw(2) * draw(3); left > 0; left--) {
        path = stpcpy(path, names[draw(6)]);
        if (left > 1 || draw(8) == 0)
            path = stpcpy(path, draw(8) ? "/" : "//");
    }
    if (may_climb && draw(6) == 0)
        strcpy(path, "/..");
}

static long open_and_close(const char *path, int flags)
{
    int fd = open(path, flags, 0644);

    return fd < 0 ? -1 : close(fd);
}

static long type_of(const char *path, int flags)
{
    struct stat status;

    return fstatat(AT_FDCWD, path, &status, flags) < 0 ? -1 : (long)(status.st_mode >> 12);
}

static long call(unsigned which, const char *one, const char *other)
{
    char target[64];

    switch (which) {
    case 0:
        return type_of(one, 0);
    case 1:
        return type_of(one, AT_SYMLINK_NOFOLLOW);
    case 2:
        return readlink(one, target, sizeof target);
    case 3:
        return open_and_close(one, O_RDONLY | O_NOFOLLOW);
    case 4:
        return open_and_close(one, O_RDONLY | O_DIRECTORY);
    case 5:
        return open_and_close(one, O_WRONLY | O_CREAT);
    case 6:
        return open_and_close(one, O_WRONLY | O_CREAT | O_EXCL);
    case 7:
        return symlink(other, one);
    case 8:
        return link(one, other);
    case 9:
        return unlink(one);
    case 10:
        return rmdir(one);
    case 11:
        return rename(one, other);
    case 12:
        return renameat2(AT_FDCWD, one, AT_FDCWD, other, RENAME_NOREPLACE);
    default:
        return mkdir(one, 0755);
    }
}

int main(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        char one[32], other[32];

        snprintf(one, sizeof one, "round%d", round);
        EXPECT(mkdir(one, 0755) == 0 && chdir(one) == 0);
        for (int i = 0; i < CALLS; i++) {
            unsigned which = draw(15);

            draw_path(one, which <= 4);
            draw_path(other, false);
            long result = call(which, one, other);

            printf("%u %s %s: %ld %s\n", which, one, other, result,
                   result < 0 ? strerrorname_np(errno) : "");
        }
        EXPECT(chdir("..") == 0);
    }
    return 0;
}
