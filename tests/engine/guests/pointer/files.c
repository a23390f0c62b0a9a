/* Bad pointers in the calls on files, descriptors, memory and programs. */
// flags: -O0 -g0
#include <asm/prctl.h>
#include <asm/termbits.h>
#include <linux/mempolicy.h>
#include <linux/openat2.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <utime.h>

#include "file/files.h"
#include "pointers.h"

#ifndef SYS_fchmodat2
#define SYS_fchmodat2 452
#endif

static int file(void)
{
    return open("file", O_RDWR);
}

/* Makes the name "old", and frees the name "new". Returns its argument. */
static void *fresh(void *path)
{
    remove("new");
    link("file", "old");
    return path;
}

static void *empty_directory(void *path)
{
    mkdir("empty", 0700);
    return path;
}

static void *with_attribute(void *name)
{
    setxattr("file", "user.a", "12345678", 8, 0);
    return name;
}

static int pipe_end(int end)
{
    int ends[2];

    EXPECT(pipe(ends) == 0 && write(ends[1], "12345678", 8) == 8);
    return ends[end];
}

static int watcher_with_event(void)
{
    int fd = inotify_init();

    EXPECT(inotify_add_watch(fd, "file", IN_OPEN) >= 0 && file() >= 0);
    return fd;
}

static int terminal(void)
{
    return open("/dev/ptmx", O_RDWR | O_NOCTTY);
}

static void transfers(void)
{
    CALL(read, file(), DATA_OUT(8), 8);
    CALL(read, pipe_end(0), DATA_OUT(8), 8);
    CALL(read, open("/dev/zero", O_RDONLY), DATA_OUT(8), 8);
    CALL(read, open("/dev/urandom", O_RDONLY), DATA_OUT(8), 8);
    CALL(read, open("/proc/self/stat", O_RDONLY), DATA_OUT(8), 8);
    CALL(read, eventfd(1, 0), OUT(uint64_t), 8);
    CALL(read, watcher_with_event(), OUT(struct inotify_event), sizeof(struct inotify_event));
    CALL(write, file(), DATA_IN(8), 8);
    CALL(write, pipe_end(1), DATA_IN(8), 8);
    CALL(write, eventfd(0, 0), IN(uint64_t, 1), 8);
    CALL(write, open("/proc/self/comm", O_WRONLY), DATA_IN(8), 8);
    CALL(pread64, file(), DATA_OUT(8), 8, 0L);
    CALL(pwrite64, file(), DATA_IN(8), 8, 0L);
    CALL(readv, file(), VECTOR_OUT(8), 1);
    CALL(writev, file(), VECTOR_IN(8), 1);
    CALL(preadv, file(), VECTOR_OUT(8), 1, 0L, 0L);
    CALL(pwritev, file(), VECTOR_IN(8), 1, 0L, 0L);
    CALL(preadv2, file(), VECTOR_OUT(8), 1, 0L, 0L, 0);
    CALL(pwritev2, file(), VECTOR_IN(8), 1, 0L, 0L, 0);
    CALL(vmsplice, pipe_end(1), VECTOR_IN(8), 1, 0);
    CALL(vmsplice, pipe_end(0), VECTOR_OUT(8), 1, 0);
    CALL(sendfile, pipe_end(1), file(), OPTIONAL_IN_OUT(off_t, 0), 8);
    CALL(splice, file(), OPTIONAL_IN_OUT(off_t, 0), pipe_end(1), NULL, 8, 0);
    CALL(splice, pipe_end(0), NULL, file(), OPTIONAL_IN_OUT(off_t, 0), 8, 0);
    CALL(copy_file_range, file(), OPTIONAL_IN_OUT(off_t, 0), file(), OPTIONAL_IN_OUT(off_t, 8), 8,
         0);
}

/* Linux looks at a buffer only when it has bytes for it, but always at its range. */
static void unused_buffers(void)
{
    int fd = file(), null = open("/dev/null", O_RDWR);
    char *beyond = (char *)(1UL << 63);

    EXPECT(pread(fd, pages.hole, 8, PAGE) == 0 && lseek(fd, 0, SEEK_END) > 0);
    EXPECT(read(fd, pages.hole, 8) == 0);
    EXPECT(read(null, pages.hole, 8) == 0 && write(null, pages.hole, 8) == 8);
    EXPECT_ERROR(read(fd, beyond, 8), EFAULT);
    EXPECT_ERROR(write(null, beyond, 8), EFAULT);
    EXPECT_ERROR(writev(fd, (struct iovec[]){{pages.writable, 1}, {beyond, 1}}, 2), EFAULT);
    EXPECT(close(fd) == 0 && close(null) == 0);
}

