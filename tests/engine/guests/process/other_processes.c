/* What one process can learn of another: its parent outside the run, and a child's memory. */
#include <sys/uio.h>

#include "file/files.h"
#include "tasks.h"

static volatile int value;

static char *proc_path(pid_t pid, const char *name)
{
    static char path[64];

    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return path;
}

static void parent_lives_by_every_account(void)
{
    EXPECT(kill(getppid(), 0) == 0 || errno == EPERM);
    EXPECT(strtol(read_file(proc_path(getppid(), "stat")), NULL, 10) == getppid());
    EXPECT(strstr(read_file(proc_path(getppid(), "status")), "State:"));
    EXPECT(syscall(SYS_pidfd_open, getppid(), 0) >= 0);
    EXPECT(access("/proc/1/cgroup", R_OK) == 0);
}

static void reach_into_child(char *title)
{
    int ready[2], seen = 0, written = 7;
    struct iovec theirs = {(void *)&value, sizeof value};

    EXPECT(pipe(ready) == 0);
    pid_t child = fork();

    if (child == 0) {
        value = 42;
        memcpy(title, "idle", sizeof "idle");
        EXPECT(write(ready[1], "", 1) == 1);
        AWAIT(value != 42);
        _exit(value);
    }
    EXPECT(read(ready[0], &seen, 1) == 1);
    EXPECT(holds(proc_path(child, "cmdline"), "idle"));
    EXPECT(strstr(read_file(proc_path(child, "maps")), "[stack]"));
    if (process_vm_readv(child, &(struct iovec){&seen, sizeof seen}, 1, &theirs, 1, 0) < 0) {
        kill(child, SIGKILL);
        skip("this host forbids reading a child's memory");
    }
    EXPECT(seen == 42);
    EXPECT(process_vm_writev(child, &(struct iovec){&written, sizeof written}, 1, &theirs, 1, 0) ==
           sizeof written);
    EXPECT(end_of(child) == written && value == 0);
}

static void patch_own_code(void)
{
    int (*function)(void) =
        mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int memory = open("/proc/self/mem", O_RDWR);

    for (uint8_t answer = 1; answer < 4; answer++) {
        const uint8_t code[] = {0xb8, answer, 0, 0, 0, 0xc3};

        EXPECT(pwrite(memory, code, sizeof code, (off_t)function) == sizeof code);
        EXPECT(function() == answer);
    }
}

int main(int argc, char **argv)
{
    EXPECT(argc == 1);
    parent_lives_by_every_account();
    reach_into_child(argv[0]);
    patch_own_code();
}
