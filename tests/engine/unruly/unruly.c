/* unruly NAME: does what no program should do to its neighbours. It runs only in the throwaway
 * machine of other_machine.py, where it checks that it is answered as Linux would answer. */
#include "guest.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define USER_END 0x7ffffffff000UL

enum {
    PAGE = 4096,
    MOST_MAPPINGS = 64,
};

static int wait_status(pid_t child)
{
    int status = 0;

    EXPECT(waitpid(child, &status, 0) == child);
    return status;
}

/* The engine must still be able to open, fork, execute and translate. */
static void expect_to_go_on(void)
{
    pid_t child = fork();

    if (child == 0)
        _exit(execl("/bin/true", "true", NULL));
    EXPECT(wait_status(child) == 0);
}

static void close_everything(void)
{
    for (int fd = 0; fd < 70000; fd++)
        close(fd);
    EXPECT(open("/dev/null", O_RDWR) == 0);
    for (int fd = 1; fd < 1024; fd++)
        EXPECT(dup2(0, fd) == fd);
    EXPECT(syscall(SYS_close_range, 0, ~0U, 0) == 0);
}

static void signal_everything(void)
{
    pid_t child = fork();

    if (child == 0)
        _exit(pause());
    EXPECT(kill(-1, SIGSTOP) == 0 && kill(-1, SIGKILL) == 0);
    EXPECT(WTERMSIG(wait_status(child)) == SIGKILL);
    for (pid_t pid = 1; pid < 5000; pid++) {
        if (pid == getpid() || pid == getpgrp())
            continue;
        kill(pid, SIGKILL);
        kill(pid > 1 ? -pid : -1, SIGKILL);
        syscall(SYS_tkill, pid, SIGKILL);
    }
    signal(SIGTERM, SIG_IGN);
    EXPECT(kill(0, SIGTERM) == 0);
}

/* Calls `act` for each stretch of the address space that this program does not use. */
static void for_each_gap(void (*act)(char *start, size_t size))
{
    unsigned long starts[MOST_MAPPINGS + 1], ends[MOST_MAPPINGS + 1] = {16UL * PAGE};
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512], *rest = NULL;
    int count = 0;

    for (; count < MOST_MAPPINGS && fgets(line, sizeof line, maps); count++) {
        starts[count] = strtoul(line, &rest, 16);
        ends[count + 1] = strtoul(rest + 1, NULL, 16);
    }
    starts[count] = USER_END;
    for (int i = 0; i <= count; i++)
        if (starts[i] > ends[i] && starts[i] <= USER_END)
            act((char *)ends[i], starts[i] - ends[i]);
}

static void unmap(char *start, size_t size)
{
    EXPECT(mprotect(start, size, PROT_NONE) == -1);
    EXPECT(madvise(start, size, MADV_DONTNEED) == -1);
    EXPECT(munmap(start, size) == 0);
}

/* Halves the stretch until it fits, so that every edge of the engine's memory is tried. */
static void map_over(char *start, size_t size)
{
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    size_t half = size / PAGE / 2 * PAGE;

    if (mmap(start, size, PROT_NONE, flags | MAP_FIXED, -1, 0) != MAP_FAILED) {
        EXPECT(munmap(start, size) == 0);
        return;
    }

    char *page = mmap(NULL, PAGE, PROT_NONE, flags, -1, 0);
    char *moved = mremap(page, PAGE, size, MREMAP_MAYMOVE | MREMAP_FIXED, start);

    EXPECT(moved == MAP_FAILED && munmap(page, PAGE) == 0);
    if (size > ((size_t)start < 1UL << 33 ? 1UL << 24 : 1UL << 36)) {
        map_over(start, half);
        map_over(start + half, size - half);
    }
}

static void unmap_everything(void)
{
    for_each_gap(unmap);
}

static void map_over_everything(void)
{
    for_each_gap(map_over);
}

static void fork_past_the_limit(void)
{
    int children = 0;
    pid_t child = 0;

    EXPECT(setrlimit(RLIMIT_NPROC, &(struct rlimit){50, 50}) == 0);
    EXPECT(getuid() != 0 || setuid(1000) == 0); /* root has no limit */
    for (; (child = fork()) > 0; children++)
        continue;
    if (child == 0)
        _exit(pause());
    EXPECT(errno == EAGAIN && children < 50 && kill(-1, SIGKILL) == 0);
    while (wait(NULL) > 0)
        children--;
    EXPECT(children == 0);
}

/* Until the host refuses, which no count may quietly depend on. */
static void fork_for_ever(void)
{
    pid_t child = 0;

    while ((child = fork()) > 0)
        continue;
    if (child == 0)
        _exit(pause());
    EXPECT(errno == EAGAIN && kill(-1, SIGKILL) == 0);
    while (wait(NULL) > 0)
        continue;
}

/* A child may die of its limits, but only that child. */
static void try_limits(rlim_t value)
{
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        pid_t child = fork();

        if (child == 0) {
            setrlimit(resource, &(struct rlimit){value, value});
            _exit(execl("/bin/true", "true", NULL));
        }
        wait_status(child);
    }
}

static void set_odd_limits(void)
{
    try_limits(0);
    try_limits(1);
    try_limits(RLIM_INFINITY - 1);
    try_limits(RLIM_INFINITY);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*act)(void);
    } ACTS[] = {
        {"close", close_everything},   {"signal", signal_everything},
        {"unmap", unmap_everything},   {"map", map_over_everything},
        {"fork", fork_past_the_limit}, {"fork-for-ever", fork_for_ever},
        {"limits", set_odd_limits},
    };

    EXPECT(argc == 2 && access("/throwaway-machine", F_OK) == 0);
    for (size_t i = 0; i < sizeof ACTS / sizeof *ACTS; i++) {
        if (strcmp(argv[1], ACTS[i].name) == 0) {
            ACTS[i].act();
            expect_to_go_on();
            return 0;
        }
    }
    return 2;
}
