/* ways JOB SLOW: does a job in a good way, or with SLOW = 1 in a way that takes longer on any real
 * machine, though hardly more instructions or even fewer. */
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "steady.h"

enum {
    SIDE = 1024,
    ROUNDS = 400000,
    THREADS = 4,
};

static int is_slow;
static volatile int matrix[SIDE][SIDE];
static volatile uint64_t counters[THREADS * 16];

__attribute__((noinline)) void walk(void)
{
    size_t across = is_slow ? SIDE : 1, down = is_slow ? 1 : SIDE;

    for (size_t i = 0; i < SIDE; i++)
        for (size_t j = 0; j < SIDE; j++)
            (&matrix[0][0])[i * down + j * across] += 1;
}

__attribute__((noinline)) void atomics(void)
{
    for (int i = 0; is_slow && i < ROUNDS; i++)
        __atomic_fetch_add(&counters[0], 1, __ATOMIC_SEQ_CST);
    for (int i = 0; !is_slow && i < ROUNDS; i++)
        counters[0] += 1;
}

__attribute__((noinline)) void branches(void)
{
    uint64_t state = 1, mask = is_slow ? 1ULL << 40 : 0;

    for (int i = 0; i < ROUNDS; i++) {
        state = state * 6364136223846793005ULL + 1;
        if (state & mask)
            counters[0] = state;
    }
}

static void writes(void)
{
    FILE *stream = fopen("/dev/null", "w");

    for (int i = 0; i < 4000; i++) {
        fputc('x', stream);
        if (is_slow)
            fflush(stream);
    }
    fclose(stream);
}

static void *count_up(void *counter)
{
    for (int i = 0; i < 2 * ROUNDS; i++)
        *(volatile uint64_t *)counter += 1;
    return NULL;
}

static void run_threads(size_t spacing, int at_once)
{
    pthread_t threads[THREADS];

    for (size_t i = 0; i < THREADS; i++) {
        pthread_create(&threads[i], NULL, count_up, (void *)&counters[i * spacing]);
        if (!at_once)
            pthread_join(threads[i], NULL);
    }
    for (size_t i = 0; at_once && i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void touch_pages(size_t count)
{
    char *pages = mmap(NULL, 1 << 26, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    for (size_t i = 0; i < count; i++)
        pages[i * 4096] = 1;
    munmap(pages, 1 << 26);
}

static void print_own_time(void)
{
    struct timespec before, after;

    clock_gettime(CLOCK_MONOTONIC, &before);
    steady_region_begin("timed");
    branches();
    steady_region_end("timed");
    clock_gettime(CLOCK_MONOTONIC, &after);
    printf("%ld\n", (after.tv_sec - before.tv_sec) * 1000000000 + after.tv_nsec - before.tv_nsec);
}

static void mix(void)
{
    for (int i = 0; i < 6; i++) {
        walk();
        atomics();
        branches();
    }
}

int main(int argc, char **argv)
{
    const char *job = argc == 3 ? argv[1] : "";

    is_slow = argc == 3 && atoi(argv[2]);
    if (strcmp(job, "walk") == 0)
        walk();
    else if (strcmp(job, "atomics") == 0)
        atomics();
    else if (strcmp(job, "branches") == 0)
        branches();
    else if (strcmp(job, "writes") == 0)
        writes();
    else if (strcmp(job, "sharing") == 0)
        run_threads(is_slow ? 1 : 16, 1);
    else if (strcmp(job, "threads") == 0)
        run_threads(16, !is_slow);
    else if (strcmp(job, "sleep") == 0)
        usleep(is_slow ? 2000 : 1000);
    else if (strcmp(job, "pages") == 0)
        touch_pages(atoi(argv[2]));
    else if (strcmp(job, "own_time") == 0)
        print_own_time();
    else if (strcmp(job, "mix") == 0)
        mix();
    else
        return 2;
    return 0;
}
