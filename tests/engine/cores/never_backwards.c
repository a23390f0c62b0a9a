/* Threads and processes pass times to each other in every way, and none may find one later than its
 * own clock: never_backwards SEED. */
#include <sched.h>
#include <sys/stat.h>
#include <x86intrin.h>

#include "tasks.h"

enum {
    PROCESSES = 3,
    THREADS = 3,
    STEPS = 600,
};

static int64_t in_process, *in_mapping;
static int through_pipe[2], through_file;
static unsigned next_seed;

static int64_t read_clock(unsigned *seed)
{
    struct timespec now;

    switch (rand_r(seed) % 3) {
    case 0:
        return (int64_t)(__rdtsc() / 2);
    case 1:
        return read_clock_ns(CLOCK_MONOTONIC);
    default:
        EXPECT(syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now) == 0);
        return now.tv_sec * 1000 * MS + now.tv_nsec;
    }
}

static int64_t receive(int way)
{
    int64_t time_ns = 0;
    struct stat status;

    if (way == 0)
        return __atomic_load_n(in_mapping ?: &in_process, __ATOMIC_SEQ_CST);
    if (way == 1)
        return read(through_pipe[0], &time_ns, sizeof time_ns) > 0 ? time_ns : 0;
    if (way == 2)
        return pread(through_file, &time_ns, sizeof time_ns, 0) > 0 ? time_ns : 0;
    EXPECT(fstat(through_file, &status) == 0);
    EXPECT(status.st_mtim.tv_sec * 1000 * MS + status.st_mtim.tv_nsec <=
           read_clock_ns(CLOCK_REALTIME));
    return 0;
}

static void send_time(int way, int64_t time_ns)
{
    if (way == 0)
        __atomic_store_n(in_mapping ?: &in_process, time_ns, __ATOMIC_SEQ_CST);
    else if (way == 1)
        EXPECT(write(through_pipe[1], &time_ns, sizeof time_ns) > 0 || errno == EAGAIN);
    else
        EXPECT(pwrite(through_file, &time_ns, sizeof time_ns, 0) == sizeof time_ns);
}

static void *live(void *given_seed)
{
    unsigned seed = (uintptr_t)given_seed;
    int64_t last_ns = 0, last_cpu_ns = 0;

    for (int step = 0; step < STEPS; step++) {
        int64_t received_ns = receive(rand_r(&seed) % 4), now_ns = read_clock(&seed);
        int64_t cpu_ns = step % 8 ? last_cpu_ns : read_clock_ns(CLOCK_PROCESS_CPUTIME_ID);

        EXPECT(received_ns <= now_ns && last_ns <= now_ns && last_cpu_ns <= cpu_ns);
        send_time(rand_r(&seed) % 3, last_ns = now_ns);
        last_cpu_ns = cpu_ns;
        for (volatile int rounds = rand_r(&seed) % (1 << rand_r(&seed) % 17); rounds > 0; rounds--)
            continue;
        if (rand_r(&seed) % 16 == 0)
            usleep(rand_r(&seed) % 300);
        else if (rand_r(&seed) % 16 == 0)
            sched_yield();
    }
    return NULL;
}

static void live_in_threads(void)
{
    pthread_t threads[THREADS];
    unsigned count = 1 + next_seed % THREADS;

    for (unsigned i = 0; i < count; i++)
        threads[i] = start_thread(live, (void *)(uintptr_t)(next_seed * THREADS + i));
    for (unsigned i = 0; i < count; i++)
        join_thread(threads[i]);
}

int main(int argc, char **argv)
{
    pid_t children[2 * PROCESSES];

    EXPECT(argc == 2 && pipe2(through_pipe, O_NONBLOCK) == 0);
    EXPECT((through_file = open("times", O_CREAT | O_RDWR, 0600)) >= 0);
    next_seed = strtoul(argv[1], NULL, 10) * 2 * PROCESSES;
    for (int i = 0; i < 2 * PROCESSES; i++, next_seed++) {
        if (i == PROCESSES)
            in_mapping = shared_page();
        children[i] = start_child(live_in_threads);
    }
    for (int i = 0; i < 2 * PROCESSES; i++)
        EXPECT(end_of(children[i]) == 0);
}
