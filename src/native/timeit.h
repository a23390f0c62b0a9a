/* Runs a command as the LLVM test-suite's `timeit` does: its process group, signals, messages and
 * exit statuses are all that program's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>

enum timeit_status {
    TIMEIT_MONITOR_FAILED = 66,
    TIMEIT_EXEC_FAILED = 67,
    TIMEIT_SIGNALLED_EARLY = 68,
};

struct timeit_job {
    char **argv;
    const char *directory;
    const char *redirects[3]; /* for standard input, output and error; or null */
    unsigned timeout_s;       /* 0 for none */
    struct timeit_limit {
        bool is_set;
        rlim_t value;
    } limits[RLIM_NLIMITS];

    /* Optional: runs in the child in place of `execvp`, and gives the exit status. `message_fd` is
     * standard error as it was before any redirection. */
    int (*run_instead)(const struct timeit_job *job, int message_fd);
};

struct timeit_usage {
    int64_t real_ns, user_ns, system_ns, peak_bytes;
};

/* Gives the command's wait status. */
int timeit_run(const struct timeit_job *job, struct timeit_usage *usage);

/* Says why a program could not be executed, and gives the status for it. */
int timeit_explain_exec_error(int error);
