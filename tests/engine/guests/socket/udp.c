#include "channels.h"

static char buffer[1 << 16];

static long send_to(int fd, const char *text, int flags, struct address address)
{
    return sendto(fd, text, strlen(text), flags, &address.any, address.size);
}

static void datagrams(int sender, int receiver)
{
    struct address to = name_of(receiver), from = {.size = sizeof from.storage};

    EXPECT_ERROR(write(sender, "x", 1), EDESTADDRREQ);
    EXPECT_ERROR(sendto(sender, buffer, 65508, 0, &to.any, to.size), EMSGSIZE);
    EXPECT(send_to(sender, "first", 0, to) == 5);
    await_event(receiver, POLLIN);
    EXPECT(unread_bytes(receiver) == 5 && recv(receiver, NULL, 0, MSG_PEEK | MSG_TRUNC) == 5);
    EXPECT(recvfrom(receiver, buffer, 2, 0, &from.any, &from.size) == 2);
    EXPECT(same_address(from, name_of(sender)));
    EXPECT(send_to(sender, "", 0, to) == 0 && receives(receiver, ""));
    EXPECT(send_to(sender, "in ", MSG_MORE, to) == 3 && send_to(sender, "parts", 0, to) == 5);
    EXPECT(receives(receiver, "in parts"));
}

static void batches(int sender, int receiver)
{
    struct iovec parts[] = {{buffer, 1}, {buffer, 1}, {buffer, 9}};
    struct mmsghdr messages[3] = {0};

    for (int i = 0; i < 3; i++)
        messages[i].msg_hdr = (struct msghdr){.msg_iov = &parts[i], .msg_iovlen = 1};
    EXPECT(connect_to(sender, name_of(receiver)) == 0 && sendmmsg(sender, messages, 3, 0) == 3);
    EXPECT(messages[2].msg_len == 9 && recvmmsg(receiver, messages, 2, 0, NULL) == 2);
    EXPECT(recvmmsg(receiver, messages, 3, MSG_WAITFORONE, NULL) == 1);
    EXPECT(messages[0].msg_len == 1 && messages[0].msg_hdr.msg_flags == MSG_TRUNC);
}

static void destination_is_reported(int sender, int receiver)
{
    struct cmsghdr control[4];
    struct msghdr message = {.msg_control = control, .msg_controllen = sizeof control};
    struct in_pktinfo route;

    set_option(receiver, SOL_IP, IP_PKTINFO, 1);
    EXPECT(sends(sender, "") && recvmsg(receiver, &message, 0) == 0);
    memcpy(&route, CMSG_DATA(control), sizeof route);
    EXPECT(control->cmsg_type == IP_PKTINFO && route.ipi_addr.s_addr == htonl(INADDR_LOOPBACK));
}

int main(void)
{
    int sender = bound_socket(AF_INET, SOCK_DGRAM), receiver = bound_socket(AF_INET, SOCK_DGRAM);

    datagrams(sender, receiver);
    batches(sender, receiver);
    destination_is_reported(sender, receiver);

    /* A socket that is connected elsewhere keeps its port, but refuses the sender. */
    EXPECT(connect_to(receiver, name_of(receiver)) == 0 && sends(sender, "refused"));
    EXPECT_ERROR(read(sender, buffer, 1), ECONNREFUSED);
    return 0;
}
