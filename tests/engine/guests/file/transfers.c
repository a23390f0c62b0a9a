/* Reading and writing a file: vectors, offsets, bad pointers, sizes and their limit. */
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/uio.h>

#include "files.h"

static volatile sig_atomic_t too_large;

static void vectors(int fd)
{
    char one[2], two[8] = {0};
    struct iovec out[] = {{"ab", 2}, {"", 0}, {"cdef", 4}}, in[] = {{one, 2}, {two, 7}};

    EXPECT(writev(fd, out, 3) == 6 && pwritev(fd, out, 1, 6) == 2 && lseek(fd, 0, SEEK_CUR) == 6);
    EXPECT(preadv(fd, in, 2, 1) == 7 && one[0] == 'b' && strcmp(two, "defab") == 0);
    EXPECT(pwritev2(fd, out, 1, 0, RWF_APPEND) == 2 && holds("a", "abcdefabab"));
    EXPECT_ERROR(pread(fd, one, 1, -1), EINVAL);
    EXPECT_ERROR(syscall(SYS_readv, fd, in, IOV_MAX + 1), EINVAL);
    EXPECT_ERROR(syscall(SYS_readv, fd, 8, 1), EFAULT);
    EXPECT_ERROR(lseek(fd, -1, SEEK_SET), EINVAL);
    EXPECT_ERROR(lseek(fd, 0, 9), EINVAL);
    EXPECT_ERROR(lseek(fd, 10, SEEK_DATA), ENXIO);
    EXPECT(lseek(fd, 0, SEEK_HOLE) == 10);
}

static void bad_pointers(int fd)
{
    char *page = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    EXPECT(mprotect(page + 4096, 4096, PROT_NONE) == 0);
    EXPECT_ERROR(pread(fd, page + 4096, 4, 0), EFAULT);
    EXPECT_ERROR(pwrite(fd, page + 4096, 4, 0), EFAULT);
    EXPECT(pread(fd, page + 4093, 8, 0) == 3 && page[4095] == 'c');
    EXPECT_ERROR(syscall(SYS_open, page + 4096, O_RDONLY), EFAULT);
    EXPECT_ERROR(syscall(SYS_fstat, fd, page + 4090), EFAULT);
    EXPECT_ERROR(syscall(SYS_getcwd, page + 4095, 4096), EFAULT);
    EXPECT_ERROR(syscall(SYS_rename, "a", page + 4096), EFAULT);
}

static void sizes(int fd)
{
    char bytes[4];

    EXPECT(fallocate(fd, 0, 0, 100) == 0 && status_of("a").st_size == 100);
    EXPECT(fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, 9000) == 0 && status_of("a").st_size == 100);
    EXPECT(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 1, 2) == 0);
    EXPECT(pread(fd, bytes, 4, 0) == 4 && memcmp(bytes, "a\0\0d", 4) == 0);
    EXPECT(ftruncate(fd, 1) == 0 && holds("a", "a") && truncate("a", 0) == 0 && holds("a", ""));
    EXPECT_ERROR(truncate(".", 0), EISDIR);
    EXPECT_ERROR(ftruncate(open("a", O_RDONLY), 0), EINVAL);
    EXPECT(fsync(fd) == 0 && fdatasync(fd) == 0);
}

static void note_too_large(int number)
{
    (void)number;
    too_large++;
}

static void size_limit(int fd)
{
    signal(SIGXFSZ, note_too_large);
    EXPECT(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, 4}) == 0);
    EXPECT(pwrite(fd, "abcdef", 6, 0) == 4 && too_large == 0);
    EXPECT_ERROR(pwrite(fd, "a", 1, 4), EFBIG);
    EXPECT_ERROR(ftruncate(fd, 5), EFBIG);
    EXPECT(too_large == 2);
}

int main(void)
{
    int fd = open("a", O_RDWR | O_CREAT, 0600);

    vectors(fd);
    bad_pointers(fd);
    sizes(fd);
    size_limit(fd);
    return 0;
}
