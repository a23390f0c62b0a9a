/* SO_PEERGROUPS gives all the groups, once there is room for them. */
#include <grp.h>

#include "channels.h"

enum {
    GROUP_COUNT = 1000
};

int main(void)
{
    gid_t groups[GROUP_COUNT], shown[GROUP_COUNT + 1];
    socklen_t size = sizeof(gid_t);
    int pair[2];

    for (int i = 0; i < GROUP_COUNT; i++)
        groups[i] = i;
    if (setgroups(GROUP_COUNT, groups) != 0)
        skip("only root can join groups");
    EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    EXPECT_ERROR(getsockopt(pair[0], SOL_SOCKET, SO_PEERGROUPS, shown, &size), ERANGE);
    EXPECT(size == sizeof groups);
    size = sizeof shown;
    EXPECT(getsockopt(pair[0], SOL_SOCKET, SO_PEERGROUPS, shown, &size) == 0);
    EXPECT(size == sizeof groups && memcmp(shown, groups, size) == 0);
    return 0;
}
