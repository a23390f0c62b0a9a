/* Many threads and processes at once, each of which waits for the others. */
#include "tasks.h"

static pthread_barrier_t *barrier;

static void meet(void)
{
    for (int round = 0; round < 3; round++)
        EXPECT(pthread_barrier_wait(barrier) <= 0);
}

static void *meet_in_thread(void *unused)
{
    meet();
    return unused;
}

int main(int argument_count, char **arguments)
{
    int threads = argument_count > 2 ? atoi(arguments[1]) : 100;
    int processes = argument_count > 2 ? atoi(arguments[2]) : 20;
    pthread_t *started = calloc(threads + 1, sizeof *started);
    pthread_barrierattr_t attributes;
    int status;

    barrier = shared_page();
    pthread_barrierattr_init(&attributes);
    pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    EXPECT(pthread_barrier_init(barrier, &attributes, threads + processes + 1) == 0);
    for (int i = 0; i < processes; i++)
        start_child(meet);
    for (int i = 0; i < threads; i++)
        started[i] = start_thread(meet_in_thread, NULL);
    meet();
    for (int i = 0; i < threads; i++)
        join_thread(started[i]);
    for (int i = 0; i < processes; i++)
        EXPECT(wait(&status) > 0 && status == 0);
    EXPECT_ERROR(wait(NULL), ECHILD);
    free(started);
    return 0;
}
