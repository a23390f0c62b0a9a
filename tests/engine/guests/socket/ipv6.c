/* IPv6, and IPv4 through an IPv6 socket. */
#include "channels.h"

int main(void)
{
    struct address mapped = loopback(AF_INET6), v4 = loopback(AF_INET);
    struct address peer = {.size = sizeof peer.storage};

    if (bind_to(socket(AF_INET6, SOCK_STREAM, 0), loopback(AF_INET6)))
        skip("this host has no IPv6 loopback");

    int listener = tcp_listener(AF_INET6, 1), client = socket(AF_INET6, SOCK_STREAM, 0);
    EXPECT(connect_to(client, name_of(listener)) == 0 && sends(client, "six"));
    EXPECT(receives(accept(listener, &peer.any, &peer.size), "six"));
    EXPECT(same_address(peer, name_of(client)) && IN6_IS_ADDR_LOOPBACK(&peer.v6.sin6_addr));

    inet_pton(AF_INET6, "::ffff:127.0.0.1", &mapped.v6.sin6_addr);
    listener = socket(AF_INET6, SOCK_STREAM, 0);
    set_option(listener, SOL_IPV6, IPV6_V6ONLY, 1);
    EXPECT_ERROR(bind_to(listener, mapped), EINVAL);
    set_option(listener, SOL_IPV6, IPV6_V6ONLY, 0);
    EXPECT(bind_to(listener, mapped) == 0 && listen(listener, 1) == 0);
    v4.v4.sin_port = name_of(listener).v6.sin6_port;
    EXPECT_ERROR(bind_to(socket(AF_INET, SOCK_STREAM, 0), v4), EADDRINUSE);
    EXPECT(connect_to(socket(AF_INET, SOCK_STREAM, 0), v4) == 0);
    EXPECT(accept(listener, &peer.any, &peer.size) >= 0 &&
           IN6_IS_ADDR_V4MAPPED(&peer.v6.sin6_addr));

    int echo = bound_socket(AF_INET6, SOCK_DGRAM);
    EXPECT(connect_to(echo, name_of(echo)) == 0 && sends(echo, "ping") && receives(echo, "ping"));
    return 0;
}
