/* A pipe that a thread of its own reads, so that what a run writes neither blocks it nor fills a
 * disk. */
#pragma once

#include <pthread.h>
#include <stdio.h>

struct drain {
    int fd; /* the end to write to; 0 once it is finished */
    void (*read)(FILE *stream, void *context);
    void *context;
    FILE *stream;
    pthread_t thread;
};

/* `read` must go on to the end of the stream. The drain must stay where it is. */
void drain_start(struct drain *drain, void (*read)(FILE *stream, void *context), void *context);

/* Once all other writers have ended, waits for `read` to return. It may be called again. */
void drain_finish(struct drain *drain);
