/* flock's locks belong to the open file. */
#include <sys/file.h>

#include "channels.h"

int main(void)
{
    int one = open("file", O_RDWR | O_CREAT, 0600), other = open("file", O_RDONLY), copy = dup(one);
    pid_t children[4];

    EXPECT_ERROR(flock(one, 0), EINVAL);
    EXPECT(flock(one, LOCK_SH) == 0 && flock(other, LOCK_SH) == 0);
    EXPECT_ERROR(flock(other, LOCK_EX | LOCK_NB), EWOULDBLOCK);
    EXPECT(flock(copy, LOCK_EX | LOCK_NB) == 0 && close(one) == 0);
    EXPECT_ERROR(flock(other, LOCK_SH | LOCK_NB), EWOULDBLOCK);
    EXPECT(close(copy) == 0 && flock(other, LOCK_EX | LOCK_NB) == 0);

    for (int i = 0; i < 4; i++) {
        IN_CHILD(children[i]) {
            EXPECT(flock(open("file", O_RDONLY), LOCK_EX) == 0 && symlink("x", "inside") == 0);
            EXPECT(usleep(1000) == 0 && unlink("inside") == 0);
        }
    }
    EXPECT(usleep(1000) == 0 && flock(other, LOCK_UN) == 0);
    for (int i = 0; i < 4; i++)
        expect_success(children[i]);
    return 0;
}
