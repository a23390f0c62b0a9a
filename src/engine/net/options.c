#include "engine/net/options.h"

#include <errno.h>
#include <limits.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <string.h>

#include "engine/machine/model.h"
#include "engine/machine/outcome.h"
#include "engine/net/interfaces.h"
#include "engine/net/socket.h"
#include "engine/task/credentials.h"

enum {
    LEAST_SEND_BYTES = 4608,
    LEAST_RECEIVE_BYTES = 2304,
    DEFAULT_HOPS = 64,
    DEFAULT_LINGER_S = 60,
    LONGEST_RETRY_S = 120,
    LEAST_SEGMENT_BYTES = 88,
    CONGESTION_BITS = 3, /* of a traffic class, which TCP keeps for itself */
};

/* glibc has no names for these. */
enum {
    UDPLITE_SEND_COVERAGE = 10,
    UDPLITE_RECEIVE_COVERAGE = 11,
    IPV6_SEND_FLOW_LABEL = 33,
    SO_PASS_PIDFD = 76,
    SO_PEER_PIDFD = 77,
};

/* A `least` of -1 lets that value ask for the default. */
struct integer_option {
    int level, name;
    int initial, least, most;
    bool is_flag;
};

#define FLAG(level, name, initial)                                                                 \
    {                                                                                              \
        level, name, initial, INT_MIN, INT_MAX, true                                               \
    }
#define NUMBER(level, name, initial)                                                               \
    {                                                                                              \
        level, name, initial, INT_MIN, INT_MAX, false                                              \
    }
#define RANGE(level, name, initial, least, most)                                                   \
    {                                                                                              \
        level, name, initial, least, most, false                                                   \
    }

