/* The front end's side of the link in probe_protocol.h. A thread of its own serves it, so that
 * reading symbols and compressing a trace hold up neither other runs nor an interrupt. */
#pragma once

#include <pthread.h>

#include "report/trace/trace.h"
#include "symbols/objects.h"

typedef VECTOR(uint64_t) word_list;

/* Only the thread touches it until `probe_link_finish`. */
struct probe_link {
    int fd, engine_fd;
    pthread_t thread;
    bool is_serving;
    struct timespec start;      /* by the clock that stamps files */
    const char *function;       /* the pattern of --function, or null */
    struct trace_writer *trace; /* or null */
    bool function_exists;
    bool function_is_go; /* whose stacks lie too close together for the engine to see a switch */
    struct code_objects code;
    word_list sites, calls, nodes; /* profile messages, end to end */
};

struct probe_link *probe_link_open(const char *function, struct trace_writer *trace);

/* Once the engine has ended: takes in what it sent last. */
void probe_link_finish(struct probe_link *link);

/* Accepts null. */
void probe_link_free(struct probe_link *link);
