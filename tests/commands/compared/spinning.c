/* Threads that spin on a lock, so that the count follows the schedule. */
#include <pthread.h>
#include <stdatomic.h>

enum {
    THREADS = 3
};

static atomic_flag taken = ATOMIC_FLAG_INIT;

static void *work(void *unused)
{
    for (int round = 0; round < 2000; round++) {
        while (atomic_flag_test_and_set(&taken))
            continue;
        for (volatile int i = 0; i < 100; i++)
            continue;
        atomic_flag_clear(&taken);
        for (volatile int i = 0; i < 100; i++)
            continue;
    }
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
