/* Parallel programs whose elapsed time is known: shapes SHAPE WORKERS [STEPS]. Each shape does the
 * same work in all, whatever the number of workers. */
#include <sched.h>

#include "tasks.h"

enum {
    MOST_WORKERS = 64,
    TOTAL_ROUNDS = 48000000,
};

static long workers, steps = 1;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;
static volatile long turn, arrived;
static void (*wait_a_moment)(void);

static void work(long rounds)
{
    __asm__ volatile("1: nop; dec %0; jg 1b" : "+r"(rounds));
}

static void work_a_step(void)
{
    work(TOTAL_ROUNDS / workers / steps);
}

static void even(long worker)
{
    (void)worker;
    work_a_step();
}

/* The last worker has half of it. */
static void uneven(long worker)
{
    work(TOTAL_ROUNDS / 2 / (worker + 1 == workers ? 1 : workers - 1));
}

static void serial_half(long worker)
{
    if (worker == 0)
        work(TOTAL_ROUNDS / 2);
    pthread_barrier_wait(&barrier);
    work(TOTAL_ROUNDS / 2 / workers);
}

static void locked(long worker)
{
    for (long step = 0; step < steps; step++) {
        pthread_mutex_lock(&mutex);
        even(worker);
        pthread_mutex_unlock(&mutex);
    }
}

static void half_locked(long worker)
{
    (void)worker;
    for (long step = 0; step < steps; step++) {
        work(TOTAL_ROUNDS / workers / steps / 2);
        pthread_mutex_lock(&mutex);
        work(TOTAL_ROUNDS / workers / steps / 2);
        pthread_mutex_unlock(&mutex);
    }
}

static void pinned(long worker)
{
    cpu_set_t one = {{1 << 2}};

    EXPECT(sched_setaffinity(0, sizeof one, &one) == 0 && sched_getcpu() == 2);
    even(worker);
}

static void phases(long worker)
{
    for (long step = 0; step < steps; step++) {
        even(worker);
        pthread_barrier_wait(&barrier);
    }
}

static void spin_until(const volatile long *place, long least)
{
    while (*place < least)
        if (wait_a_moment)
            wait_a_moment();
}

static void spinning_phases(long worker)
{
    for (long step = 1; step <= steps; step++) {
        even(worker);
        __atomic_add_fetch(&arrived, 1, __ATOMIC_SEQ_CST);
        spin_until(&arrived, step * workers);
    }
}

static void take_turns(long worker, bool works)
{
    for (long step = 0; step < steps; step++) {
        spin_until(&turn, step * workers + worker);
        if (works)
            work_a_step();
        turn++;
    }
}

static void relay(long worker)
{
    take_turns(worker, true);
}

static void ping_pong(long worker)
{
    take_turns(worker, false);
}

static void just_pause(void)
{
    __builtin_ia32_pause();
}

static void pause_and_count(void)
{
    static __thread volatile long turns;

    turns++;
    __builtin_ia32_pause();
}

static void yield(void)
{
    sched_yield();
}

static void (*shape)(long worker);

static void *run_worker(void *worker)
{
    shape((long)worker);
    return NULL;
}

static void (*find(const char *name))(long)
{
#define NAMED(function)                                                                            \
    if (strcmp(name, #function) == 0)                                                              \
    return function
    NAMED(even);
    NAMED(uneven);
    NAMED(serial_half);
    NAMED(locked);
    NAMED(half_locked);
    NAMED(pinned);
    NAMED(phases);
    NAMED(spinning_phases);
    NAMED(relay);
    NAMED(ping_pong);
    return NULL;
}

int main(int argc, char **argv)
{
    const char *waiting = getenv("WAITING") ?: "";
    pthread_t threads[MOST_WORKERS];

    EXPECT(argc >= 3);
    workers = strtol(argv[2], NULL, 10);
    steps = argc > 3 ? strtol(argv[3], NULL, 10) : 1;
    wait_a_moment = strcmp(waiting, "pause") == 0   ? just_pause
                    : strcmp(waiting, "count") == 0 ? pause_and_count
                    : strcmp(waiting, "yield") == 0 ? yield
                                                    : NULL;
    pthread_barrier_init(&barrier, NULL, workers);
    if (!(shape = find(argv[1]))) {
        for (long worker = 0; worker < workers; worker++)
            start_child(work_a_step);
        while (wait(NULL) > 0)
            continue;
        return 0;
    }
    for (long worker = 0; worker < workers; worker++)
        threads[worker] = start_thread(run_worker, (void *)worker);
    for (long worker = 0; worker < workers; worker++)
        join_thread(threads[worker]);
}
