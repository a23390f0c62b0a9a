/* The probes' part of protocol/engine.h: their settings, and what they say over the link.
 *
 * The link is a stream socket, open only if the run needs symbols, a profile or a trace. The engine
 * sends messages, each a header and a payload. The front end answers only the first two kinds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "protocol/activity.h"
#include "protocol/heaps.h"

#define MARKED_REGION "marked"       /* between start and stop requests, which have no name */
#define MARK_FILE_NAME "steady-mark" /* in /dev; it takes "start" and "stop" */

enum {
    REGION_NAME_BYTES = 256,
    MAX_REGIONS = 4096,
    MAX_INSTRUCTION_BYTES = 15,
    MAX_TRACE_WINDOWS = 256,
    TRACE_LINE_BYTES = 64,
};

enum cache_level {
    CACHE_I1,
    CACHE_D1,
    CACHE_LL,
    CACHE_LEVEL_COUNT,
};

/* The line size and the number of sets are powers of two. */
struct cache_geometry {
    uint64_t bytes;
    uint32_t ways, line_bytes;
};

enum profile_mode {
    PROFILE_NONE,
    PROFILE_FLAT,
    PROFILE_CALLS,
};

enum trace_mode {
    TRACE_NONE,
    TRACE_LINE_ACCESSES, /* of a `rep` instruction, only the first in each line of cache */
    TRACE_ALL_ACCESSES,
    TRACE_BLOCK_VECTORS,
};

/* In counted instructions. */
struct window {
    uint64_t skip, count;
};

struct trace_settings {
    enum trace_mode mode;
    uint32_t window_count;
    struct window windows[MAX_TRACE_WINDOWS]; /* in order, and apart */
    uint64_t interval;                        /* of a block vector */
    /* Unless this is 0, the interval doubles whenever the run has come to so many of them. */
    uint64_t most_intervals, longest_interval;
    bool ends_run; /* once the last window is full */
};

/* Callgrind's two switches, as a process begins. */
enum switch_start {
    SWITCH_UNUSED, /* ignored until the program first touches it */
    SWITCH_OFF,
    SWITCH_ON,
};

struct probe_settings {
    uint64_t counters; /* a bit for each `enum counter` that is wanted */
    bool clock_follows_cycles;
    bool is_unsampled;      /* the processor model sees every instruction */
    bool times_short_loops; /* so none may run for long at the rate of the loop before it */
    bool has_mark_file;     /* see `probes_mark_benchmark` */
    bool forecasts_marks;   /* only within those are cycles modelled, and drive the clock */
    struct cache_geometry caches[CACHE_LEVEL_COUNT];
    bool by_function;               /* count only inside functions that are chosen */
    bool follows_inlining;          /* ask for MESSAGE_INLINED */
    struct window window;           /* count only inside it; a count of 0 has no end */
    char region[REGION_NAME_BYTES]; /* count only inside it, unless empty */
    enum switch_start instrumentation, collection;
    bool is_controlled; /* count only while the whole run is marked */
    bool running_on_valgrind;
    enum profile_mode profile;
    struct trace_settings trace;
    bool has_timeline;
    int link_fd; /* 0 for none */
};

enum message_kind {
    MESSAGE_OBJECT,  /* an object_message; answered by a uint64_t count, and as many code_ranges */
    MESSAGE_INLINED, /* the code_place of a function; answered likewise, with inlined_ranges */
    MESSAGE_TRACE,   /* trace records */
    MESSAGE_VECTOR,  /* a vector_message */
    MESSAGE_SITE,    /* this and the next two, a profile_message, come as the run ends */
    MESSAGE_CALL,
    MESSAGE_NODE,
    MESSAGE_ACTIVITY, /* an activity_message */
    MESSAGE_PERF_MAP, /* an int32_t pid, then the text of its /tmp/perf-PID.map; also at the end */
};

struct message_header {
    uint32_t kind, payload_bytes;
};

/* Something that holds code. Objects are numbered from 0, as they are announced. An answer of no
 * ranges says that it is no ELF file, but memory that a program filled. */
struct object_message {
    int32_t pid; /* of the first process to run it */
    bool shared;
    char paths[]; /* the guest's, then the host's; each ends in a NUL, and is empty for memory */
};

struct function_traits {
    bool is_stub;          /* a jump out of it continues the call that entered it */
    bool is_chosen;        /* by --function */
    bool may_have_inlined; /* so MESSAGE_INLINED is worth asking */
    bool leaves_goroutine; /* for the stack of Go's scheduler, with no return */
    bool resumes_goroutine;
    uint8_t allocator; /* enum allocator */
    uint8_t own_heap;  /* the `enum own_heap` of its object */
};

/* A function, or a gap between two. It lasts until the next range; the first starts at 0. */
struct code_range {
    uint64_t offset;
    struct function_traits traits;
};

/* A part of a function, which lasts until the next; the first starts where the function does. */
struct inlined_range {
    uint64_t offset;
    uint32_t inlining; /* the front end's number for a chain of inlined calls; 0 for none */
    bool is_chosen;
};

struct code_place {
    uint64_t offset; /* in a file; for memory, the address */
    uint32_t object;
};

/* What stands for an object in places that are in none. */
#define OBJECT_SIGNAL UINT32_MAX        /* the kernel, between a signal and its handler */
#define OBJECT_CUT (UINT32_MAX - 1)     /* the callers that were left out of a stack */
#define OBJECT_INLINED (UINT32_MAX - 2) /* the offset is an `inlining` */
#define OBJECT_NONE (UINT32_MAX - 3)    /* the site of a frame that no call made */

struct profile_message {
    struct code_place place;  /* an instruction; for a node, the function */
    struct code_place callee; /* of a call */
    uint64_t calls;
    uint32_t parent;  /* of a node. Nodes are numbered from 1 as they are sent; 0 is the root */
    uint64_t costs[]; /* one for each wanted counter, in the counters' order */
};

/* A piece of a thread's timeline. Times are from the start of the run. */
struct activity_message {
    int64_t start_ns, end_ns;
    int32_t pid, tid;
    enum activity activity;
    uint32_t core; /* while it runs or spins */
    char name[16];
};

struct block_count {
    uint64_t block, instructions; /* blocks are numbered from 1, as they first run */
};

struct vector_message {
    uint64_t interval;           /* only the last vector may have fewer instructions */
    uint64_t data_misses;        /* of the first level, if they are simulated */
    struct block_count blocks[]; /* that ran in one interval, in order */
};

enum branch_kind {
    BRANCH_NONE,
    BRANCH_CONDITIONAL,
    BRANCH_JUMP,
    BRANCH_CALL,
    BRANCH_INDIRECT_CALL,
    BRANCH_INDIRECT_JUMP,
    BRANCH_RETURN,
};

/* The first byte of a trace record. An instruction is followed by its accesses. */
enum record_kind {
    RECORD_THREAD,
    RECORD_INSTRUCTION,
    RECORD_LOAD,
    RECORD_STORE,
};

struct thread_record {
    uint8_t kind;
    int32_t pid;
    int64_t tid;
    uint64_t position; /* of the next instruction, among those counted */
};

struct instruction_record {
    uint8_t kind;
    uint8_t branch; /* an `enum branch_kind` */
    bool taken;
    uint8_t length;
    uint32_t object;
    uint64_t offset, address;
    uint8_t bytes[MAX_INSTRUCTION_BYTES];
};

struct access_record {
    uint8_t kind;
    uint32_t bytes;
    uint64_t address;
};
