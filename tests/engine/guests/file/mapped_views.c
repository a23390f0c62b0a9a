/* Mappings follow their file through renames and writes, join up again, and know their pages. */
#include <sys/mman.h>

#include "files.h"

#define PAGE 4096L

static void follow_the_file(void)
{
    int fd = open("scratch", O_CREAT | O_RDWR, 0600);

    EXPECT(ftruncate(fd, 1 << 20) == 0);
    char *view = mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, fd, 0);

    EXPECT(rename("scratch", "final") == 0);
    EXPECT(strstr(read_file("/proc/self/maps"), "/final\n") &&
           !strstr(read_file("/proc/self/maps"), "/scratch\n"));
    EXPECT(mprotect(view, PAGE, PROT_READ | PROT_WRITE) == 0);
    view[0] = 'a';
    EXPECT(mprotect(view, PAGE, PROT_READ) == 0);
    EXPECT((view = mremap(view, 2 * PAGE, 1 << 20, MREMAP_MAYMOVE)) != MAP_FAILED);
    EXPECT(pwrite(fd, "b", 1, 9 * PAGE) == 1 && view[9 * PAGE] == 'b' && holds("final", "a"));
}

static void know_touched_pages(void)
{
    char *pages = mmap(NULL, 4 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    unsigned char resident[4];

    madvise(pages, 4 * PAGE, MADV_NOHUGEPAGE);
    pages[PAGE] = 1;
    EXPECT(mincore(pages, 4 * PAGE, resident) == 0 && memcmp(resident, "\0\1\0\0", 4) == 0);
}

int main(void)
{
    follow_the_file();
    know_touched_pages();
}
