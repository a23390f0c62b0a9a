#include "engine/probes/link.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/macros.h"
#include "engine/memory/shared.h"
#include "engine/probes/tally.h"
#include "protocol/engine.h"

#define BUFFER_BYTES (64 * KIB)

static RUN_SHARED int link_fd;
static RUN_SHARED char *buffer;
static RUN_SHARED size_t used_bytes;
static RUN_SHARED struct message_header *open_trace; /* the last message, if records may join it */

static struct cycle_scale cycle_scales[MESSAGE_NODE + 1]; /* so that each kind adds up by itself */

void link_scale_cycles(uint64_t weighted, uint64_t counted)
{
    for (size_t kind = 0; kind < COUNT_OF(cycle_scales); kind++)
        cycle_scales[kind] = (struct cycle_scale){weighted, counted, 0};
}

void link_init(int fd)
{
    link_fd = fd;
    fcntl(fd, F_SETFD, FD_CLOEXEC); /* which keeps it from the guest */
    buffer = shared_alloc(BUFFER_BYTES);
}

static void send_all(const char *data, size_t bytes)
{
    for (ssize_t sent; bytes; data += sent, bytes -= sent)
        if ((sent = TEMP_FAILURE_RETRY(send(link_fd, data, bytes, MSG_NOSIGNAL))) < 0)
            return;
}

void link_flush(void)
{
    send_all(buffer, used_bytes);
    used_bytes = 0;
    open_trace = NULL;
}

static void *append(size_t bytes)
{
    used_bytes += bytes;
    return buffer + used_bytes - bytes;
}

void *link_add_record(size_t bytes)
{
    if (used_bytes + sizeof *open_trace + bytes > BUFFER_BYTES)
        link_flush();
    if (!open_trace) {
        open_trace = append(sizeof *open_trace);
        *open_trace = (struct message_header){.kind = MESSAGE_TRACE};
    }
    open_trace->payload_bytes += bytes;
    return append(bytes);
}

void link_send(enum message_kind kind, const void *payload, size_t bytes)
{
    struct message_header header = {kind, bytes};

    open_trace = NULL;
    if (used_bytes + sizeof header + bytes <= BUFFER_BYTES) {
        memcpy(append(sizeof header), &header, sizeof header);
        memcpy(append(bytes), payload, bytes);
        return;
    }
    link_flush();
    send_all((const char *)&header, sizeof header);
    send_all(payload, bytes);
}

bool link_receive(void *data, size_t bytes)
{
    link_flush();
    for (ssize_t received; bytes; data = (char *)data + received, bytes -= received)
        if ((received = TEMP_FAILURE_RETRY(read(link_fd, data, bytes))) <= 0)
            return false;
    return true;
}

void link_send_costs(enum message_kind kind, const struct profile_message *head,
                     const uint64_t *costs, size_t cost_count)
{
    char payload[sizeof *head + COUNTER_COUNT * sizeof *costs];

    uint64_t scaled[COUNTER_COUNT];

    tally_scale_cycles(memcpy(scaled, costs, cost_count * sizeof *costs), &cycle_scales[kind]);
    memcpy(mempcpy(payload, head, sizeof *head), scaled, cost_count * sizeof *costs);
    link_send(kind, payload, sizeof *head + cost_count * sizeof *costs);
}
