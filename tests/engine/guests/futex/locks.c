/* Mutexes of each kind exclude, between processes too, and robust ones survive their owner. */
#include <sched.h>
#include <semaphore.h>

#include "tasks.h"

static struct {
    pthread_mutex_t mutex;
    sem_t locked;
    long total;
} * shared;

static void make_mutex(int protocol, int robustness)
{
    pthread_mutexattr_t attributes;

    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setprotocol(&attributes, protocol);
    pthread_mutexattr_setrobust(&attributes, robustness);
    EXPECT(pthread_mutex_init(&shared->mutex, &attributes) == 0);
}

static void add_slowly(void)
{
    for (int i = 0; i < 20; i++) {
        EXPECT(pthread_mutex_lock(&shared->mutex) == 0);
        long total = shared->total;

        sched_yield();
        shared->total = total + 1;
        EXPECT(pthread_mutex_unlock(&shared->mutex) == 0);
    }
}

static void excludes(void)
{
    shared->total = 0;
    pid_t first = start_child(add_slowly), second = start_child(add_slowly);

    add_slowly();
    EXPECT(end_of(first) == 0 && end_of(second) == 0 && shared->total == 60);
}

static void hold_for_ever(void)
{
    EXPECT(pthread_mutex_lock(&shared->mutex) == 0 && sem_post(&shared->locked) == 0);
    pause_for_ever();
}

static void *kill_late(void *pid)
{
    EXPECT(usleep(3000) == 0 && kill(*(pid_t *)pid, SIGKILL) == 0);
    return NULL;
}

static void survives_its_owner(void)
{
    pid_t owner = start_child(hold_for_ever);

    EXPECT(sem_wait(&shared->locked) == 0 && pthread_mutex_trylock(&shared->mutex) == EBUSY);
    struct timespec soon = timespec_of(read_clock_ns(CLOCK_REALTIME) + MS);

    EXPECT(pthread_mutex_timedlock(&shared->mutex, &soon) == ETIMEDOUT);
    pthread_t killer = start_thread(kill_late, &owner);

    EXPECT(pthread_mutex_lock(&shared->mutex) == EOWNERDEAD);
    EXPECT(pthread_mutex_consistent(&shared->mutex) == 0 &&
           pthread_mutex_unlock(&shared->mutex) == 0);
    join_thread(killer);
    EXPECT(end_of(owner) == -SIGKILL);
}

static void *take(void *semaphore)
{
    EXPECT(sem_wait(semaphore) == 0);
    return NULL;
}

static void is_one_futex_at_two_addresses(void)
{
    int fd = open("file", O_RDWR | O_CREAT, 0600);

    EXPECT(ftruncate(fd, 8192) == 0);
    char *whole = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    EXPECT(sem_init((sem_t *)(whole + 4096), 1, 0) == 0);
    pthread_t thread = start_thread(take, whole + 4096);

    EXPECT(usleep(2000) == 0 && write(fd, "x", 1) == 1);
    EXPECT(sem_post(mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 4096)) == 0);
    join_thread(thread);
}

int main(void)
{
    const int protocols[] = {PTHREAD_PRIO_NONE, PTHREAD_PRIO_INHERIT};

    shared = shared_page();
    EXPECT(sem_init(&shared->locked, 1, 0) == 0);
    for (int i = 0; i < 2; i++) {
        make_mutex(protocols[i], PTHREAD_MUTEX_STALLED);
        excludes();
        make_mutex(protocols[i], PTHREAD_MUTEX_ROBUST);
        survives_its_owner();
        excludes();
    }
    is_one_futex_at_two_addresses();
    return 0;
}
