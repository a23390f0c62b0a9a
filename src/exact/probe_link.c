#include "exact/probe_link.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/descriptor_limit.h"
#include "base/macros.h"
#include "report/trace/timeline.h"

static void send_ranges(struct probe_link *link, const struct symbol_file *symbols)
{
    size_t count = 0;
    const struct function_range *ranges = symbols ? symbol_file_ranges(symbols, &count) : NULL;
    struct code_range *answer = xcalloc(count + 1, sizeof *answer);
    bool has_function = false, is_go = false;

    for (size_t i = 0; i < count; i++) {
        answer[i].offset = ranges[i].offset;
        answer[i].flags =
            (ranges[i].is_stub ? RANGE_STUB : 0) | (ranges[i].matches ? RANGE_CHOSEN : 0);
        has_function |= ranges[i].matches;
        is_go |= ranges[i].symbol && strcmp(ranges[i].symbol, "runtime.newstack") == 0;
    }
    link->function_exists |= has_function;
    link->function_is_go |= has_function && is_go;
    /* These fail only if the engine is gone, which its exit status then explains. */
    send(link->fd, &(uint64_t){count}, sizeof(uint64_t), MSG_NOSIGNAL);
    send(link->fd, answer, count * sizeof *answer, MSG_NOSIGNAL);
    free(answer);
}

static void add_object(struct probe_link *link, const struct object_message *message)
{
    const char *host_path = message->paths + strlen(message->paths) + 1;
    struct code_object object = {
        .path = xstrdup(message->paths),
        .symbols = *host_path ? symbol_file_open(host_path, link->function) : NULL,
        .pid = message->pid,
        .shared = message->shared,
    };

    VECTOR_PUSH(&link->code.objects, object);
    send_ranges(link, object.symbols);
}

static void keep(word_list *list, const uint64_t *payload, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof *payload; i++)
        VECTOR_PUSH(list, payload[i]);
}

static void receive(struct probe_link *link, struct message_header header, const void *payload)
{
    switch ((enum message_kind)header.kind) {
    case MESSAGE_OBJECT:
        add_object(link, payload);
        break;
    case MESSAGE_TRACE:
        trace_write_records(link->trace, &link->code, payload, header.payload_bytes);
        break;
    case MESSAGE_VECTOR:
        trace_write_vector(link->trace, payload, header.payload_bytes / sizeof(struct block_count));
        break;
    case MESSAGE_ACTIVITY:
        timeline_write(trace_stream(link->trace), payload);
        break;
    case MESSAGE_SITE:
        keep(&link->sites, payload, header.payload_bytes);
        break;
    case MESSAGE_CALL:
        keep(&link->calls, payload, header.payload_bytes);
        break;
    case MESSAGE_PERF_MAP:
        code_objects_add_perf_map(&link->code, *(const int32_t *)payload,
                                  (const char *)payload + sizeof(int32_t),
                                  header.payload_bytes - sizeof(int32_t));
        break;
    case MESSAGE_NODE:
        keep(&link->nodes, payload, header.payload_bytes);
        break;
    }
}

static void *serve(void *context)
{
    struct probe_link *link = context;
    FILE *stream = fdopen(link->fd, "r");
    struct message_header header;
    void *payload = NULL;

    if (!stream)
        die_errno("cannot listen to the engine");
    while (fread(&header, sizeof header, 1, stream) == 1) {
        payload = xreallocarray(payload, MAX(header.payload_bytes, 1), 1);
        if (fread(payload, 1, header.payload_bytes, stream) != header.payload_bytes)
            break;
        receive(link, header, payload);
    }
    free(payload);
    fclose(stream);
    return NULL;
}

static struct probe_link *open_link(const char *function, struct trace_writer *trace)
{
    struct probe_link *link = xcalloc(1, sizeof *link);
    pthread_attr_t attributes;
    sigset_t all;
    int fds[2];

    descriptor_limit_raise(); /* each program and library stays open, in case it is deleted */
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds) != 0)
        die_errno("cannot make a link to the engine");
    *link = (struct probe_link){
        .fd = fds[0],
        .engine_fd = fds[1],
        .is_serving = true,
        .function = function,
        .trace = trace,
    };
    /* Interrupts are the main thread's, and a closed pipe has to show as an error. */
    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &all);

    int error = pthread_create(&link->thread, &attributes, serve, link);

    if (error)
        die("cannot start a thread to serve the engine: %s", strerror(error));
    pthread_attr_destroy(&attributes);
    return link;
}

static void finish_link(struct probe_link *link)
{
    if (!link->is_serving)
        return;
    shutdown(link->engine_fd, SHUT_RDWR);
    close(link->engine_fd);
    pthread_join(link->thread, NULL);
    link->is_serving = false;
}

static void free_link(struct probe_link *link)
{
    finish_link(link);
    code_objects_free(&link->code);
    free(link->sites.items);
    free(link->calls.items);
    free(link->nodes.items);
    free(link);
}

const struct probe_link_service probe_link_service = {open_link, finish_link, free_link};
