/* Paths that outlive renames and removals, are very deep, or are confined by openat2. */
#include <linux/openat2.h>

#include "files.h"

static bool works_in(const char *end)
{
    char path[PATH_MAX];

    return getcwd(path, sizeof path) && ends_with(path, end);
}

static void renamed_and_removed(void)
{
    char path[PATH_MAX];

    EXPECT(mkdir("old", 0755) == 0 && mkdir("old/in", 0755) == 0);
    int top = open(".", O_RDONLY), inner = open("old/in", O_RDONLY), fd = creat("old/in/f", 0644);

    EXPECT(fchdir(inner) == 0 && renameat(top, "old", top, "new") == 0 && works_in("/new/in"));
    EXPECT(ends_with(link_target(descriptor_path(fd)), "/new/in/f"));
    EXPECT(faccessat(inner, "../../new/in/f", R_OK, 0) == 0 && unlink("f") == 0);
    EXPECT(ends_with(link_target(descriptor_path(fd)), "/new/in/f (deleted)"));
    EXPECT(write(fd, "kept", 4) == 4 && holds(descriptor_path(fd), "kept"));
    EXPECT(rmdir("../in") == 0 && !getcwd(path, sizeof path) && errno == ENOENT);
    EXPECT_ERROR(creat("g", 0644), ENOENT);
    EXPECT(chdir("..") == 0 && works_in("/new") && fchdir(top) == 0);
}

/* A name that was passed as a directory becomes a link into another tree. */
static void replaced_by_link(void)
{
    EXPECT(mkdir("d", 0755) == 0);
    EXPECT_ERROR(access("d/self/stat", F_OK), ENOENT);
    EXPECT(rmdir("d") == 0 && symlink("/proc", "d") == 0);
    EXPECT(atoi(read_file("d/self/stat")) == getpid());
    EXPECT(symlink("loop", "loop") == 0);
    EXPECT_ERROR(open("loop", O_RDONLY), ELOOP);
}

static void deep(void)
{
    char name[NAME_MAX + 2] = {0};
    int top = open(".", O_RDONLY), levels = PATH_MAX / NAME_MAX + 4;

    memset(name, 'n', NAME_MAX + 1);
    EXPECT_ERROR(mkdir(name, 0755), ENAMETOOLONG);
    name[NAME_MAX] = '\0';
    for (int i = 0; i < levels; i++)
        EXPECT(mkdir(name, 0755) == 0 && chdir(name) == 0);
    for (int i = 0; i < levels; i++)
        EXPECT(chdir("..") == 0 && rmdir(name) == 0);
    EXPECT(status_of(".").st_ino == status_of(descriptor_path(top)).st_ino);
}

static long open_confined(int directory, const char *path, uint64_t resolve)
{
    return syscall(SYS_openat2, directory, path, &(struct open_how){.resolve = resolve},
                   sizeof(struct open_how));
}

static void confined(void)
{
    EXPECT(mkdir("jail", 0755) == 0 && symlink("/f", "jail/absolute") == 0);
    write_file("jail/f", "");
    int jail = open("jail", O_PATH);

    EXPECT(open_confined(jail, "f", RESOLVE_BENEATH) >= 0);
    EXPECT(open_confined(jail, "../../absolute", RESOLVE_IN_ROOT) >= 0);
    EXPECT_ERROR(open_confined(jail, "../jail/f", RESOLVE_BENEATH), EXDEV);
    EXPECT_ERROR(open_confined(jail, "absolute", RESOLVE_BENEATH), EXDEV);
    EXPECT_ERROR(open_confined(jail, "absolute", RESOLVE_NO_SYMLINKS), ELOOP);
    EXPECT_ERROR(open_confined(jail, descriptor_path(jail), RESOLVE_NO_MAGICLINKS), ELOOP);
    EXPECT_ERROR(open_confined(jail, "/proc/uptime", RESOLVE_NO_XDEV), EXDEV);
}

int main(void)
{
    renamed_and_removed();
    replaced_by_link();
    deep();
    confined();
    return 0;
}