static void descriptors(void)
{
    CALL(pipe, OUT(int[2]));
    CALL(pipe2, OUT(int[2]), 0);
    CALL(memfd_create, STRING("name"), 0);
    CALL(inotify_add_watch, inotify_init(), STRING("file"), IN_OPEN);
    CALL(fcntl, file(), F_GETLK, IN_OUT(struct flock, {.l_type = F_RDLCK}));
    CALL(fcntl, file(), F_SETLK, IN(struct flock, {.l_type = F_RDLCK}));
    CALL(fcntl, file(), F_OFD_GETLK, IN_OUT(struct flock, {.l_type = F_RDLCK}));
    CALL(fcntl, file(), F_OFD_SETLKW, IN(struct flock, {.l_type = F_RDLCK}));
    CALL(fcntl, file(), F_GETOWN_EX, OUT(struct f_owner_ex));
    CALL(fcntl, file(), F_SETOWN_EX, IN(struct f_owner_ex, {F_OWNER_PID, 0}));
    CALL(ioctl, file(), FIONREAD, OUT(int));
    CALL(ioctl, pipe_end(0), FIONREAD, OUT(int));
    CALL(ioctl, inotify_init(), FIONREAD, OUT(int));
    CALL(ioctl, pipe_end(0), FIONBIO, IN(int, 1));
    CALL(ioctl, pipe_end(0), FIOASYNC, IN(int, 0));
    CALL(ioctl, terminal(), TCGETS, OUT(struct termios));
    CALL(ioctl, terminal(), TCSETS, IN(struct termios, {.c_cflag = B38400 | CS8 | CREAD}));
    CALL(ioctl, terminal(), TIOCGWINSZ, OUT(struct winsize));
    CALL(ioctl, terminal(), TIOCSWINSZ, IN(struct winsize, {.ws_row = 1}));
    CALL(ioctl, terminal(), TIOCGPTN, OUT(int));
    CALL(ioctl, terminal(), TIOCSPTLCK, IN(int, 0));
    CALL(ioctl, terminal(), TIOCOUTQ, OUT(int));
    CALL(write, terminal(), DATA_IN(8), 8);
}

static void names(void)
{
    char directory[PATH_MAX];
    size_t size = strlen(getcwd(directory, sizeof directory)) + 1;

    CALL(open, STRING("file"), O_RDONLY);
    CALL(creat, fresh(STRING("new")), 0600);
    CALL(openat, AT_FDCWD, STRING("file"), O_RDONLY);
    CALL(openat2, AT_FDCWD, STRING("file"), IN(struct open_how, {0}), sizeof(struct open_how));
    CALL(getdents, open(".", O_RDONLY), DATA_OUT(32), 32);
    CALL(getdents64, open(".", O_RDONLY), DATA_OUT(32), 32);
    CALL(getcwd, pointer("path", NULL, size, IS_WRITTEN), size);
    CALL(chdir, STRING("."));
    CALL(readlink, STRING("link"), OUT(char[4]), 4);
    CALL(readlinkat, AT_FDCWD, STRING("link"), OUT(char[4]), 4);
    CALL(mkdir, fresh(STRING("new")), 0700);
    CALL(mkdirat, AT_FDCWD, fresh(STRING("new")), 0700);
    CALL(mknod, fresh(STRING("new")), S_IFIFO | 0600, 0);
    CALL(mknodat, AT_FDCWD, fresh(STRING("new")), S_IFIFO | 0600, 0);
    CALL(symlink, STRING("file"), fresh(STRING("new")));
    CALL(symlinkat, STRING("file"), AT_FDCWD, fresh(STRING("new")));
    CALL(link, STRING("file"), fresh(STRING("new")));
    CALL(linkat, AT_FDCWD, STRING("file"), AT_FDCWD, fresh(STRING("new")), 0);
    CALL(unlink, fresh(STRING("old")));
    CALL(unlinkat, AT_FDCWD, fresh(STRING("old")), 0);
    CALL(rmdir, empty_directory(STRING("empty")));
    CALL(rename, STRING("old"), fresh(STRING("new")));
    CALL(renameat, AT_FDCWD, STRING("old"), AT_FDCWD, fresh(STRING("new")));
    CALL(renameat2, AT_FDCWD, STRING("old"), AT_FDCWD, fresh(STRING("new")), 0);
}