static const struct integer_option integer_options[] = {
    [OPTION_REUSE_ADDRESS] = FLAG(SOL_SOCKET, SO_REUSEADDR, 0),
    [OPTION_REUSE_PORT] = FLAG(SOL_SOCKET, SO_REUSEPORT, 0),
    [OPTION_BROADCAST] = FLAG(SOL_SOCKET, SO_BROADCAST, 0),
    [OPTION_SEND_BYTES] = NUMBER(SOL_SOCKET, SO_SNDBUF, MODEL_SOCKET_BUFFER_BYTES),
    [OPTION_RECEIVE_BYTES] = NUMBER(SOL_SOCKET, SO_RCVBUF, MODEL_SOCKET_BUFFER_BYTES),
    [OPTION_RECEIVE_LOW_WATER] = NUMBER(SOL_SOCKET, SO_RCVLOWAT, 1),
    [OPTION_URGENT_INLINE] = FLAG(SOL_SOCKET, SO_OOBINLINE, 0),
    [OPTION_PASS_CREDENTIALS] = FLAG(SOL_SOCKET, SO_PASSCRED, 0),
    [OPTION_TIMESTAMP] = FLAG(SOL_SOCKET, SO_TIMESTAMP, 0),
    [OPTION_TIMESTAMP_NS] = FLAG(SOL_SOCKET, SO_TIMESTAMPNS, 0),
    [OPTION_V4_CLASS] = NUMBER(SOL_IP, IP_TOS, 0),
    [OPTION_V4_HOPS] = RANGE(SOL_IP, IP_TTL, DEFAULT_HOPS, -1, 255),
    [OPTION_V4_FREE_BIND] = FLAG(SOL_IP, IP_FREEBIND, 0),
    [OPTION_V4_REPORT_ERRORS] = FLAG(SOL_IP, IP_RECVERR, 0),
    [OPTION_V4_REPORT_DESTINATION] = FLAG(SOL_IP, IP_PKTINFO, 0),
    [OPTION_V4_REPORT_CLASS] = FLAG(SOL_IP, IP_RECVTOS, 0),
    [OPTION_V4_REPORT_HOPS] = FLAG(SOL_IP, IP_RECVTTL, 0),
    [OPTION_V6_ONLY] = FLAG(SOL_IPV6, IPV6_V6ONLY, 0),
    [OPTION_V6_CLASS] = RANGE(SOL_IPV6, IPV6_TCLASS, 0, -1, 255),
    [OPTION_V6_HOPS] = RANGE(SOL_IPV6, IPV6_UNICAST_HOPS, DEFAULT_HOPS, -1, 255),
    [OPTION_V6_REPORT_ERRORS] = FLAG(SOL_IPV6, IPV6_RECVERR, 0),
    [OPTION_V6_REPORT_DESTINATION] = FLAG(SOL_IPV6, IPV6_RECVPKTINFO, 0),
    [OPTION_V6_REPORT_CLASS] = FLAG(SOL_IPV6, IPV6_RECVTCLASS, 0),
    [OPTION_V6_REPORT_HOPS] = FLAG(SOL_IPV6, IPV6_RECVHOPLIMIT, 0),
    [OPTION_UDP_CORK] = FLAG(SOL_UDP, UDP_CORK, 0),
    [OPTION_V4_REPORT_ORIGINAL] = FLAG(SOL_IP, IP_RECVORIGDSTADDR, 0),
    [OPTION_V6_REPORT_ORIGINAL] = FLAG(SOL_IPV6, IPV6_RECVORIGDSTADDR, 0),
    [OPTION_TCP_CORK] = FLAG(SOL_TCP, TCP_CORK, 0),
    [OPTION_TCP_DEFER_S] = NUMBER(SOL_TCP, TCP_DEFER_ACCEPT, 0),
    [OPTION_TCP_UNSENT_BYTES] = NUMBER(SOL_TCP, TCP_NOTSENT_LOWAT, 0),
    [OPTION_TCP_TIMEOUT_MS] = RANGE(SOL_TCP, TCP_USER_TIMEOUT, 0, 0, INT_MAX),
    [OPTION_TCP_REPORT_QUEUE] = RANGE(SOL_TCP, TCP_INQ, 0, 0, 1),
    [OPTION_TCP_LINGER_S] = NUMBER(SOL_TCP, TCP_LINGER2, DEFAULT_LINGER_S),
    [OPTION_TCP_SEGMENT_BYTES] = RANGE(SOL_TCP, TCP_MAXSEG, 536, 0, 32767),
    FLAG(SOL_SOCKET, SO_KEEPALIVE, 0),
    FLAG(SOL_SOCKET, SO_DEBUG, 0),
    FLAG(SOL_SOCKET, SO_DONTROUTE, 0),
    FLAG(SOL_SOCKET, SO_NO_CHECK, 0),
    FLAG(SOL_SOCKET, SO_PASSSEC, 0),
    FLAG(SOL_SOCKET, SO_RXQ_OVFL, 0),
    NUMBER(SOL_SOCKET, SO_PRIORITY, 0),
    NUMBER(SOL_SOCKET, SO_MARK, 0),
    NUMBER(SOL_SOCKET, SO_BUSY_POLL, 0),
    NUMBER(SOL_SOCKET, SO_INCOMING_CPU, -1),
    NUMBER(SOL_SOCKET, SO_MAX_PACING_RATE, -1),
    FLAG(SOL_IP, IP_BIND_ADDRESS_NO_PORT, 0),
    FLAG(SOL_IP, IP_MULTICAST_LOOP, 1),
    FLAG(SOL_IP, IP_MULTICAST_ALL, 1),
    FLAG(SOL_IP, IP_TRANSPARENT, 0),
    FLAG(SOL_IP, IP_RECVOPTS, 0),
    FLAG(SOL_IP, IP_RETOPTS, 0),
    NUMBER(SOL_IP, IP_MULTICAST_IF, 0),
    RANGE(SOL_IP, IP_MULTICAST_TTL, 1, -1, 255),
    RANGE(SOL_IP, IP_MINTTL, 0, 0, 255),
    RANGE(SOL_IP, IP_MTU_DISCOVER, IP_PMTUDISC_WANT, 0, IP_PMTUDISC_OMIT),
    FLAG(SOL_IPV6, IPV6_MULTICAST_LOOP, 1),
    FLAG(SOL_IPV6, IPV6_MULTICAST_ALL, 1),
    FLAG(SOL_IPV6, IPV6_DONTFRAG, 0),
    FLAG(SOL_IPV6, IPV6_SEND_FLOW_LABEL, 0),
    FLAG(SOL_IPV6, IPV6_AUTOFLOWLABEL, 1),
    NUMBER(SOL_IPV6, IPV6_ADDR_PREFERENCES, 0),
    FLAG(SOL_IPV6, IPV6_RECVPATHMTU, 0),
    NUMBER(SOL_IPV6, IPV6_MULTICAST_IF, 0),
    RANGE(SOL_IPV6, IPV6_MULTICAST_HOPS, 1, -1, 255),
    RANGE(SOL_IPV6, IPV6_MTU_DISCOVER, IPV6_PMTUDISC_WANT, 0, IPV6_PMTUDISC_OMIT),
    FLAG(SOL_TCP, TCP_NODELAY, 0),
    FLAG(SOL_TCP, TCP_QUICKACK, 1),
    FLAG(SOL_TCP, TCP_FASTOPEN_CONNECT, 0),
    FLAG(SOL_TCP, TCP_THIN_LINEAR_TIMEOUTS, 0),
    NUMBER(SOL_TCP, TCP_WINDOW_CLAMP, 0),
    RANGE(SOL_TCP, TCP_KEEPIDLE, 7200, 1, 32767),
    RANGE(SOL_TCP, TCP_KEEPINTVL, 75, 1, 32767),
    RANGE(SOL_TCP, TCP_KEEPCNT, 9, 1, 127),
    RANGE(SOL_TCP, TCP_SYNCNT, 6, 1, 127),
    RANGE(SOL_TCP, TCP_FASTOPEN, 0, 0, INT_MAX),
    FLAG(SOL_UDP, UDP_GRO, 0),
    NUMBER(IPPROTO_UDPLITE, UDPLITE_SEND_COVERAGE, 0),
    NUMBER(IPPROTO_UDPLITE, UDPLITE_RECEIVE_COVERAGE, 0),
    FLAG(SOL_NETLINK, NETLINK_PKTINFO, 0),
    FLAG(SOL_NETLINK, NETLINK_NO_ENOBUFS, 0),
    FLAG(SOL_NETLINK, NETLINK_CAP_ACK, 0),
    FLAG(SOL_NETLINK, NETLINK_EXT_ACK, 0),
    FLAG(SOL_NETLINK, NETLINK_GET_STRICT_CHK, 0),
    NUMBER(SOL_NETLINK, NETLINK_ADD_MEMBERSHIP, 0),
};

