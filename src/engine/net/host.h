/* --net host: real sockets and real waits, which give up a repeatable count. */
#pragma once

#include "engine/net/socket.h"

long host_socket_create(int family, int type, int protocol_number, struct socket **created);

/* Turns an unconnected Unix socket into a real one, to reach a server outside the run. */
long host_socket_adopt(struct socket *socket);

/* `argument` is in the engine's memory. */
long host_interface_ioctl(uint32_t request, void *argument);
