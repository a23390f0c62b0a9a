/* All that the front end and the engine share: settings in, counts out.
 *
 * The front end fills a `struct engine_record` in a memfd, and starts `steady-engine FD` with an
 * empty environment and an 8 MiB stack limit. The engine's first process supervises the run: it
 * fills in the outcome, leaves nothing running, and exits with 0. Any other end is the engine's own
 * failure; status 125 means that it has printed the cause. ENGINE_SIGNAL_TIMEOUT, SIGINT, SIGTERM,
 * SIGHUP, SIGQUIT or the death of the front end make it end the run early. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "protocol/caveats.h"
#include "protocol/cycle_parts.h"
#include "protocol/probes.h"

/* The version of the virtual machine. A change that moves right counts raises it. */
#define ENGINE_MODEL 2

#define ENGINE_NAME "steady-engine" /* in libexec/steady */
#define ENGINE_SIGNAL_TIMEOUT SIGALRM

/* With a user id, the directory of saved translations in /var/tmp. */
#define ENGINE_CACHE_PREFIX ".steady-cache-"

/* The working directory's name under --portable. Its parents stand for the real ones. */
#define ENGINE_PORTABLE_DIRECTORY "/portable/up3/up2/up1/steady-cwd"

enum {
    ENGINE_DEFAULT_CORES = 4,
    ENGINE_MAX_CORES = 256,
    ENGINE_TICKS_PER_NS = 2,
    /* 2035-01-01: after real file times, and well before 2038, which MariaDB refuses. */
    ENGINE_DEFAULT_EPOCH_S = 2051222400,
    ENGINE_MIN_ROWS = 1 << 12,
    ENGINE_MAX_ROWS = 1 << 20,
    ENGINE_MAX_CAVEATS = 32,
    ENGINE_PATH_LIST_BYTES = 1 << 16,
    ENGINE_STOP_GRACE_S = 8, /* for a program that writes real files, once it is told to stop */
    ENGINE_LIMITS = 16,
    ENGINE_NAME_BYTES = 64,
    ENGINE_PATH_BYTES = 4096,
    ENGINE_STRINGS_BYTES = 4 << 20,
};

enum cpu_model {
    CPU_X86_64_V2,
    CPU_X86_64_V3,
    CPU_X86_64_V4,
    CPU_HOST,
};

enum counter {
    COUNTER_INSTRUCTIONS,
    COUNTER_SYSCALLS,
    COUNTER_CONTEXT_SWITCHES,
    /* The rest need probes, and are valid only if asked for. */
    COUNTER_REP_ITERATIONS,
    COUNTER_BRANCHES,
    COUNTER_BRANCH_MISSES,
    COUNTER_LOADS,
    COUNTER_STORES,
    COUNTER_I1_MISSES,
    COUNTER_D1_LOAD_MISSES,
    COUNTER_D1_STORE_MISSES,
    COUNTER_LL_FETCH_MISSES,
    COUNTER_LL_LOAD_MISSES,
    COUNTER_LL_STORE_MISSES,
    COUNTER_ITLB_MISSES,
    COUNTER_DTLB_LOAD_MISSES,
    COUNTER_DTLB_STORE_MISSES,
    /* Weighted sums of those above. */
    COUNTER_LL_REFERENCES,
    COUNTER_LL_MISSES,
    COUNTER_ESTIMATED_CYCLES,

    /* Time, in ticks. The first four are sums, and the rest follow `enum activity`. */
    COUNTER_DURATION,
    COUNTER_TASK_TIME,
    COUNTER_USER_TIME,
    COUNTER_SYSTEM_TIME,
    COUNTER_SPIN_TIME,
    COUNTER_CORE_WAIT,
    COUNTER_LOCK_WAIT,
    COUNTER_IO_WAIT,
    COUNTER_CHILD_WAIT,
    COUNTER_SLEEP_TIME,
    COUNTER_KERNEL_TICKS, /* the part of the system time that is not modelled cycles */

    COUNTER_PAGE_FAULTS,
    COUNTER_PEAK_GROWTH, /* the bytes by which a process passed its peak so far */
    COUNTER_HEAP_ALLOCATIONS,
    COUNTER_HEAP_BYTES,
    COUNTER_HEAP_GROWTH, /* likewise */

    /* The processor model: two sums, and then each `enum cycle_part`. */
    COUNTER_CYCLES,
    COUNTER_USER_CYCLES,
    COUNTER_FIRST_PART,
    COUNTER_KERNEL_CYCLES = COUNTER_FIRST_PART + CYCLES_KERNEL,
    COUNTER_COUNT,
};

static inline bool counter_is_time(enum counter counter)
{
    return counter >= COUNTER_DURATION && counter <= COUNTER_SLEEP_TIME;
}

static inline bool counter_is_heap(enum counter counter)
{
    return counter >= COUNTER_HEAP_ALLOCATIONS && counter <= COUNTER_HEAP_GROWTH;
}

/* Its rows add up to a process's peak. A region has the peak itself. */
static inline bool counter_is_peak(enum counter counter)
{
    return counter == COUNTER_PEAK_GROWTH || counter == COUNTER_HEAP_GROWTH;
}

#define HEAP_COUNTERS (7ULL << COUNTER_HEAP_ALLOCATIONS)

static inline bool counter_is_cycles(enum counter counter)
{
    return counter >= COUNTER_CYCLES && counter <= COUNTER_KERNEL_CYCLES;
}

/* For all but running, which is the task's time less its spinning. */
static inline enum counter counter_of_activity(enum activity activity)
{
    return (enum counter)(COUNTER_SPIN_TIME + activity - ACTIVITY_SPINNING);
}

