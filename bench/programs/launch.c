/* launch FILE CORE SECONDS PROGRAM [ARGUMENT...]: runs a program on one core, and writes to FILE
 * its wall time in ns and the peak memory of its largest process in KiB. A child of Python would
 * start with Python's peak. */
#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static pid_t child;

static void stop_child(int signal_number)
{
    kill(-child, signal_number == SIGALRM ? SIGTERM : signal_number);
}

static long long now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(int argc, char **argv)
{
    cpu_set_t cores;
    struct rusage usage;
    int status = 0;

    if (argc < 5)
        errx(125, "usage: launch FILE CORE SECONDS PROGRAM [ARGUMENT...]");
    CPU_ZERO(&cores);
    CPU_SET(atoi(argv[2]), &cores);
    if (sched_setaffinity(0, sizeof cores, &cores) != 0)
        err(125, "cannot run on core %s", argv[2]);

    long long start_ns = now_ns();

    child = fork();
    if (child == 0) {
        setpgid(0, 0);
        execvp(argv[4], argv + 4);
        err(127, "%s", argv[4]);
    }
    signal(SIGALRM, stop_child);
    signal(SIGINT, stop_child);
    alarm(atoi(argv[3]));
    if (child < 0 || wait4(child, &status, 0, &usage) < 0)
        err(125, "cannot run %s", argv[4]);

    long long wall_ns = now_ns() - start_ns;
    FILE *file = fopen(argv[1], "w");

    if (!file || fprintf(file, "%lld %ld\n", wall_ns, usage.ru_maxrss) < 0 || fclose(file) != 0)
        err(125, "%s", argv[1]);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
