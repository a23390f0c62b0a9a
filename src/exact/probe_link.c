#include "exact/probe_link.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/descriptor_limit.h"
#include "base/macros.h"
#include "report/trace/timeline.h"
#include "symbols/names.h"

/* These fail only if the engine is gone, which its exit status then explains. */
static void answer(const struct probe_link *link, const void *items, uint64_t count,
                   size_t item_bytes)
{
    send(link->fd, &count, sizeof count, MSG_NOSIGNAL);
    send(link->fd, items, count * item_bytes, MSG_NOSIGNAL);
}

static void add_object(struct probe_link *link, const struct object_message *message)
{
    const struct code_object *object = code_objects_add(&link->code, message, &link->wishes);
    size_t count = 0;
    const struct function_range *ranges =
        object->symbols ? symbol_file_ranges(object->symbols, &count) : NULL;
    struct code_range *items = xcalloc(count + 1, sizeof *items);
    bool may_have_inlined = link->follows_inlining && code_object_shows_inlined(object);

    for (size_t i = 0; i < count; i++) {
        items[i] = (struct code_range){ranges[i].offset, ranges[i].traits};
        items[i].traits.may_have_inlined = may_have_inlined && i + 1 < count;
        link->function_exists |= ranges[i].traits.is_chosen;
        if (ranges[i].unchosen && !link->function_twin && !object->is_system_library)
            link->function_twin = name_demangle(ranges[i].unchosen);
    }
    answer(link, items, count, sizeof *items);
    free(items);
}

/* Whether --function names the inlined frame, or one that it is inlined in. */
static bool is_chosen(struct probe_link *link, uint32_t index)
{
    while (link->wishes.pattern && link->chosen_frames.count <= index) {
        const struct code_frame *frame = &link->code.frames.items[link->chosen_frames.count];
        const struct code_object *file = code_objects_file(&link->code, frame->start);
        char *symbol =
            frame->scope ? scope_symbol(symbol_file_scopes(file->symbols), frame->scope) : NULL;
        bool matches = symbol && (link->chosen_frames.items[frame->outer] ||
                                  name_matches(link->wishes.pattern, symbol));

        VECTOR_PUSH(&link->chosen_frames, matches);
        link->function_exists |= matches;
        free(symbol);
    }
    return link->wishes.pattern && link->chosen_frames.items[index];
}

/* A chain of inlined calls is numbered by its innermost frame. */
static void send_inlined(struct probe_link *link, struct code_place place)
{
    const struct code_object *file = code_objects_file(&link->code, place);
    uint64_t end = symbol_file_find(file->symbols, place.offset)[1].offset;
    VECTOR(struct inlined_range) parts = {0};

    for (uint64_t bytes = 0; place.offset < end; place.offset += MIN(bytes, end - place.offset)) {
        uint32_t frame = code_objects_inner_frame(&link->code, place, &bytes);
        uint32_t inlining = link->code.frames.items[frame].scope ? frame + 1 : 0;

        if (!parts.count || parts.items[parts.count - 1].inlining != inlining)
            VECTOR_PUSH(&parts,
                        (struct inlined_range){place.offset, inlining, is_chosen(link, frame)});
    }
    answer(link, parts.items, parts.count, sizeof *parts.items);
    free(parts.items);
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
    case MESSAGE_INLINED:
        send_inlined(link, *(const struct code_place *)payload);
        break;
    case MESSAGE_TRACE:
        trace_write_records(link->trace, &link->code, payload, header.payload_bytes);
        break;
    case MESSAGE_VECTOR:
        trace_write_vector(link->trace, payload,
                           (header.payload_bytes - sizeof(struct vector_message)) /
                               sizeof(struct block_count));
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

static struct probe_link *open_link(const struct probe_settings *settings, const char *function,
                                    struct trace_writer *trace)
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
        .wishes = {function, settings->counters & HEAP_COUNTERS},
        .follows_inlining = settings->follows_inlining,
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
    free(link->function_twin);
    free(link->chosen_frames.items);
    free(link->sites.items);
    free(link->calls.items);
    free(link->nodes.items);
    free(link);
}

const struct probe_link_service probe_link_service = {open_link, finish_link, free_link};
