/* A splice that is told not to wait, by its flag or by a pipe, does not. */
#include <sys/socket.h>

#include "guest.h"

int main(void)
{
    int sockets[2], plain[2], eager[2];

    EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
    EXPECT(pipe(plain) == 0 && pipe2(eager, O_NONBLOCK) == 0);
    EXPECT_ERROR(splice(sockets[0], NULL, plain[1], NULL, 9, SPLICE_F_NONBLOCK), EAGAIN);
    EXPECT_ERROR(splice(plain[0], NULL, eager[1], NULL, 9, 0), EAGAIN);
}
