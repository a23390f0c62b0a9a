/* Socket options. Those that tune a real network are only kept and reported back. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

/* The integer options that have an effect. */
enum option {
    OPTION_REUSE_ADDRESS,
    OPTION_REUSE_PORT,
    OPTION_BROADCAST,
    OPTION_SEND_BYTES,
    OPTION_RECEIVE_BYTES,
    OPTION_RECEIVE_LOW_WATER,
    OPTION_URGENT_INLINE,
    OPTION_PASS_CREDENTIALS,
    OPTION_TIMESTAMP,
    OPTION_TIMESTAMP_NS,
    OPTION_V4_CLASS,
    OPTION_V4_HOPS,
    OPTION_V4_FREE_BIND,
    OPTION_V4_REPORT_ERRORS,
    OPTION_V4_REPORT_DESTINATION,
    OPTION_V4_REPORT_CLASS,
    OPTION_V4_REPORT_HOPS,
    OPTION_V6_ONLY,
    OPTION_V6_CLASS,
    OPTION_V6_HOPS,
    OPTION_V6_REPORT_ERRORS,
    OPTION_V6_REPORT_DESTINATION,
    OPTION_V6_REPORT_CLASS,
    OPTION_V6_REPORT_HOPS,
    OPTION_V4_REPORT_ORIGINAL,
    OPTION_V6_REPORT_ORIGINAL,
    OPTION_UDP_CORK,
    OPTION_TCP_CORK,
    OPTION_TCP_DEFER_S,
    OPTION_TCP_UNSENT_BYTES,
    OPTION_TCP_TIMEOUT_MS,
    OPTION_TCP_REPORT_QUEUE,
    OPTION_TCP_LINGER_S,
    OPTION_TCP_SEGMENT_BYTES,
    OPTION_LIMIT = 96, /* with room for those that have none */
};

struct socket_options {
    int values[OPTION_LIMIT];
    bool send_bytes_chosen, bound_to_loopback, uses_reno;
    struct linger linger;
    int64_t send_timeout_ns, receive_timeout_ns; /* 0 for none; negative never to wait */
};

/* One getsockopt or setsockopt. Getting lowers `size` to that of the answer. */
struct option_call {
    int level, name;
    socklen_t size;
    _Alignas(8) char value[1024];
    size_t room;             /* the guest's, when getting: it may be more than `value` holds */
    const void *long_answer; /* stands in for `value`, if set */
};

struct socket;

void options_init(struct socket *socket);
long options_get(struct socket *socket, struct option_call *call);
long options_set(struct socket *socket, const struct option_call *call);

/* For protocols: these return 0. */
long option_answer(struct option_call *call, const void *value, size_t size);
long option_answer_int(struct option_call *call, int value);
