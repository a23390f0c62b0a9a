/* stepper FILE PROGRAM [ARGUMENT...]: single-steps a process tree with ptrace, and writes to FILE
 * how many instructions it completed. It exits as the program did.
 *
 * The oracle for counts, so it shares nothing with the engine. A step is counted when the processor
 * reports it, so an instruction that faults is not. It cannot see the instruction after `mov ss`.
 */
#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_THREADS = 256,
    NO_PTRACE = 77,
};

struct thread {
    pid_t tid;
    bool started;
    uint64_t rip; /* at its last stop */
};

static struct thread *find_thread(pid_t tid)
{
    static struct thread threads[MAX_THREADS];

    for (struct thread *thread = threads; thread < threads + MAX_THREADS; thread++) {
        if (!thread->tid)
            thread->tid = tid;
        if (thread->tid == tid)
            return thread;
    }
    errx(1, "too many threads");
}

static bool is_string_instruction(pid_t tid, uint64_t address)
{
    for (;; address++) {
        uint64_t word = ptrace(PTRACE_PEEKTEXT, tid, address & ~7UL, NULL);
        uint8_t byte = word >> 8 * (address & 7);
        bool is_rex = (byte & 0xf0) == 0x40;

        if (!is_rex && !(byte && strchr("\xf2\xf3\x66\x67\x26\x2e\x36\x3e\x64\x65", byte)))
            return byte >= 0xa4 && byte <= 0xaf && byte != 0xa8 && byte != 0xa9;
    }
}

/* Counts what one stop shows, and gives the signal to pass on. */
static int handle_stop(pid_t tid, int status, uint64_t *count)
{
    struct thread *thread = find_thread(tid);
    uint64_t previous_rip = thread->rip;
    struct user_regs_struct registers = {0};
    siginfo_t info = {0};

    ptrace(PTRACE_GETREGS, tid, NULL, &registers);
    thread->rip = registers.rip;
    if (!thread->started) {
        thread->started = true;
        ptrace(PTRACE_SETOPTIONS, tid, NULL,
               PTRACE_O_EXITKILL | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                   PTRACE_O_TRACEEXEC);
        return 0;
    }
    if (status >> 16)
        return 0; /* the middle of a fork or exec */
    if (WSTOPSIG(status) != SIGTRAP)
        return WSTOPSIG(status);
    ptrace(PTRACE_GETSIGINFO, tid, NULL, &info);
    switch (info.si_code) {
    case TRAP_TRACE: /* `rep` stops after each iteration, without moving on */
        *count += thread->rip != previous_rip || !is_string_instruction(tid, thread->rip);
        return 0;
    case TRAP_BRKPT: /* the end of a system call */
        ++*count;
        return 0;
    case SI_KERNEL: /* int3, which completes before its signal */
        ++*count;
        return SIGTRAP;
    default: /* the entry to a signal handler */
        return 0;
    }
}

/* A thread's `exit` never reports a step. The tests end each thread by its own call. */
static int step_to_end(pid_t first, uint64_t *count)
{
    int status = 0, first_status = 0;

    for (pid_t tid; (tid = waitpid(-1, &status, __WALL)) > 0;) {
        if (WIFSTOPPED(status)) {
            ptrace(PTRACE_SINGLESTEP, tid, NULL, (long)handle_stop(tid, status, count));
            continue;
        }
        *count += WIFEXITED(status);
        if (tid == first)
            first_status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return first_status;
}

int main(int argc, char **argv)
{
    uint64_t count = 0;

    if (argc < 3)
        errx(1, "usage: stepper FILE PROGRAM [ARGUMENT...]");

    pid_t child = fork();

    if (child == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
            err(NO_PTRACE, "ptrace is refused here");
        execv(argv[2], argv + 2);
        err(1, "%s", argv[2]);
    }

    int status = step_to_end(child, &count);
    FILE *file = fopen(argv[1], "w");

    if (!file || fprintf(file, "%" PRIu64 "\n", count) < 0 || fclose(file) != 0)
        err(1, "%s", argv[1]);
    return status;
}
