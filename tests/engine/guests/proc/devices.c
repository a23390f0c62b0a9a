/* /dev's devices, and its links to descriptors. */
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "file/files.h"

static void memory_devices(void)
{
    char one[32] = "x", other[32];
    int zero = open("/dev/zero", O_RDWR), random = open("/dev/urandom", O_RDONLY);

    write_file("/dev/null", "gone");
    EXPECT(holds("/dev/null", "") && status_of("/dev/null").st_rdev == makedev(1, 3));
    EXPECT(read(zero, one, sizeof one) == sizeof one && one[0] == 0);
    EXPECT(lseek(zero, 5, SEEK_SET) == 0 && !isatty(zero));
    EXPECT(read(random, one, sizeof one) == 32 && read(random, other, sizeof other) == 32);
    EXPECT(memcmp(one, other, sizeof one) != 0);
    EXPECT_ERROR(write(open("/dev/full", O_WRONLY), "x", 1), ENOSPC);
    EXPECT_ERROR(open("/dev/null/x", O_RDONLY), ENOTDIR);

    char *shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, zero, 0);
    pid_t child = fork();

    EXPECT(shared != MAP_FAILED);
    if (child == 0)
        _exit(shared[0]++);
    expect_success_of(child);
    EXPECT(shared[0] == 1);
}

static void descriptor_links(void)
{
    char path[64];
    int ends[2], here = open(".", O_RDONLY);

    write_file("/dev/stdout", "through /dev/stdout\n");
    EXPECT(holds("/dev/stdin", "") && pipe(ends) == 0);
    snprintf(path, sizeof path, "/dev/fd/%d", ends[1]);
    write_file(path, "piped");
    EXPECT(read(ends[0], path, sizeof path) == 5);
    snprintf(path, sizeof path, "pipe:[%lu]", status_of(descriptor_path(ends[0])).st_ino);
    EXPECT(strcmp(link_target(descriptor_path(ends[1])), path) == 0);
    snprintf(path, sizeof path, "/dev/fd/%d/made", here);
    write_file(path, "text");
    EXPECT(holds("made", "text") && holds("/proc/self/cwd/made", "text"));
    EXPECT_ERROR(open("/dev/fd/99", O_RDONLY), ENOENT);
}

int main(void)
{
    memory_devices();
    descriptor_links();
    return 0;
}
