/* The constants of the virtual machine. Changing one that moves counts raises ENGINE_MODEL. */
#pragma once

#include "base/macros.h"
#include "protocol/engine.h"

/* Time. An instruction takes one tick, which is also one step of the time-stamp counter. */
#define MODEL_TICKS_PER_NS ENGINE_TICKS_PER_NS
#define MODEL_SYSCALL_TICKS 500
#define MODEL_PAUSE_TICKS 100
#define MODEL_WAKE_TICKS 2000 /* until a thread that another has woken can run */
#define MODEL_UPTIME_S 1000   /* CLOCK_MONOTONIC when a run starts */

/* Scheduling. A slice is the least plus a seeded part of the spread. */
#define MODEL_SLICE_TICKS 1500000
#define MODEL_SLICE_SPREAD_TICKS 500000
#define MODEL_SIGNAL_DELAY 32        /* instructions at most, for a thread that is computing */
#define MODEL_QUEUE_JUMP_ODDS 8      /* one woken thread in so many runs at once */
#define MODEL_IDLE_JUMP_LIMIT 200000 /* with no progress between them: a hung run */
#define MODEL_IDLE_S 600             /* unless they span less than this */
#define MODEL_RAPID_IDLE_JUMP_LIMIT 20000000 /* in which case it takes so many */

/* Quanta: see sched/quantum.h. */
#define MODEL_PRIVATE_QUANTUM_TICKS 2000000
#define MODEL_SHARED_QUANTUM_TICKS 500000
#define MODEL_CONTENDED_QUANTUM_TICKS 30000 /* the least that waiting for a lock makes it */
#define MODEL_SHORTEST_QUANTUM_TICKS 8000
#define MODEL_QUANTUM_SHARE 12   /* of the time since threads last met */
#define MODEL_SHORTEST_PIECE 100 /* instructions, when the clock follows cycles */
#define MODEL_LEASE_TICKS 200000

/* Spinning: see sched/spin.h. */
#define MODEL_SPIN_GAP_TICKS 2000 /* of work between two turns, at most */
#define MODEL_SPIN_SHARE 1024     /* of the time spun so far, which each turn adds */
#define MODEL_IDLE_SPIN_SHARE 8   /* the same, for turns that are known to do nothing */
#define MODEL_LONGEST_TURN_TICKS 20000
#define MODEL_PARKED_TICKS 2000000  /* until a spinner looks again, if nothing else happens */
#define MODEL_SPIN_PATIENCE 8       /* quanta between two looks for spinning, at most */
#define MODEL_SPIN_INSTRUCTIONS 256 /* in one such look */

/* Memory. */
#define MODEL_MEMORY_BYTES (16 * GIB)
#define MODEL_FREE_MEMORY_BYTES (12 * GIB)
#define MODEL_CACHE_LINE_BYTES 64

/* Processes and signals. */
#define MODEL_FIRST_PID 1000
#define MODEL_STACK_BYTES (8 * MIB)
#define MODEL_PARENT_PID 999 /* the first process's parent, group and session: outside the run */
#define MODEL_INIT_PID 1     /* the parent of orphans: likewise */
#define MODEL_PID_LIMIT 4194304
#define MODEL_WRITER_FIRST_PID 5000000 /* under --write: beyond any id that the host can have */
#define MODEL_WRITER_PIDS 1000000      /* for each such run that is going */
#define MODEL_BACKGROUND_NS (2 * NS_PER_SECOND) /* that processes may outlast the first */
#define MODEL_THREAD_LIMIT 32768                /* at once, in the whole run */
#define MODEL_QUEUED_SIGNAL_LIMIT 32768         /* likewise; each POSIX timer takes one */
#define MODEL_OPEN_FILES_SOFT 16384
#define MODEL_OPEN_FILES_HARD 65536
#define MODEL_OPEN_FILES_CEILING 1048576 /* fs.nr_open */
#define MODEL_GROUP_LIMIT 65536
#define MODEL_RESIDENT_BYTES (32 * MIB) /* of every process: the true figure is the host's */
#define MODEL_CLOCK_TICKS_PER_SECOND 100
#define MODEL_CPU_TIMER_STEP_NS NS_PER_MS     /* a CPU-time timer is at most this late */
#define MODEL_TIMER_SLACK_NS 50000            /* by which a sleep or a futex timeout is late */
#define MODEL_COARSE_CLOCK_NS (4 * NS_PER_MS) /* only reported: coarse clocks are exact */
#define MODEL_KERNEL_RELEASE "6.1.0-steady"
#define MODEL_KERNEL_VERSION "#1 SMP PREEMPT_DYNAMIC"
#define MODEL_HOST_NAME "localhost" /* resolves everywhere without a name server */
#define MODEL_DOMAIN_NAME "(none)"

/* System V IPC and POSIX message queues: Linux's defaults. */
#define MODEL_SHM_SEGMENTS 4096
#define MODEL_SEMAPHORE_SETS 32000
#define MODEL_SEMAPHORES_PER_SET 32000
#define MODEL_SEMAPHORE_OPERATIONS 500
#define MODEL_MESSAGE_QUEUES 32000
#define MODEL_MESSAGE_BYTES 8192
#define MODEL_MESSAGE_QUEUE_BYTES 16384
#define MODEL_MQUEUES 256
#define MODEL_MQUEUE_MESSAGES 10

/* Files. Every real file appears to lie on one ext4 disk. */
#define MODEL_DISK_DEVICE 0x801
#define MODEL_DEV_DEVICE 5
#define MODEL_ANONYMOUS_DEVICE 13
#define MODEL_SYS_DEVICE 20
#define MODEL_PROC_DEVICE 21
#define MODEL_DISK_BYTES (256 * GIB)
#define MODEL_DISK_FREE_BYTES (128 * GIB)
#define MODEL_BLOCK_BYTES 4096
#define MODEL_FIRST_INODE 100000
#define MODEL_SETTLED_AGE_S 86400 /* how long before the epoch a fixed mtime lies */
#define MODEL_TERMINAL_ROWS 24
#define MODEL_TERMINAL_COLUMNS 80

/* Channels. These are the defaults of Linux's sysctls. */
#define MODEL_PIPE_PAGES 16
#define MODEL_PIPE_MAX_BYTES (1 * MIB)
/* Also the most that SO_SNDBUF or SO_RCVBUF may ask for. */
#define MODEL_SOCKET_BUFFER_BYTES 212992
#define MODEL_TCP_RECEIVE_BYTES 131072
#define MODEL_TCP_SEND_BYTES 16384
#define MODEL_TCP_TUNED_SEND_BYTES 2626560 /* once connected over loopback */
#define MODEL_TCP_CONNECT_TIMEOUT_S 127
#define MODEL_LISTEN_BACKLOG 4096
#define MODEL_UNIX_DATAGRAM_BACKLOG 512
#define MODEL_CONTROL_BYTES 20480
#define MODEL_FIRST_PORT 32768 /* of those that are given out */
#define MODEL_LAST_PORT 60999
#define MODEL_LOOPBACK_MTU 65536
#define MODEL_INOTIFY_EVENTS 16384
#define MODEL_INOTIFY_INSTANCES 128
#define MODEL_INOTIFY_WATCHES 131072
