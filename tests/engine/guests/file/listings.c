/* Reading directories: every name once, in order under steady, with seeks and removals on the way.
 */
#include <dirent.h>

#include "files.h"

enum {
    COUNT = 1500
};

static void whole(DIR *directory)
{
    char previous[NAME_MAX + 1] = "";
    int count = 0;

    for (struct dirent *entry; (entry = readdir(directory)); count++) {
        if (under_steady()) {
            EXPECT(strcmp(previous, entry->d_name) < 0);
            EXPECT(entry->d_ino == status_of(entry->d_name).st_ino || entry->d_name[0] == '.');
            EXPECT(entry->d_type == (entry->d_name[0] == '.' ? DT_DIR : DT_REG));
        }
        strcpy(previous, entry->d_name);
    }
    EXPECT(count == COUNT + 2);
}

static void seeks(DIR *directory)
{
    char name[NAME_MAX + 1];

    rewinddir(directory);
    for (int i = 0; i < 10; i++)
        EXPECT(readdir(directory));
    long mark = telldir(directory);

    strcpy(name, readdir(directory)->d_name);
    EXPECT(readdir(directory));
    seekdir(directory, mark);
    EXPECT(strcmp(readdir(directory)->d_name, name) == 0);
}

static void raw_calls(void)
{
    char buffer[256];
    int fd = open(".", O_RDONLY);

    EXPECT_ERROR(getdents64(fd, buffer, 8), EINVAL);
    EXPECT_ERROR(read(fd, buffer, 8), EISDIR);
    EXPECT_ERROR(getdents64(open("n0", O_RDONLY), buffer, sizeof buffer), ENOTDIR);
    /* The old layout: two longs, a short, and the name. */
    EXPECT(syscall(SYS_getdents, fd, buffer, sizeof buffer) > 0);
    EXPECT(access(buffer + 2 * sizeof(long) + sizeof(short), F_OK) == 0);
}

int main(void)
{
    char name[16];
    int removed = 0;

    for (int i = 0; i < COUNT; i++) {
        snprintf(name, sizeof name, "n%d", i * 7 % COUNT);
        write_file(name, "");
    }
    DIR *directory = opendir(".");

    EXPECT(directory);
    whole(directory);
    seeks(directory);
    raw_calls();
    rewinddir(directory);
    for (struct dirent *entry; (entry = readdir(directory));)
        removed += unlink(entry->d_name) == 0;
    EXPECT(removed == COUNT && closedir(directory) == 0);
    return 0;
}
