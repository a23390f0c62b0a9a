#include "channels.h"

int main(void)
{
    int fd = socket(AF_INET, SOCK_STREAM, 0), local = socket(AF_UNIX, SOCK_DGRAM, 0), value = 0;
    struct timeval timeout = {2, 0};
    socklen_t size = sizeof timeout;

    EXPECT_ERROR(socket(AF_INET, SOCK_STREAM, IPPROTO_UDP), EPROTONOSUPPORT);
    EXPECT_ERROR(socket(AF_INET, SOCK_STREAM | 0x100, 0), EINVAL);
    EXPECT(get_option(fd, SOL_SOCKET, SO_PROTOCOL) == IPPROTO_TCP);
    EXPECT(get_option(local, SOL_SOCKET, SO_TYPE) == SOCK_DGRAM);
    EXPECT(get_option(local, SOL_SOCKET, SO_DOMAIN) == AF_UNIX);

    set_option(fd, SOL_TCP, TCP_NODELAY, 7);
    set_option(fd, SOL_TCP, TCP_KEEPIDLE, 30);
    set_option(fd, SOL_SOCKET, SO_RCVBUF, 10000);
    set_option(fd, SOL_SOCKET, SO_SNDBUF, 1);
    EXPECT(get_option(fd, SOL_TCP, TCP_NODELAY) == 1 &&
           get_option(fd, SOL_TCP, TCP_KEEPIDLE) == 30);
    EXPECT(get_option(fd, SOL_SOCKET, SO_RCVBUF) == 20000);
    EXPECT(get_option(fd, SOL_SOCKET, SO_SNDBUF) == 4608);
    EXPECT_ERROR(setsockopt(fd, SOL_TCP, TCP_KEEPCNT, &value, sizeof value), EINVAL);
    EXPECT_ERROR(setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &value, 1), EINVAL);
    EXPECT_ERROR(setsockopt(local, SOL_TCP, TCP_NODELAY, &value, sizeof value), EOPNOTSUPP);
    EXPECT_ERROR(setsockopt(fd, SOL_SOCKET, 9999, &value, sizeof value), ENOPROTOOPT);

    EXPECT(setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, size) == 0);
    timeout.tv_sec = 0;
    EXPECT(getsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, &size) == 0 && timeout.tv_sec == 2);

    struct tcp_info info;
    EXPECT(bind_to(fd, loopback(AF_INET)) == 0 && listen(fd, 9) == 0);
    EXPECT(getsockopt(fd, SOL_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) == 0);
    EXPECT(info.tcpi_state == TCP_LISTEN && info.tcpi_sacked == 9);
    return 0;
}
