/* The front end's side of the link in protocol/probes.h. A thread of its own serves it, so that
 * reading symbols and compressing a trace hold up neither other runs nor an interrupt. */
#pragma once

#include <pthread.h>

#include "report/trace/trace.h"
#include "symbols/objects.h"

typedef VECTOR(uint64_t) word_list;

/* Only the thread touches it until it is finished. */
struct probe_link {
    int fd, engine_fd;
    pthread_t thread;
    bool is_serving;
    struct symbol_wishes wishes;
    bool follows_inlining;
    struct trace_writer *trace; /* or null */
    bool function_exists;
    char *function_twin; /* the name of another that shares its code, or null */
    struct code_objects code;
    VECTOR(bool) chosen_frames;
    word_list sites, calls, nodes; /* profile messages, end to end */
};

struct probe_link_service {
    struct probe_link *(*open)(const struct probe_settings *settings, const char *function,
                               struct trace_writer *trace);
    void (*finish)(
        struct probe_link *link); /* once the engine has ended: takes in what it sent last */
    void (*free)(struct probe_link *link);
};

extern const struct probe_link_service probe_link_service;

/* An executable that reads symbols points this at the above. Those that leave it null need not load
 * the libraries for symbols and compression. */
extern const struct probe_link_service *exact_links;
