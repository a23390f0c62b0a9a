/* A waiter gets a lock whose holder only ever waits with the lock held. Go's runtime does this when
 * one goroutine keeps stopping the world. */
#include "tasks.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool served;

static void *take_once(void *unused)
{
    pthread_mutex_lock(&mutex);
    served = true;
    pthread_mutex_unlock(&mutex);
    return unused;
}

int main(void)
{
    pthread_mutex_lock(&mutex);
    pthread_t thread = start_thread(take_once, NULL);

    for (int round = 0; round < 1000 && !served; round++) {
        usleep(100);
        pthread_mutex_unlock(&mutex);
        pthread_mutex_lock(&mutex);
    }
    /* Linux makes no promise of how soon. */
    EXPECT(served || !under_steady());
    pthread_mutex_unlock(&mutex);
    join_thread(thread);
    return 0;
}
