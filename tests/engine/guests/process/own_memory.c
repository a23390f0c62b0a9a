/* A process can copy its own memory through process_vm_readv, up to where the memory ends. */
#include <sys/uio.h>

#include "tasks.h"

int main(void)
{
    char *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char text[8] = "abcdefg", copy[8] = "";
    struct iovec across = {pages + 4092, 8}, beyond = {pages + 4096, 1};
    struct iovec halves[] = {{copy + 2, 2}, {copy, 2}};
    long written = process_vm_writev(getpid(), &(struct iovec){text, 8}, 1, &across, 1, 0);

    if (written < 0 && !under_steady())
        skip("this host refuses process_vm_writev");
    EXPECT(written == 8 && !strcmp(pages + 4092, text));
    EXPECT(process_vm_readv(getpid(), halves, 2, &across, 1, 0) == 4 && !strcmp(copy, "cdab"));
    EXPECT(munmap(pages + 4096, 4096) == 0);
    EXPECT(process_vm_readv(getpid(), &(struct iovec){copy, 8}, 1, &across, 1, 0) == 4);
    EXPECT_ERROR(process_vm_readv(getpid(), halves, 2, &beyond, 1, 0), EFAULT);
    return 0;
}