static void attributes(void)
{
    CALL(stat, STRING("file"), OUT(struct stat));
    CALL(lstat, STRING("file"), OUT(struct stat));
    CALL(fstat, file(), OUT(struct stat));
    CALL(newfstatat, AT_FDCWD, STRING("file"), OUT(struct stat), 0);
    CALL(statx, AT_FDCWD, STRING("file"), 0, STATX_SIZE, OUT(struct statx));
    CALL(statfs, STRING("file"), OUT(struct statfs));
    CALL(fstatfs, file(), OUT(struct statfs));
    CALL(access, STRING("file"), R_OK);
    CALL(faccessat, AT_FDCWD, STRING("file"), R_OK);
    CALL(faccessat2, AT_FDCWD, STRING("file"), R_OK, 0);
    CALL(truncate, STRING("file"), 16L);
    CALL(chmod, STRING("file"), 0700);
    CALL(fchmodat, AT_FDCWD, STRING("file"), 0700);
    CALL(fchmodat2, AT_FDCWD, STRING("file"), 0700, 0);
    CALL(chown, STRING("file"), -1, -1);
    CALL(lchown, STRING("file"), -1, -1);
    CALL(fchownat, AT_FDCWD, STRING("file"), -1, -1, 0);
    CALL(utime, STRING("file"), OPTIONAL_IN(struct utimbuf, {0}));
    CALL(utimes, STRING("file"), OPTIONAL_IN(struct timeval, {0}, {0}));
    CALL(futimesat, AT_FDCWD, STRING("file"), OPTIONAL_IN(struct timeval, {0}, {0}));
    CALL(utimensat, AT_FDCWD, STRING("file"), OPTIONAL_IN(struct timespec, {0}, {0}), 0);
}

static void extended_attributes(void)
{
    CALL(setxattr, STRING("file"), STRING("user.a"), IN(long, 0), 8, 0);
    CALL(lsetxattr, STRING("file"), STRING("user.a"), IN(long, 0), 8, 0);
    CALL(fsetxattr, file(), STRING("user.a"), IN(long, 0), 8, 0);
    CALL(getxattr, STRING("file"), STRING("user.a"), OUT(long), 8);
    CALL(lgetxattr, STRING("file"), STRING("user.a"), OUT(long), 8);
    CALL(fgetxattr, file(), STRING("user.a"), OUT(long), 8);
    CALL(listxattr, STRING("file"), DATA_OUT(256), 256);
    CALL(llistxattr, STRING("file"), DATA_OUT(256), 256);
    CALL(flistxattr, file(), DATA_OUT(256), 256);
    CALL(removexattr, STRING("file"), with_attribute(STRING("user.a")));
    CALL(lremovexattr, STRING("file"), with_attribute(STRING("user.a")));
    CALL(fremovexattr, file(), with_attribute(STRING("user.a")));
}

static void memory_and_programs(void)
{
    CALL(mincore, pages.writable, PAGE, OUT(char));
    CALL(get_mempolicy, OPTIONAL_OUT(int), OPTIONAL_OUT(long[16]), 1025L, NULL, 0L);
    CALL(set_mempolicy, MPOL_DEFAULT, OPTIONAL_IN(long, 0), 65L);
    CALL(mbind, pages.writable, (long)PAGE, MPOL_DEFAULT, OPTIONAL_IN(long, 0), 65L, 0);
    CALL(arch_prctl, ARCH_GET_FS, OUT(long));
    CALL(arch_prctl, ARCH_GET_GS, OUT(long));
    FAILING_CALL(ENOEXEC, execve, STRING("file"),
                 OPTIONAL_IN(char *, OPTIONAL_IN(char, 'a', 0), NULL), NULL);
    FAILING_CALL(ENOEXEC, execveat, AT_FDCWD, STRING("file"), (char *[]){"file", NULL},
                 OPTIONAL_IN(char *, OPTIONAL_IN(char, 'a', 0), NULL), 0);
}

/* These take a range of addresses, and have errors of their own. */
static void ranges(char *start)
{
    EXPECT_ERROR(syscall(SYS_mprotect, start, PAGE, PROT_READ), ENOMEM);
    EXPECT_ERROR(syscall(SYS_pkey_mprotect, start, PAGE, PROT_READ, -1), ENOMEM);
    EXPECT_ERROR(syscall(SYS_madvise, start, PAGE, MADV_DONTNEED), ENOMEM);
    EXPECT_ERROR(syscall(SYS_msync, start, PAGE, MS_SYNC), ENOMEM);
    EXPECT_ERROR(syscall(SYS_mincore, start, PAGE, pages.writable), ENOMEM);
    EXPECT_ERROR(syscall(SYS_mlock, start, PAGE), ENOMEM);
    EXPECT_ERROR(syscall(SYS_mlock2, start, PAGE, 0), ENOMEM);
    EXPECT_ERROR(syscall(SYS_munlock, start, PAGE), ENOMEM);
    EXPECT_ERROR(syscall(SYS_mremap, start, PAGE, 2 * PAGE, MREMAP_MAYMOVE), EFAULT);
    EXPECT_ERROR(syscall(SYS_shmdt, start), EINVAL);
    EXPECT(munmap(start, PAGE) == 0);
}

int main(void)
{
    prepare_pages();
    write_file("file", "0123456789abcdef");
    EXPECT(symlink("file", "link") == 0);
    transfers();
    unused_buffers();
    descriptors();
    names();
    attributes();
    if (setxattr("file", "user.a", "", 0, 0) == 0)
        extended_attributes();
    memory_and_programs();
    ranges(pages.hole);
    ranges(ENGINE_ADDRESS);
    return failures > 0;
}
