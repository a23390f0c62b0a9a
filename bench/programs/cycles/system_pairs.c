/* Pairs that differ in their atomics, their sharing or their use of the kernel. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "corpus.h"

PAIR(needless_atomics)
{
    static uint64_t counts[64];

    for (uint32_t i = 0; i < 12000000; i++) {
        if (way)
            __atomic_fetch_add(&counts[i % 64], 1, __ATOMIC_SEQ_CST);
        else
            counts[i % 64]++;
        CLOBBER();
    }
    return counts[1];
}

PAIR(needless_fence)
{
    static uint64_t place;

    for (uint64_t i = 0; i < 10000000; i++)
        if (way)
            __atomic_store_n(&place, next_random(), __ATOMIC_SEQ_CST);
        else
            __atomic_store_n(&place, next_random(), __ATOMIC_RELEASE);
    return place;
}

static void *count_up(void *place)
{
    for (int i = 0; i < 3000000; i++)
        __atomic_fetch_add((uint64_t *)place, 1, __ATOMIC_RELAXED);
    return NULL;
}

PAIR(false_sharing)
{
    uint64_t *counts = allocate(512);
    pthread_t other;

    pthread_create(&other, NULL, count_up, counts + (way ? 1 : 32));
    count_up(counts);
    pthread_join(other, NULL);
    return counts[0];
}

static void *do_nothing(void *argument)
{
    return argument;
}

PAIR(coarser_lock)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_t other;
    uint64_t sum = 0;

    pthread_create(&other, NULL, do_nothing, NULL); /* or libc would leave the atomics out */
    pthread_join(other, NULL);
    for (int i = 0; i < 4000000; i += way ? 4 : 1) {
        pthread_mutex_lock(&mutex);
        for (int j = 0; j < (way ? 4 : 1); j++)
            sum += next_random();
        pthread_mutex_unlock(&mutex);
    }
    return sum;
}

PAIR(unbuffered_writes)
{
    FILE *file = tmpfile();

    setvbuf(file, NULL, way ? _IOLBF : _IOFBF, 0);
    for (int i = 0; i < 60000; i++)
        fprintf(file, "%d %f\n", i, i / 7.0);
    return ftell(file);
}

static int filled_file(size_t bytes)
{
    int fd = fileno(tmpfile());

    return write(fd, allocate(bytes), bytes) < 0 ? -1 : fd;
}

PAIR(read_size)
{
    static char buffer[1 << 16];
    int fd = filled_file(1 << 21);
    size_t size = way ? 512 : sizeof buffer;
    uint64_t total = 0;

    for (off_t at = 0; at < 1 << 26; at += (off_t)size)
        total += pread(fd, buffer, size, at % (1 << 21));
    return total;
}

PAIR(fresh_buffer)
{
    const size_t bytes = 1 << 20;
    char *kept = allocate(bytes);
    uint64_t sum = 0;

    for (int round = 0; round < 120; round++) {
        char *buffer =
            way ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                : kept;

        for (size_t i = 0; i < bytes; i += 8)
            sum += buffer[i] = (char)(i >> 3 & 63);
        if (way)
            munmap(buffer, bytes);
    }
    return sum;
}

PAIR(process_for_thread)
{
    for (int i = 0; i < 500; i++) {
        pthread_t thread;

        if (!way) {
            pthread_create(&thread, NULL, do_nothing, NULL);
            pthread_join(thread, NULL);
        } else if (fork() == 0) {
            _exit(0);
        } else {
            wait(NULL);
        }
    }
    return 0;
}

PAIR(needless_stat)
{
    struct stat status;
    uint64_t sum = 0;

    for (int i = 0; i < 60000; i++) {
        for (int j = 0; j < 300; j++)
            sum += next_random();
        if (way)
            sum += stat("/usr/bin/env", &status);
    }
    return sum;
}

PAIR(pooled_nodes)
{
    static void *nodes[4096];
    char *pool = allocate(4096UL * 48);

    for (int round = 0; round < 700; round++) {
        for (size_t i = 0; i < 4096; i++)
            nodes[i] = memset(way ? pool + i * 48 : malloc(48), round, 48);
        CLOBBER();
        for (size_t i = 0; !way && i < 4096; i++)
            free(nodes[i]);
    }
    return pool[0];
}

PAIR(pipe_batches)
{
    static char buffer[4096];
    size_t size = way ? 128 : sizeof buffer;
    uint64_t total = 0;
    int ends[2];

    for (int failed = pipe(ends); !failed && total < 12 << 20;)
        total += write(ends[1], buffer, size) + read(ends[0], buffer, size);
    return total;
}

PAIR(own_formatting)
{
    char text[16];
    uint64_t length = 0;

    for (int i = 0; i < 900000; i++) {
        char *end = text;

        for (uint32_t rest = next_random() >> i % 24; way && rest; rest /= 10)
            *end++ = (char)('0' + rest % 10);
        length += way ? end - text : snprintf(text, sizeof text, "%u", next_random() >> i % 24);
        CLOBBER();
    }
    return length;
}