_Static_assert(COUNT_OF(integer_options) <= OPTION_LIMIT, "every option needs a place");

void options_init(struct socket *socket)
{
    for (size_t i = 0; i < COUNT_OF(integer_options); i++)
        socket->options.values[i] = integer_options[i].initial;
}

long option_answer(struct option_call *call, const void *value, size_t size)
{
    call->size = MIN(call->size, size);
    memcpy(call->value, value, call->size);
    return 0;
}

long option_answer_int(struct option_call *call, int value)
{
    return option_answer(call, &value, sizeof value);
}

static bool has_level(const struct socket *socket, int level)
{
    switch (level) {
    case SOL_SOCKET:
        return true;
    case SOL_NETLINK:
        return socket->family == AF_NETLINK;
    case SOL_IPV6:
        return socket->family == AF_INET6;
    default:
        return (socket->family == AF_INET || socket->family == AF_INET6) &&
               (level == SOL_IP || level == socket->protocol_number);
    }
}

static int find_integer(const struct option_call *call)
{
    for (size_t i = 0; i < COUNT_OF(integer_options); i++)
        if (integer_options[i].level == call->level && integer_options[i].name == call->name)
            return i;
    return -1;
}

/* What is only probed for, or is no option of any Linux, needs no caveat. */
static long refuse(const struct option_call *call)
{
    enum {
        HIGHEST_NAME = 127
    };
    static const struct {
        int level, name;
    } probes[] = {
        {SOL_SOCKET, SO_PEERSEC},  {SOL_SOCKET, SO_PASS_PIDFD}, {SOL_SOCKET, SO_PEER_PIDFD},
        {SOL_SOCKET, SO_ZEROCOPY}, {SOL_SOCKET, SO_SNDLOWAT},   {SOL_TCP, TCP_ULP},
        {SOL_UDP, UDP_SEGMENT},
    };

    for (size_t i = 0; i < COUNT_OF(probes); i++)
        if (probes[i].level == call->level && probes[i].name == call->name)
            return -ENOPROTOOPT;
    if (call->name >= 0 && call->name <= HIGHEST_NAME)
        caveat(CAVEAT_SOCKET_OPTION,
               "socket option %d of level %d is not modelled, and was refused", call->name,
               call->level);
    return -ENOPROTOOPT;
}

