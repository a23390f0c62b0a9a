/* Names made directly in a temporary directory behave like any others, though they are private. */
#include "files.h"

static void use(const char *root)
{
    char directory[64], file[64], other[80], path[PATH_MAX];

    snprintf(directory, sizeof directory, "%s/guest-test-XXXXXX", root);
    snprintf(file, sizeof file, "%s/guest-test-XXXXXX", root);
    EXPECT(mkdtemp(directory));
    int fd = mkstemp(file), root_fd = open(root, O_RDONLY);

    EXPECT(fd >= 0 && write(fd, "text", 4) == 4);
    EXPECT(strcmp(link_target(descriptor_path(fd)), file) == 0);
    EXPECT_ERROR(mkdir(directory, 0700), EEXIST);
    EXPECT(faccessat(root_fd, basename(file), R_OK, 0) == 0);

    snprintf(other, sizeof other, "%s.moved", directory);
    EXPECT(chdir(directory) == 0 && rename(file, "inside") == 0 && rename(directory, other) == 0);
    EXPECT(getcwd(path, sizeof path) && strcmp(path, other) == 0);
    EXPECT(status_of("..").st_ino == status_of(root).st_ino);
    EXPECT_ERROR(access(file, F_OK), ENOENT);

    snprintf(path, sizeof path, "%s/inside", other);
    EXPECT(symlink(path, file) == 0 && holds(file, "text") && unlink(file) == 0);
    EXPECT(unlink("inside") == 0 && chdir("..") == 0 && rmdir(basename(other)) == 0);
}

/* Root's private directory still serves after it becomes someone else, who may not remove root's.
 */
static void after_setuid(void)
{
    char roots_file[] = "/tmp/guest-test-XXXXXX", own_file[] = "/tmp/guest-test-XXXXXX";

    EXPECT(mkstemp(roots_file) >= 0);
    pid_t child = fork();

    if (child == 0) {
        EXPECT(setuid(65534) == 0 && mkstemp(own_file) >= 0);
        EXPECT(status_of(own_file).st_uid == 65534 && unlink(own_file) == 0);
        EXPECT_ERROR(unlink(roots_file), EPERM);
        EXPECT_ERROR(open(roots_file, O_RDONLY), EACCES);
        _exit(0);
    }
    expect_success_of(child);
    EXPECT(unlink(roots_file) == 0);
}

/* With fs.protected_symlinks, a path may pass through another user's link, but not end in it. */
static void planted_links(void)
{
    EXPECT(mkdir("open", 0) == 0 && chmod("open", 01777) == 0);
    EXPECT(symlink("..", "open/link") == 0 && lchown("open/link", 65534, 65534) == 0);
    EXPECT(access("open/link/open", F_OK) == 0);
    if (holds("/proc/sys/fs/protected_symlinks", "1\n"))
        EXPECT_ERROR(access("open/link", F_OK), EACCES);
    EXPECT(chmod("open", 0777) == 0 && access("open/link", F_OK) == 0);
}

int main(void)
{
    if (geteuid() == 0)
        planted_links();
    use("/tmp");
    use("/var/tmp");
    use("/dev/shm");
    if (geteuid() == 0)
        after_setuid();
    return 0;
}
