/* TCP connections. Every segment arrives at once, so only the states that last are kept, and a
 * closed connection frees its port with no TIME_WAIT. */
#include <errno.h>
#include <string.h>

#include "engine/machine/model.h"
#include "engine/memory/shared.h"
#include "engine/net/tcp_private.h"

static const struct protocol tcp_protocol;

struct socket *tcp_create(int family)
{
    struct tcp_socket *self = shared_alloc(sizeof *self);

    inet_init(&self->inet, &tcp_protocol, family, IPPROTO_TCP);
    tcp_socket(self)->options.values[OPTION_SEND_BYTES] = MODEL_TCP_SEND_BYTES;
    tcp_socket(self)->options.values[OPTION_RECEIVE_BYTES] = MODEL_TCP_RECEIVE_BYTES;
    self->state = TCP_CLOSE;
    return tcp_socket(self);
}

static void leave_peer(struct tcp_socket *self)
{
    alarm_cancel(&self->cork_timeout);
    alarm_cancel(&self->stall_timeout);
    packets_clear(&self->corked);
    tcp_end_deferral(self);
    if (self->state == TCP_SYN_SENT) {
        list_remove(&self->in_listener);
        alarm_cancel(&self->connect_timeout);
    }
    if (self->peer)
        self->peer->peer = NULL;
    self->peer = NULL;
    self->state = TCP_CLOSE;
}

static void finish(struct tcp_socket *self, int error)
{
    leave_peer(self);
    if (error)
        tcp_socket(self)->error = error;
    tcp_socket(self)->shut = SHUT_BOTH;
    socket_wake(tcp_socket(self), EVENTS_ANY);
}

void tcp_receive_reset(struct tcp_socket *self)
{
    finish(self, self->state == TCP_SYN_SENT ? ECONNREFUSED
                 : self->end_received        ? EPIPE
                                             : ECONNRESET);
}

void tcp_time_out(struct tcp_socket *self)
{
    if (self->peer)
        tcp_receive_reset(self->peer);
    finish(self, ETIMEDOUT);
}

void tcp_end_deferral(struct tcp_socket *self)
{
    struct tcp_socket *listener = self->deferring_listener;

    if (!listener)
        return;
    self->deferring_listener = NULL;
    alarm_cancel(&self->connect_timeout);
    list_remove(&self->in_listener);
    list_append(&listener->unaccepted, &self->in_listener);
    listener->unaccepted_count++;
    socket_wake(tcp_socket(listener), EVENTS_READ);
}

static void deferral_timed_out(struct alarm *alarm)
{
    tcp_end_deferral(CONTAINER_OF(alarm, struct tcp_socket, connect_timeout));
}

static void send_reset(struct tcp_socket *self)
{
    if (self->peer)
        tcp_receive_reset(self->peer);
}

static void send_end(struct tcp_socket *self)
{
    struct tcp_socket *peer = self->peer;

    tcp_send_corked(self);
    if (peer && !peer->end_received) {
        tcp_end_deferral(peer);
        peer->end_received = true;
        tcp_socket(peer)->shut |= SHUT_RECEIVING;
        if (self->end_received)
            finish(peer, 0);
        else
            socket_wake(tcp_socket(peer), EVENTS_ANY);
    }
    if (self->end_received)
        finish(self, 0);
}

static void establish(struct tcp_socket *self, struct tcp_socket *peer)
{
    struct socket_options *options = &tcp_socket(self)->options;

    self->state = TCP_ESTABLISHED;
    self->peer = peer;
    if (!options->send_bytes_chosen)
        options->values[OPTION_SEND_BYTES] = MODEL_TCP_TUNED_SEND_BYTES;
}

static void admit(struct tcp_socket *listener, struct tcp_socket *client)
{
    struct tcp_socket *server = tcp_of(tcp_create(tcp_socket(listener)->family));
    int defer_s = tcp_socket(listener)->options.values[OPTION_TCP_DEFER_S];

    tcp_socket(server)->options = tcp_socket(listener)->options;
    tcp_socket(server)->uid = tcp_socket(listener)->uid;
    server->inet.local = client->inet.remote;
    server->inet.remote = client->inet.local;
    server->was_connected = true;
    inet_share_port(&server->inet, &listener->inet);
    leave_peer(client);
    establish(server, client);
    establish(client, server);
    list_append(&listener->deferred, &server->in_listener);
    server->deferring_listener = listener;
    if (defer_s)
        alarm_set(&server->connect_timeout, clock_deadline_after(defer_s * NS_PER_SECOND),
                  deferral_timed_out);
    else
        tcp_end_deferral(server);
    socket_wake(tcp_socket(client), EVENTS_ANY);
}

static void admit_knocking(struct tcp_socket *listener)
{
    while (listener->unaccepted_count <= listener->backlog && !list_is_empty(&listener->knocking))
        admit(listener, LIST_FIRST_ITEM(&listener->knocking, struct tcp_socket, in_listener));
}