static long answer_timeout(struct option_call *call, int64_t timeout_ns)
{
    timeout_ns = MAX(timeout_ns, 0);

    struct timeval time = {timeout_ns / NS_PER_SECOND, timeout_ns % NS_PER_SECOND / NS_PER_US};
    return option_answer(call, &time, sizeof time);
}

static long get_common(struct socket *socket, struct option_call *call)
{
    const struct socket_options *options = &socket->options;

    switch (call->name) {
    case SO_TYPE:
        return option_answer_int(call, socket->type);
    case SO_DOMAIN:
        return option_answer_int(call, socket->family);
    case SO_PROTOCOL:
        return option_answer_int(call, socket->protocol_number);
    case SO_ERROR:
        return option_answer_int(call, -socket_take_error(socket));
    case SO_ACCEPTCONN:
        return option_answer_int(call, socket->listening);
    case SO_SNDLOWAT:
        return option_answer_int(call, 1);
    case SO_INCOMING_NAPI_ID:
        return option_answer_int(call, 0);
    case SO_COOKIE:
        return option_answer(call, &socket->file.inode, sizeof socket->file.inode);
    case SO_PEERCRED:
        return option_answer(call, &(struct ucred){0, -1, -1}, sizeof(struct ucred));
    case SO_LINGER:
        return option_answer(call, &options->linger, sizeof options->linger);
    case SO_RCVTIMEO:
        return answer_timeout(call, options->receive_timeout_ns);
    case SO_SNDTIMEO:
        return answer_timeout(call, options->send_timeout_ns);
    case SO_BINDTODEVICE:
        return option_answer(call, LOOPBACK_NAME,
                             options->bound_to_loopback * sizeof LOOPBACK_NAME);
    default:
        return refuse(call);
    }
}

long options_get(struct socket *socket, struct option_call *call)
{
    long result =
        socket->protocol->get_option ? socket->protocol->get_option(socket, call) : NOT_MINE;

    if (result != NOT_MINE)
        return result;
    if (!has_level(socket, call->level))
        return socket->family == AF_INET6 ? -ENOPROTOOPT : -EOPNOTSUPP;

    int index = find_integer(call);
    if (index >= 0)
        return option_answer_int(call, socket->options.values[index]);
    if (call->level == SOL_SOCKET)
        return get_common(socket, call);
    if (call->level == SOL_IP && call->name == IP_OPTIONS)
        return option_answer(call, "", 0);
    if ((call->level == SOL_IP && call->name == IP_MTU) ||
        (call->level == SOL_IPV6 && call->name == IPV6_MTU))
        return option_answer_int(call, MODEL_LOOPBACK_MTU - (call->level == SOL_IP));
    return refuse(call);
}

static bool is_too_small(const struct integer_option *option, int value)
{
    if (option == &integer_options[OPTION_V4_HOPS])
        return value == 0;
    return option == &integer_options[OPTION_TCP_SEGMENT_BYTES] && value &&
           value < LEAST_SEGMENT_BYTES;
}

/* Linux counts the time in retransmissions, each twice as late as the last. */
static int round_up_to_retries(int seconds)
{
    int total_s = 0;

    for (int retry_s = 1, retries = 0; total_s < seconds && retries < UINT8_MAX; retries++) {
        total_s += retry_s;
        retry_s = MIN(2 * retry_s, LONGEST_RETRY_S);
    }
    return total_s;
}

static long set_integer(struct socket *socket, int index, const struct option_call *call)
{
    const struct integer_option *option = &integer_options[index];
    int value = (unsigned char)call->value[0];

    if (call->size >= sizeof value)
        memcpy(&value, call->value, sizeof value);
    else if (call->level != SOL_IP || call->size == 0)
        return -EINVAL;
    if (value < option->least || value > option->most || is_too_small(option, value))
        return -EINVAL;

    if (option->is_flag) {
        value = value != 0;
    } else if (value == -1 && option->least == -1) {
        value = option->initial;
    } else if (index == OPTION_SEND_BYTES || index == OPTION_RECEIVE_BYTES) {
        /* Linux doubles it, to allow for its own overhead. */
        value = 2 * MIN((unsigned)value,
                        call->name == option->name ? MODEL_SOCKET_BUFFER_BYTES : INT_MAX / 2);
        value = MAX(value, index == OPTION_SEND_BYTES ? LEAST_SEND_BYTES : LEAST_RECEIVE_BYTES);
    } else if (index == OPTION_RECEIVE_LOW_WATER) {
        value = value < 0 ? INT_MAX : MAX(value, 1);
    } else if (index == OPTION_V4_CLASS || index == OPTION_V6_CLASS) {
        value &= socket->type == SOCK_STREAM ? 0xff & ~CONGESTION_BITS : 0xff;
    } else if (index == OPTION_TCP_DEFER_S) {
        value = round_up_to_retries(value);
    } else if (index == OPTION_TCP_LINGER_S) {
        value = value < 0 ? -1 : MIN(value ?: DEFAULT_LINGER_S, LONGEST_RETRY_S);
    } else if (index == OPTION_TCP_SEGMENT_BYTES) {
        value = value ?: option->initial;
    }
    socket->options.values[index] = value;
    if (index == OPTION_SEND_BYTES) {
        socket->options.send_bytes_chosen = true;
        socket_wake(socket, EVENTS_WRITE);
    }
    return 0;
}

