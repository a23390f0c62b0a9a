/* Files with no name: memfds with their seals, and O_TMPFILE. */
#include <sys/mman.h>

#include "files.h"

int main(void)
{
    int fd = memfd_create("label", MFD_ALLOW_SEALING);

    EXPECT(write(fd, "text", 4) == 4 && holds(descriptor_path(fd), "text"));
    EXPECT(strcmp(link_target(descriptor_path(fd)), "/memfd:label (deleted)") == 0);
    EXPECT(fcntl(fd, F_ADD_SEALS, F_SEAL_GROW) == 0 && fcntl(fd, F_GET_SEALS) == F_SEAL_GROW);
    EXPECT_ERROR(ftruncate(fd, 99), EPERM);
    char *mapped = mmap(NULL, 4, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    EXPECT(mapped != MAP_FAILED);
    mapped[0] = 'n';
    EXPECT(holds(descriptor_path(fd), "next"));

    fd = open(".", O_TMPFILE | O_RDWR, 0600);
    if (fd < 0 && errno == EOPNOTSUPP)
        skip("the file system has no O_TMPFILE");
    EXPECT(write(fd, "late", 4) == 4 && status_of(descriptor_path(fd)).st_nlink == 0);
    EXPECT(linkat(AT_FDCWD, descriptor_path(fd), AT_FDCWD, "named", AT_SYMLINK_FOLLOW) == 0);
    EXPECT(holds("named", "late"));
    EXPECT(status_of("named").st_ino == status_of(descriptor_path(fd)).st_ino);
    EXPECT_ERROR(open(".", O_TMPFILE | O_RDONLY, 0600), EINVAL);
    return 0;
}