static void connect_timed_out(struct alarm *alarm)
{
    finish(CONTAINER_OF(alarm, struct tcp_socket, connect_timeout), ETIMEDOUT);
}

static long start_connecting(struct tcp_socket *self, const struct socket_address *address)
{
    struct endpoint source, destination;
    long error = inet_route(&self->inet, address, &source, &destination);

    if (error)
        return error;
    self->inet.local = source;
    self->inet.remote = destination;
    self->state = TCP_SYN_SENT;
    self->connect_pending = true;
    tcp_socket(self)->error = 0;

    struct inet_socket *found = inet_find_receiver(IPPROTO_TCP, source, destination);
    if (!found) {
        tcp_receive_reset(self);
        return 0;
    }
    struct tcp_socket *listener = tcp_of(&found->socket);
    list_append(&listener->knocking, &self->in_listener);
    admit_knocking(listener);
    if (self->state == TCP_SYN_SENT)
        alarm_set(
            &self->connect_timeout,
            clock_deadline_after(tcp_socket(self)->options.values[OPTION_TCP_TIMEOUT_MS] * NS_PER_MS
                                     ?: MODEL_TCP_CONNECT_TIMEOUT_S * NS_PER_SECOND),
            connect_timed_out);
    return 0;
}

static void stop_listening(struct tcp_socket *self)
{
    inet_stop_listening(&self->inet);
    tcp_socket(self)->listening = false;
    LIST_FOR_EACH(struct tcp_socket, client, &self->knocking, in_listener)
        tcp_receive_reset(client);
    LIST_FOR_EACH(struct tcp_socket, server, &self->deferred, in_listener)
        tcp_end_deferral(server);
    LIST_FOR_EACH(struct tcp_socket, server, &self->unaccepted, in_listener) {
        list_remove(&server->in_listener);
        send_reset(server);
        file_release(&tcp_socket(server)->file);
    }
    self->unaccepted_count = 0;
}

/* Back to a socket that can connect or listen again. */
static void disconnect(struct tcp_socket *self)
{
    struct socket *socket = tcp_socket(self);

    if (socket->listening)
        stop_listening(self);
    send_reset(self);
    leave_peer(self);
    inet_disconnect(&self->inet);
    packets_clear(&socket->received);
    socket->shut = 0;
    self->connect_pending = self->was_connected = self->end_received = false;
    self->urgency = URGENT_NONE;
    socket_wake(socket, EVENTS_ANY);
}

static long tcp_connect(struct socket *socket, const struct socket_address *address)
{
    struct tcp_socket *self = tcp_of(socket);
    int64_t deadline_ns = socket_deadline(socket, socket->options.send_timeout_ns);
    bool starts = !self->connect_pending;
    long error;

    if (address->size < sizeof(sa_family_t))
        return -EINVAL;
    if (address->any.sa_family == AF_UNSPEC) {
        disconnect(self);
        return 0;
    }
    if (starts && (self->was_connected || self->state != TCP_CLOSE))
        return -EISCONN;
    if (starts && (error = start_connecting(self, address)))
        return error;
    /* Linux says so even over loopback, where the answer is already in. */
    if (starts && deadline_ns == NO_WAIT)
        return -EINPROGRESS;
    while (self->state == TCP_SYN_SENT) {
        error =
            socket_wait(socket->file.queue, POLLOUT, deadline_ns, "room in a listener's backlog");
        if (error)
            return error != -EAGAIN ? error : starts ? -EINPROGRESS : -EALREADY;
    }
    if (self->state == TCP_CLOSE) {
        error = socket->error ? socket_take_error(socket) : -ECONNABORTED;
        disconnect(self);
        return error;
    }
    self->connect_pending = false;
    self->was_connected = true;
    return 0;
}

static long tcp_listen(struct socket *socket, int backlog)
{
    struct tcp_socket *self = tcp_of(socket);

    if (self->connect_pending || self->was_connected)
        return -EINVAL;
    if (!socket->listening) {
        long error = inet_start_listening(&self->inet);
        if (error)
            return error;
    }
    socket->listening = true;
    socket->shut = 0;
    self->state = TCP_LISTEN;
    self->backlog = backlog;
    admit_knocking(self);
    return 0;
}

static long tcp_accept(struct socket *socket, struct socket **accepted)
{
    struct tcp_socket *self = tcp_of(socket);
    int64_t deadline_ns = socket_deadline(socket, socket->options.receive_timeout_ns);

    while (self->unaccepted_count == 0) {
        long error = socket->listening
                         ? socket_wait_turn(socket->file.queue, deadline_ns, "a connection")
                         : -EINVAL;
        if (error)
            return error;
    }
    *accepted = tcp_socket(LIST_FIRST_ITEM(&self->unaccepted, struct tcp_socket, in_listener));
    list_remove(self->unaccepted.first);
    self->unaccepted_count--;
    admit_knocking(self);
    return 0;
}

