/* The machine's one network interface, as ioctls and NETLINK_ROUTE show it. */
#pragma once

#include <net/if.h>

#include "engine/net/socket.h"

#define LOOPBACK_NAME "lo"
#define LOOPBACK_INDEX 1
#define LOOPBACK_FLAGS (IFF_UP | IFF_LOOPBACK | IFF_RUNNING)
#define LOOPBACK_QUEUE_LENGTH 1000

/* Gives -ENOTTY for a request of another kind. With --net host it shows the host's interfaces. */
long interfaces_ioctl(uint32_t request, guest_addr argument);

long netlink_create(int type, int protocol_number, struct socket **created);
