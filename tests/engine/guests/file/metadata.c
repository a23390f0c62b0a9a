/* Inode numbers, times, modes and sizes. */
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <time.h>

#include "files.h"

static int64_t nanoseconds(struct timespec time)
{
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void identity(void)
{
    struct statx extended;

    write_file("a", "text");
    struct stat first = status_of("a");

    EXPECT(link("a", "b") == 0 && rename("a", "c") == 0);
    EXPECT(status_of("b").st_ino == first.st_ino && status_of("c").st_nlink == 2);
    EXPECT(statx(AT_FDCWD, "c", 0, STATX_BASIC_STATS, &extended) == 0);
    EXPECT(extended.stx_ino == first.st_ino && extended.stx_size == 4);
    EXPECT(unlink("b") == 0 && unlink("c") == 0);
    write_file("a", "text");
    if (under_steady())
        EXPECT(status_of("a").st_ino > first.st_ino);
}

static void times(void)
{
    const struct timespec past[2] = {{1000, 1}, {2000, 2}}, keep[2] = {{0, UTIME_OMIT}, {3000, 3}};

    EXPECT(utimensat(AT_FDCWD, "a", past, 0) == 0 && utimensat(AT_FDCWD, ".", past, 0) == 0);
    EXPECT(futimens(open("a", O_RDONLY), keep) == 0);
    EXPECT(nanoseconds(status_of("a").st_atim) == nanoseconds(past[0]));
    EXPECT(nanoseconds(status_of("a").st_mtim) == nanoseconds(keep[1]));
    write_file("a", "more");
    EXPECT(labs(status_of("a").st_mtime - time(NULL)) < 60 && status_of(".").st_mtime == 2000);
    write_file("new", "");
    EXPECT(labs(status_of(".").st_mtime - time(NULL)) < 60);
    EXPECT_ERROR(utimensat(AT_FDCWD, "a", (struct timespec[]){{0, -5}, {0, 0}}, 0), EINVAL);
}

static void modes(void)
{
    umask(027);
    EXPECT(mkdir("d", 0777) == 0 && status_of("d").st_mode == (S_IFDIR | 0750));
    EXPECT(mkfifo("p", 0666) == 0 && status_of("p").st_mode == (S_IFIFO | 0640));
    EXPECT(fchmod(open("a", O_RDONLY), 0604) == 0 && status_of("a").st_mode == (S_IFREG | 0604));
    EXPECT_ERROR(access("a", X_OK), EACCES);
    EXPECT(chmod("a", 0700) == 0 && access("a", X_OK) == 0 && chown("a", -1, getegid()) == 0);
    EXPECT(umask(0) == 027);
}

static void extended_attributes(void)
{
    char text[32];

    EXPECT(getxattr("a", "user.none", text, sizeof text) < 0);
    if (setxattr("a", "user.k", "value", 5, 0) < 0) {
        EXPECT(errno == EOPNOTSUPP);
        skip("the file system has no extended attributes");
    }
    EXPECT(fgetxattr(open("a", O_RDONLY), "user.k", NULL, 0) == 5);
    EXPECT_ERROR(lgetxattr("a", "user.k", text, 2), ERANGE);
    EXPECT(listxattr("a", text, sizeof text) >= 7 && removexattr("a", "user.k") == 0);
    EXPECT_ERROR(getxattr("a", "user.k", text, sizeof text), ENODATA);
}

/* What file systems answer differently. */
static void fixed_answers(void)
{
    int fd = open("sparse", O_RDWR | O_CREAT | O_DIRECT, 0600);
    struct statvfs here, memory;

    EXPECT(pwrite(fd, "x", 1, 1 << 20) == 1 && fcntl(fd, F_GETFL) & O_DIRECT);
    EXPECT(status_of("sparse").st_blocks == 257 * 8 && lseek(fd, 0, SEEK_DATA) == 0);
    EXPECT(status_of(".").st_nlink == 1 && status_of("/dev/shm").st_size == 4096);
    EXPECT(statvfs(".", &here) == 0 && statvfs("/dev/shm", &memory) == 0);
    EXPECT(here.f_bavail == memory.f_bavail && here.f_bavail == 1 << 25);
}

int main(void)
{
    identity();
    times();
    modes();
    extended_attributes();
    if (under_steady())
        fixed_answers();
    return 0;
}
