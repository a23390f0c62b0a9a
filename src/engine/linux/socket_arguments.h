/* Arguments that the socket calls have in common. These return 0 or a negative errno. */
#pragma once

#include "engine/net/socket.h"

/* The socket is not held. */
long socket_from_descriptor(int fd, struct socket **socket);

long socket_address_read(guest_addr from, int size, struct socket_address *address);

/* `size_address` has the room at `to`, and gets the address's full size. */
long socket_address_write(const struct socket_address *address, guest_addr to,
                          guest_addr size_address);

/* Before connecting or sending: finds what a Unix socket's path leads to. With --net host, a server
 * outside the run makes `socket` a real one, and the path one that the host can follow. */
long socket_address_look_up(struct socket *socket, struct socket_address *address);