static long tcp_name(struct socket *socket, bool of_peer, struct socket_address *address)
{
    const struct tcp_socket *self = tcp_of(socket);

    inet_encode(&self->inet, of_peer ? self->inet.remote : self->inet.local, address);
    return of_peer && self->state != TCP_ESTABLISHED ? -ENOTCONN : 0;
}

static long tcp_shutdown(struct socket *socket, unsigned directions)
{
    struct tcp_socket *self = tcp_of(socket);
    int state = self->state;

    if (state == TCP_LISTEN || state == TCP_SYN_SENT) {
        if (state == TCP_SYN_SENT)
            socket->error = ECONNRESET;
        if (state == TCP_SYN_SENT || (directions & SHUT_RECEIVING))
            disconnect(self);
        return 0;
    }
    socket->shut |= directions;
    if (state == TCP_ESTABLISHED) {
        self->connect_pending = false;
        self->was_connected = true;
        if (directions & SHUT_SENDING)
            send_end(self);
    }
    socket_wake(socket, EVENTS_ANY);
    return state == TCP_ESTABLISHED ? 0 : -ENOTCONN;
}

static long answer_info(struct tcp_socket *self, struct option_call *call)
{
    struct tcp_info info;

    memset(&info, 0, sizeof info);
    info.tcpi_state = self->state;
    if (self->state == TCP_LISTEN) {
        info.tcpi_unacked = self->unaccepted_count;
        info.tcpi_sacked = self->backlog;
    } else if (self->state == TCP_ESTABLISHED) {
        if (self->end_received)
            info.tcpi_state = TCP_CLOSE_WAIT;
        else if (tcp_socket(self)->shut & SHUT_SENDING)
            info.tcpi_state = TCP_FIN_WAIT2;
        info.tcpi_snd_mss = info.tcpi_rcv_mss = info.tcpi_advmss = TCP_SEGMENT_BYTES;
        info.tcpi_pmtu = MODEL_LOOPBACK_MTU - 1;
        info.tcpi_snd_cwnd = 10;
        info.tcpi_rtt = 1;
    }
    return option_answer(call, &info, sizeof info);
}

static long tcp_get_option(struct socket *socket, struct option_call *call)
{
    static const char congestion_controls[][16] = {"cubic", "reno"};

    if (call->level != SOL_TCP)
        return NOT_MINE;
    if (call->name == TCP_INFO)
        return answer_info(tcp_of(socket), call);
    if (call->name == TCP_CONGESTION)
        return option_answer(call, congestion_controls[socket->options.uses_reno],
                             sizeof *congestion_controls);
    if (call->name == TCP_MAXSEG && tcp_of(socket)->state == TCP_ESTABLISHED)
        return option_answer_int(call, TCP_SEGMENT_BYTES);
    return NOT_MINE;
}

static long set_congestion_control(struct socket *socket, const struct option_call *call)
{
    char name[16] = "";

    memcpy(name, call->value, MIN(call->size, sizeof name - 1));
    if (strcmp(name, "cubic") != 0 && strcmp(name, "reno") != 0)
        return call->size ? -ENOENT : -EINVAL;
    socket->options.uses_reno = *name == 'r';
    return 0;
}

static long tcp_set_option(struct socket *socket, const struct option_call *call)
{
    if (call->level == SOL_IPV6 && call->name == IPV6_V6ONLY && socket->family == AF_INET6 &&
        inet_of(socket)->port)
        return -EINVAL;
    if (call->level != SOL_TCP)
        return NOT_MINE;
    if (call->name == TCP_CONGESTION)
        return set_congestion_control(socket, call);
    if (call->size >= sizeof(int) &&
        call->name == (*(const int *)call->value ? TCP_NODELAY : TCP_CORK))
        tcp_send_corked(tcp_of(socket));
    return NOT_MINE;
}

static void tcp_destroy(struct socket *socket)
{
    struct tcp_socket *self = tcp_of(socket);
    const struct linger *linger = &socket->options.linger;

    if (socket->listening)
        stop_listening(self);
    else if (socket->received.bytes > 0 || (linger->l_onoff && linger->l_linger == 0))
        send_reset(self);
    else
        send_end(self);
    leave_peer(self);
    inet_release_port(&self->inet);
    packets_clear(&socket->received);
    shared_free(self);
}

static const struct protocol tcp_protocol = {
    .bind = inet_bind,
    .connect = tcp_connect,
    .listen = tcp_listen,
    .accept = tcp_accept,
    .name = tcp_name,
    .send = tcp_send,
    .receive = tcp_receive,
    .shutdown = tcp_shutdown,
    .poll = tcp_poll,
    .ioctl = tcp_ioctl,
    .get_option = tcp_get_option,
    .set_option = tcp_set_option,
    .destroy = tcp_destroy,
};
