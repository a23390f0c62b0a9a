/* Processes that compute, and meanwhile do to each other all that they can without sharing memory.
 * What they print depends on exactly when each thing arrived. */
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    WORKERS = 5,
    ROUNDS = 12,
};

static volatile uint64_t progress, trace, poked;
static const volatile uint64_t *mapped;

static void note_signal(int number)
{
    trace = trace * 31 + progress + number;
}

static void compute(uint64_t turns)
{
    char text[64];

    for (uint64_t i = 0; i < turns; i++) {
        progress++;
        trace += *mapped + poked;
        if (i % 512 == 0)
            trace += snprintf(text, sizeof text, i % 1024 ? "%a" : "%g", (double)trace);
    }
}

_Noreturn static void work(int number, const int channel[2])
{
    struct timespec now;
    uint64_t message = 0;

    for (int round = 0; number == 0 || round < ROUNDS; round++) {
        compute(20000 + 9000 * ((number + round) % 7));
        clock_gettime(CLOCK_MONOTONIC, &now);
        message = trace + now.tv_nsec;
        if (number % 2 ? write(channel[1], &message, 8) > 0 : read(channel[0], &message, 8) > 0)
            trace += message;
        dprintf(STDOUT_FILENO, "%d %lx\n", number, trace);
    }
    _exit(0);
}

int main(void)
{
    int channel[2], file = fileno(tmpfile());
    pid_t workers[WORKERS];

    if (pipe2(channel, O_NONBLOCK) || ftruncate(file, 4096))
        return 1;
    mapped = mmap(NULL, 4096, PROT_READ, MAP_SHARED, file, 0);
    signal(SIGUSR1, note_signal);
    for (int i = 0; i < WORKERS; i++)
        if ((workers[i] = fork()) == 0)
            work(i, channel);
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        usleep(150);
        kill(workers[round % WORKERS], SIGUSR1);
        if (round % 3 == 0 && pwrite(file, &round, sizeof round, 0) < 0)
            return 1;
        if (round % 4 == 0)
            process_vm_writev(workers[1], &(struct iovec){&round, 8}, 1,
                              &(struct iovec){(void *)&poked, 8}, 1, 0);
        kill(workers[2], round % 2 ? SIGSTOP : SIGCONT);
    }
    kill(workers[3], SIGKILL);
    for (int i = 1; i < WORKERS; i++)
        waitpid(workers[i], NULL, 0);
    kill(workers[0], SIGTERM);
    return 0;
}