/* For tests and bug reports; none may change a count. From the comma list in $STEADY_DEBUG. */
enum engine_debug {
    DEBUG_SINGLE_BLOCKS = 1 << 0,  /* "single": one instruction a block */
    DEBUG_FLUSH = 1 << 1,          /* "flush": empty the code cache constantly */
    DEBUG_SYSCALLS = 1 << 2,       /* "syscalls": log each system call to stderr */
    DEBUG_PAIRED_RETURNS = 1 << 3, /* "paired": calls and returns as in a large program */
    DEBUG_OTHER_VENDOR = 1 << 4,   /* "vendor": trust no result that differs by vendor */
    DEBUG_FLIGHTS = 1 << 5,        /* "flights": run processes at once wherever that is allowed */
};

/* A pipe of the host's; or zeroes. */
struct control_pipe {
    uint64_t device, inode;
};

/* perf's -D and --control. */
struct engine_control {
    int64_t delay_ns; /* on the virtual clock; negative to wait for a command */
    struct control_pipe commands, answers;
};

struct engine_settings {
    uint64_t seed;
    int64_t epoch_s;
    int32_t epoch_ns;
    bool has_real_date;
    enum cpu_model cpu;
    uint32_t cores;
    uint32_t debug;
    bool digest_only_names_maps; /* and does not read each mapped file whole */
    int32_t digest_fd;           /* takes the lines of protocol/digest.h; 0 for none */
    int32_t recording_fd; /* all that runs have read from a pipe on standard input; 0 for none */
    int64_t output_origins[3];     /* how much earlier runs have added to the file on each stream */
    bool has_limit[ENGINE_LIMITS]; /* by RLIMIT_ number: the first process gets this one */
    uint64_t limits[ENGINE_LIMITS];
    bool is_kept_apart; /* from other runs that write, by its caller: it needs no ids of its own */
    bool portable;
    bool host_network;
    bool first_process_only;
    bool no_cache;
    bool half_speed; /* all work takes twice the time, which shows up work sized by the clock */
    /* If above 1, CLOCK_MONOTONIC reads this many times what has passed, and waits last as long as
     * ever. A harness then measures more briefly, and its figures are as many times too large. */
    uint32_t clock_gain;
    struct engine_control control;
    struct probe_settings probes;
    char only[ENGINE_PATH_BYTES];    /* --only, or empty */
    char program[ENGINE_PATH_BYTES]; /* already found through the user's PATH */
    /* These paths are the host's, with no symbolic link. In a list each ends in a NUL, and an empty
     * one comes last. */
    char temporary_directory[ENGINE_PATH_BYTES]; /* the user's TMPDIR, or empty */
    char real_trees[ENGINE_PATH_LIST_BYTES];     /* --write */
    char hidden_files[ENGINE_PATH_LIST_BYTES];
    uint32_t argument_count, environment_count;
    char strings[ENGINE_STRINGS_BYTES]; /* arguments, then environment; each ends in a NUL */
};

/* What one thread did while it ran one program: `execve` starts a new row. Rows are in order of
 * creation. The last two possible rows take all threads beyond the limit. */
struct engine_row {
    int32_t pid, tid;
    uint32_t image; /* equal for the rows of one process running one program */
    bool selected;  /* false if --only leaves it out */
    char program[ENGINE_NAME_BYTES];
    char thread_name[16];
    uint64_t counters[COUNTER_COUNT];
};

/* Something that could make the count vary. */
struct engine_caveat {
    enum caveat_kind kind;
    char text[480]; /* what happened, and the way out */
};

/* A stretch that the program marked, over all threads. Regions are in order of first entry. */
struct engine_region {
    char name[REGION_NAME_BYTES];
    uint64_t entries;
    bool is_dump; /* which has no peaks, since it is named only once it is over */
    uint64_t counters[COUNTER_COUNT];
};

enum engine_end {
    END_UNFINISHED,
    END_EXITED,      /* the first process ended: see `wait_status` */
    END_NOT_FOUND,   /* from here on, `message` says why */
    END_CANNOT_RUN,  /* unreadable, truncated, 32-bit or foreign */
    END_FAILED,      /* a host without the CPU's features, a killed host process, a refusal */
    END_DEADLOCK,    /* `message` goes on with who waits for what, a line each */
    END_TIMED_OUT,   /* likewise */
    END_INTERRUPTED, /* by the signal in `wait_status` */
};

struct engine_outcome {
    enum engine_end end;
    int32_t wait_status;
    uint64_t instructions; /* of all rows; kept current during the run, to show progress */
    int64_t virtual_ns;    /* how far the virtual clock moved */
    char message[16384];
    uint64_t discarded_files; /* that the run made, changed or removed in its private layer */
    char first_discarded[ENGINE_PATH_BYTES];
    char cut_off[256]; /* the programs that had not ended with the run, between commas */
    bool read_date;    /* some process did */
    uint64_t outgrown_stack_bytes; /* the limit that some process ran into, or 0 */
    uint32_t caveat_count;
    struct engine_caveat caveats[ENGINE_MAX_CAVEATS];
    uint64_t function_entries; /* of --function, from outside it */
    bool function_ran;
    bool function_was_inlined; /* in a copy that ran, which is no entry */
    uint32_t own_heaps;        /* a bit for each `enum own_heap` whose code was counted */
    uint32_t region_count;
    struct engine_region regions[MAX_REGIONS];
    uint32_t row_count;
    uint32_t row_limit; /* set by the front end: the record's file ends there */
    struct engine_row rows[ENGINE_MAX_ROWS];
};

/* Large, but only the pages in use take memory. */
struct engine_record {
    uint64_t size; /* of this struct, which catches an engine from another build */
    struct engine_settings settings;
    struct engine_outcome outcome;
};
