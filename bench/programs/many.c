/* many threads|processes|connections N: keeps N of them alive at once, and passes a byte through
 * each in turn, a fixed number of times. So the work is in proportion to N. */
#include <err.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ROUNDS = 50,
    MOST = 4000,
};

static int requests[MOST][2], replies[2];

static void require(int condition, const char *what)
{
    if (!condition)
        err(1, "%s", what);
}

static void send_byte(int fd)
{
    require(write(fd, "x", 1) == 1, "write");
}

static void receive_byte(int fd)
{
    char byte = 0;

    require(read(fd, &byte, 1) == 1, "read");
}

static void *answer(void *pipe_ends)
{
    for (int round = 0; round < ROUNDS; round++) {
        receive_byte(*(int *)pipe_ends);
        send_byte(replies[1]);
    }
    return NULL;
}

static void ask_each(int count)
{
    for (int turn = 0; turn < ROUNDS * count; turn++) {
        send_byte(requests[turn % count][1]);
        receive_byte(replies[0]);
    }
}

static void run_threads(int count)
{
    static pthread_t threads[MOST];

    for (int i = 0; i < count; i++)
        require(!pipe(requests[i]) && !pthread_create(&threads[i], NULL, answer, requests[i]),
                "thread");
    ask_each(count);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void run_processes(int count)
{
    for (int i = 0; i < count; i++) {
        require(!pipe(requests[i]), "pipe");

        pid_t child = fork();

        require(child >= 0, "fork");
        if (child == 0)
            _exit(answer(requests[i]) != NULL);
        close(requests[i][0]);
    }
    ask_each(count);
    while (wait(NULL) > 0)
        continue;
}

static void run_connections(int count)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *generic = (struct sockaddr *)&address;
    socklen_t length = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0), poller = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};

    require(!bind(listener, generic, length) && !listen(listener, 8) &&
                !getsockname(listener, generic, &length),
            "listen");
    for (int i = 0; i < count; i++) {
        requests[i][1] = socket(AF_INET, SOCK_STREAM, 0);
        require(!connect(requests[i][1], generic, length), "connect");
        event.data.fd = accept(listener, NULL, NULL);
        require(!epoll_ctl(poller, EPOLL_CTL_ADD, event.data.fd, &event), "accept");
    }
    for (int turn = 0; turn < ROUNDS * count; turn++) {
        send_byte(requests[turn % count][1]);
        require(epoll_wait(poller, &event, 1, -1) == 1, "epoll_wait");
        receive_byte(event.data.fd);
        send_byte(event.data.fd);
        receive_byte(requests[turn % count][1]);
    }
}

int main(int argc, char **argv)
{
    int count = argc == 3 ? atoi(argv[2]) : 0;
    struct rlimit files;

    if (count < 1 || count > MOST)
        errx(2, "usage: many threads|processes|connections N, for N up to %d", MOST);
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    require(!setrlimit(RLIMIT_NOFILE, &files) && !pipe(replies), "start");
    if (strcmp(argv[1], "threads") == 0)
        run_threads(count);
    else if (strcmp(argv[1], "processes") == 0)
        run_processes(count);
    else
        run_connections(count);
    puts("done");
    return 0;
}
