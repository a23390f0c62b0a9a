#include "exact/drain.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio_ext.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

static void *serve(void *context)
{
    struct drain *drain = context;

    drain->read(drain->stream, drain->context);
    return NULL;
}

void drain_start(struct drain *drain, void (*read)(FILE *stream, void *context), void *context)
{
    pthread_attr_t attributes;
    sigset_t all;
    int ends[2];
    FILE *stream = pipe2(ends, O_CLOEXEC) == 0 ? fdopen(ends[0], "r") : NULL;

    if (!stream)
        die_errno("cannot make a pipe for what the program writes");
    /* The thread would hold the lock while it waits, and an interrupt flushes every stream. */
    __fsetlocking(stream, FSETLOCKING_BYCALLER);
    *drain = (struct drain){.fd = ends[1], .read = read, .context = context, .stream = stream};
    /* Interrupts are the main thread's. */
    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &all);

    int error = pthread_create(&drain->thread, &attributes, serve, drain);

    if (error)
        die("cannot start a thread to read what the program writes: %s", strerror(error));
    pthread_attr_destroy(&attributes);
}

void drain_finish(struct drain *drain)
{
    if (!drain->fd)
        return;
    close(drain->fd);
    pthread_join(drain->thread, NULL);
    fclose(drain->stream);
    drain->fd = 0;
}
