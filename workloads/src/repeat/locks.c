/* A spin lock, a condition variable with a timeout, and a busy wait that makes no system call. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

enum {
    THREADS = 4,
    ROUNDS = 20,
    STEPS = 10000
};

static pthread_spinlock_t spin;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t cond = PTHREAD_COND_INITIALIZER;
static atomic_int started;
static unsigned long total, order, turn, timeouts;

static void take_turn(unsigned long me)
{
    pthread_mutex_lock(&mutex);
    while (turn % THREADS != me) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += 1000000;
        until.tv_sec += until.tv_nsec / 1000000000;
        until.tv_nsec %= 1000000000;
        timeouts += pthread_cond_timedwait(&cond, &mutex, &until) != 0;
    }
    turn++;
    pthread_cond_broadcast(&cond);
    pthread_mutex_unlock(&mutex);
}

static void *work(void *arg)
{
    unsigned long me = (unsigned long)arg;

    /* On one core this ends only if the waiting thread is preempted. */
    started++;
    while (started < THREADS)
        ;
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < STEPS; i++) {
            pthread_spin_lock(&spin);
            total++;
            order = order * 31 + me;
            pthread_spin_unlock(&spin);
        }
        take_turn(me);
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];

    pthread_spin_init(&spin, PTHREAD_PROCESS_PRIVATE);
    for (unsigned long i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, work, (void *)i))
            return 1;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%lu %lu\nvaries: %lx %lu\n", total, turn, order, timeouts);
    return 0;
}