static long set_timeout(int64_t *timeout_ns, const struct option_call *call)
{
    struct timeval time;

    if (call->size < sizeof time)
        return -EINVAL;
    memcpy(&time, call->value, sizeof time);
    if (time.tv_usec < 0 || time.tv_usec >= NS_PER_SECOND / NS_PER_US)
        return -EDOM;
    if (time.tv_sec < 0)
        *timeout_ns = -1;
    else if (time.tv_sec >= INT64_MAX / NS_PER_SECOND)
        *timeout_ns = 0;
    else
        *timeout_ns = time.tv_sec * NS_PER_SECOND + time.tv_usec * NS_PER_US;
    return 0;
}

static long set_common(struct socket *socket, const struct option_call *call)
{
    struct socket_options *options = &socket->options;
    size_t length = strnlen(call->value, call->size);

    switch (call->name) {
    case SO_SNDBUFFORCE:
    case SO_RCVBUFFORCE:
        if (!credentials_capable(CAP_NET_ADMIN))
            return -EPERM;
        return set_integer(
            socket, call->name == SO_SNDBUFFORCE ? OPTION_SEND_BYTES : OPTION_RECEIVE_BYTES, call);
    case SO_DETACH_FILTER:
        return -ENOENT;
    case SO_RCVTIMEO:
        return set_timeout(&options->receive_timeout_ns, call);
    case SO_SNDTIMEO:
        return set_timeout(&options->send_timeout_ns, call);
    case SO_LINGER:
        if (call->size < sizeof options->linger)
            return -EINVAL;
        memcpy(&options->linger, call->value, sizeof options->linger);
        options->linger.l_onoff = options->linger.l_onoff != 0;
        return 0;
    case SO_BINDTODEVICE:
        if (length &&
            (length != strlen(LOOPBACK_NAME) || memcmp(call->value, LOOPBACK_NAME, length) != 0))
            return -ENODEV;
        options->bound_to_loopback = length > 0;
        return 0;
    case SO_TYPE:
    case SO_DOMAIN:
    case SO_PROTOCOL:
    case SO_ERROR:
    case SO_ACCEPTCONN:
        return -ENOPROTOOPT;
    default:
        return refuse(call);
    }
}

static bool joins_multicast_group(const struct option_call *call)
{
    return (call->level == SOL_IP && call->name == IP_ADD_MEMBERSHIP) ||
           (call->level == SOL_IPV6 && call->name == IPV6_ADD_MEMBERSHIP) ||
           (call->level != SOL_SOCKET && call->name == MCAST_JOIN_GROUP);
}

long options_set(struct socket *socket, const struct option_call *call)
{
    long result =
        socket->protocol->set_option ? socket->protocol->set_option(socket, call) : NOT_MINE;

    if (result != NOT_MINE)
        return result;
    if (!has_level(socket, call->level))
        return socket->family == AF_UNIX ? -EOPNOTSUPP : -ENOPROTOOPT;

    int index = find_integer(call);
    if (index >= 0)
        return set_integer(socket, index, call);
    if (call->level == SOL_SOCKET)
        return set_common(socket, call);
    if (call->level == SOL_IP && call->name == IP_OPTIONS && call->size == 0)
        return 0;
    if (!joins_multicast_group(call))
        return refuse(call);
    caveat(CAVEAT_NETWORK, "the run has no multicast; --net host uses the real network");
    return -ENODEV;
}
