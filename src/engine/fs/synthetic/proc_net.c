/* /proc/net: the run's own sockets, in order of creation. */
#include <inttypes.h>
#include <netinet/tcp.h>

#include "engine/fs/synthetic/tables.h"
#include "engine/net/inet.h"

static void print_endpoint(FILE *out, int family, struct endpoint endpoint)
{
    for (int word = family == AF_INET ? 3 : 0; word < 4; word++)
        fprintf(out, "%08X", endpoint.ip.s6_addr32[word]);
    fprintf(out, ":%04X ", endpoint.port);
}

static int state_of(struct socket *socket)
{
    struct option_call call = {.level = SOL_TCP, .name = TCP_INFO, .size = 1};

    if (socket->type == SOCK_DGRAM)
        return inet_of(socket)->remote.port ? TCP_ESTABLISHED : TCP_CLOSE;
    options_get(socket, &call);
    return call.value[0];
}

static void print_inet(FILE *out, int family, int protocol_number)
{
    int row = 0;

    fputs("  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  "
          "timeout inode\n",
          out);
    LIST_FOR_EACH(struct socket, socket, socket_list(), in_run) {
        if (socket->host || socket->family != family ||
            socket->protocol_number != protocol_number || !inet_of(socket)->port ||
            (socket->type == SOCK_STREAM && state_of(socket) == TCP_CLOSE))
            continue;
        fprintf(out, "%4d: ", row++);
        print_endpoint(out, family, inet_of(socket)->local);
        print_endpoint(out, family, inet_of(socket)->remote);
        fprintf(out,
                "%02X 00000000:%08zX 00:00000000 00000000 %5u        0 %" PRIu64
                " 1 0000000000000000 0\n",
                state_of(socket), socket->received.bytes, socket->uid, socket->file.inode);
    }
}

#define DEFINE_PRINTER(name, family, protocol_number)                                              \
    static void name(FILE *out, const struct subject *subject)                                     \
    {                                                                                              \
        (void)subject;                                                                             \
        print_inet(out, family, protocol_number);                                                  \
    }

DEFINE_PRINTER(print_tcp, AF_INET, IPPROTO_TCP)
DEFINE_PRINTER(print_tcp6, AF_INET6, IPPROTO_TCP)
DEFINE_PRINTER(print_udp, AF_INET, IPPROTO_UDP)
DEFINE_PRINTER(print_udp6, AF_INET6, IPPROTO_UDP)

static void print_unix(FILE *out, const struct subject *subject)
{
    enum {
        ACCEPTING = 0x10000,
        UNCONNECTED = 1,
        CONNECTED = 3
    };

    (void)subject;
    fputs("Num       RefCount Protocol Flags    Type St Inode Path\n", out);
    LIST_FOR_EACH(struct socket, socket, socket_list(), in_run) {
        struct socket_address name = {0};

        if (socket->host || socket->family != AF_UNIX)
            continue;
        fprintf(out, "0000000000000000: 00000002 00000000 %08X %04X %02X %5" PRIu64,
                socket->listening ? ACCEPTING : 0, socket->type,
                socket->protocol->name(socket, true, &name) ? UNCONNECTED : CONNECTED,
                socket->file.inode);
        socket->protocol->name(socket, false, &name);

        const char *path = name.local.sun_path;
        size_t size = name.size - offsetof(struct sockaddr_un, sun_path) - (*path != 0);
        for (size_t i = 0; i < size; i++)
            fprintf(out, "%s%c", i ? "" : " ", path[i] ? path[i] : '@');
        fputc('\n', out);
    }
}

/* The network is the loopback interface alone, and its statistics stay at 0. */
const struct synthetic_entry proc_net_entries[] = {
    FIXED("arp",
          "IP address       HW type     Flags       HW address            Mask     Device\n"),
    FIXED("dev", "Inter-|   Receive                                                |  Transmit\n"
                 " face |bytes    packets errs drop fifo frame compressed multicast|"
                 "bytes    packets errs drop fifo colls carrier compressed\n"
                 "    lo:       0       0    0    0    0     0          0         0"
                 "        0       0    0    0    0     0       0          0\n"),
    FIXED("if_inet6", "00000000000000000000000000000001 01 80 10 80       lo\n"),
    FIXED("ipv6_route", ""),
    FIXED("route", "Iface\tDestination\tGateway \tFlags\tRefCnt\tUse\tMetric\tMask\t\tMTU\tWindow\t"
                   "IRTT\n"),
    FIXED("snmp",
          "Ip: Forwarding DefaultTTL InReceives InHdrErrors InAddrErrors ForwDatagrams "
          "InUnknownProtos InDiscards InDelivers OutRequests OutDiscards OutNoRoutes ReasmTimeout "
          "ReasmReqds ReasmOKs ReasmFails FragOKs FragFails FragCreates\n"
          "Ip: 2 64 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0\n"
          "Icmp: InMsgs InErrors InCsumErrors InDestUnreachs OutMsgs OutErrors OutDestUnreachs\n"
          "Icmp: 0 0 0 0 0 0 0\n"
          "Tcp: RtoAlgorithm RtoMin RtoMax MaxConn ActiveOpens PassiveOpens AttemptFails "
          "EstabResets CurrEstab InSegs OutSegs RetransSegs InErrs OutRsts InCsumErrors\n"
          "Tcp: 1 200 120000 -1 0 0 0 0 0 0 0 0 0 0 0\n"
          "Udp: InDatagrams NoPorts InErrors OutDatagrams RcvbufErrors SndbufErrors InCsumErrors "
          "IgnoredMulti MemErrors\n"
          "Udp: 0 0 0 0 0 0 0 0 0\n"),
    PRINTED("tcp", print_tcp),
    PRINTED("tcp6", print_tcp6),
    PRINTED("udp", print_udp),
    PRINTED("udp6", print_udp6),
    PRINTED("unix", print_unix),
    ABSENT("raw"),
    ABSENT("raw6"),
    {0},
};
