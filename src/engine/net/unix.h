/* Unix sockets: stream, datagram and sequenced packet, with paths and abstract names. */
#pragma once

#include "engine/net/socket.h"

long unix_create(int type, int protocol_number, struct socket **created);
void unix_pair(struct socket *one, struct socket *other);

/* Whether the address is a path, which the caller has to create or look up. */
bool unix_address_is_path(const struct socket_address *address);

/* Whether a path that was looked up was bound by something other than this run. */
bool unix_path_is_foreign(const struct socket_address *address);
