/* For guest programs that start processes and threads, catch signals, or wait. */
#pragma once

#include <pthread.h>
#include <sys/mman.h>
#include <time.h>

#include "guest.h"

#define MS 1000000L

/* A child process that runs `body` and exits with 0. */
static inline pid_t start_child(void (*body)(void))
{
    pid_t pid = fork();

    EXPECT(pid >= 0);
    if (pid == 0) {
        body();
        _exit(0);
    }
    return pid;
}

/* The exit status, or minus the signal that killed it. */
static inline int end_of(pid_t pid)
{
    int status;

    EXPECT(TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

static inline int run_child(void (*body)(void))
{
    return end_of(start_child(body));
}

static inline pthread_t start_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;

    EXPECT(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

static inline void *join_thread(pthread_t thread)
{
    void *result;

    EXPECT(pthread_join(thread, &result) == 0);
    return result;
}

static inline void pause_for_ever(void)
{
    for (;;)
        pause();
}

static inline int64_t read_clock_ns(clockid_t clock)
{
    struct timespec now;

    EXPECT(clock_gettime(clock, &now) == 0);
    return now.tv_sec * 1000 * MS + now.tv_nsec;
}

static inline struct timespec timespec_of(int64_t time_ns)
{
    return (struct timespec){time_ns / (1000 * MS), time_ns % (1000 * MS)};
}

/* Polls, so that a loaded machine only makes a test slower. */
#define AWAIT(condition)                                                                           \
    while (!(condition))                                                                           \
    usleep(1000)

/* The state letter in /proc, of a process or a thread. */
static inline char task_state(pid_t id)
{
    char text[512] = "";

    snprintf(text, sizeof text, "/proc/%d/task/%d/stat", id, id);
    int fd = open(text, O_RDONLY);

    EXPECT(fd >= 0 && read(fd, text, sizeof text - 1) > 0 && close(fd) == 0);
    return strrchr(text, ')')[2];
}

static inline void on_signal(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};

    EXPECT(sigaction(number, &action, NULL) == 0);
}

static inline sigset_t set_of(int number)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

static inline void mask_signal(int how, int number)
{
    sigset_t set = set_of(number);

    EXPECT(pthread_sigmask(how, &set, NULL) == 0);
}

static inline bool is_pending(int number)
{
    sigset_t set;

    EXPECT(sigpending(&set) == 0);
    return sigismember(&set, number);
}

/* Waits for a signal that is blocked. */
static inline siginfo_t take_signal(int number)
{
    sigset_t set = set_of(number);
    siginfo_t info;

    EXPECT(TEMP_FAILURE_RETRY(sigwaitinfo(&set, &info)) == number);
    return info;
}

static inline void *shared_page(void)
{
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    EXPECT(page != MAP_FAILED);
    return page;
}
