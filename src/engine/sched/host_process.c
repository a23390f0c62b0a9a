#include "engine/sched/host_process.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "engine/cpu/cpu.h"
#include "engine/machine/model.h"
#include "engine/memory/code_watch.h"
#include "engine/memory/shared.h"

enum {
    SLOT_COUNT = 2 * MODEL_THREAD_LIMIT,
    FREE = 0,
    RESERVED = -1
};

enum {
    ANY_CORE = -1,
    PASSES_WHILE_PINNED = 1024,
    PASSES_WHILE_SPREAD = 16,
    LONG_TURNS_WHILE_PINNED = 32
};

struct host_process *this_host;

/* The supervisor runs beside the holder of the baton, so these slots are all that it touches. The
 * kernel fills one before the child runs, which leaves no moment in which a child is unknown. */
static RUN_SHARED pid_t pids[SLOT_COUNT];
static RUN_SHARED size_t slots_used;

static RUN_SHARED struct host_process *ordered_ahead;
static RUN_SHARED uint64_t passes, spread_until_pass;
static RUN_SHARED struct visit {
    void (*errand)(void *argument);
    void *argument;
    struct host_process *visitor;
} visit;
static uint64_t long_turns;
static cpu_set_t allowed_cores;
static int orders[2];
static pid_t supervisor;
static void (*begin_empty)(void);

void hosts_init(void (*begin)(void))
{
    begin_empty = begin;
    supervisor = getpid();
    sched_getaffinity(0, sizeof allowed_cores, &allowed_cores);
    if (pipe2(orders, O_CLOEXEC))
        die_errno("cannot make a pipe");
}

static pid_t read_slot(size_t slot)
{
    return __atomic_load_n(&pids[slot], __ATOMIC_RELAXED);
}

static struct host_process *create(void)
{
    size_t slot = 0;

    while (slot < slots_used && read_slot(slot) != FREE)
        slot++;
    if (slot == SLOT_COUNT)
        return NULL;
    pids[slot] = RESERVED;
    slots_used += slot == slots_used;

    struct host_process *host = shared_alloc(sizeof *host);
    host->pid = &pids[slot];
    return host;
}

/* As `fork`, but the child returns only once it has the baton. */
static long spawn(struct host_process *host, int flags)
{
    long pid =
        syscall(SYS_clone, flags | CLONE_FILES | CLONE_PARENT_SETTID | SIGCHLD, 0, host->pid, 0, 0);

    if (pid == 0) {
        this_host = host;
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != supervisor)
            _exit(EXIT_CANNOT_MEASURE);
        cpu_enter_process();
        host_await_baton();
    }
    return pid;
}

int hosts_order_fd(void)
{
    return orders[0];
}

void hosts_fill_order(void)
{
    struct host_process *host;

    if (read(orders[0], &host, sizeof(struct host_process *)) < 0)
        die_errno("cannot read an order for a process");

    long pid = spawn(host, 0);
    if (pid < 0)
        die_errno("cannot start a process");
    if (pid == 0)
        begin_empty();
}

void hosts_forget(pid_t reaped)
{
    for (size_t slot = 0; slot < slots_used; slot++)
        if (read_slot(slot) == reaped)
            __atomic_store_n(&pids[slot], FREE, __ATOMIC_RELAXED);
}

void hosts_kill_all(void)
{
    for (size_t slot = 0; slot < slots_used; slot++) {
        pid_t pid = read_slot(slot);

        if (pid > 0)
            kill(pid, SIGKILL);
    }
}

static struct host_process *order(void)
{
    struct host_process *host = create();

    if (host && write(orders[1], &host, sizeof(struct host_process *)) < 0)
        die_errno("cannot order a process");
    return host;
}

struct host_process *host_take_empty(bool order_ahead)
{
    struct host_process *host = ordered_ahead ? ordered_ahead : order();

    ordered_ahead = order_ahead ? order() : NULL;
    return host;
}

struct host_process *host_fork(void)
{
    struct host_process *host = create();

    if (!host)
        return NULL;
    host->pinned_core = this_host->pinned_core;
    host->shares_mappings = this_host->shares_mappings;
    if (spawn(host, CLONE_PARENT) < 0) {
        *host->pid = FREE;
        shared_free(host);
        return NULL;
    }
    return host;
}

static void pin(struct host_process *host, int core)
{
    pid_t pid = __atomic_load_n(host->pid, __ATOMIC_RELAXED);
    cpu_set_t cores = allowed_cores;

    if (host->pinned_core == core + 1 || pid <= 0 || !hosts_have_several_cores())
        return;
    if (core != ANY_CORE) {
        CPU_ZERO(&cores);
        CPU_SET(core, &cores);
    }
    sched_setaffinity(pid, sizeof cores, &cores); /* only for speed */
    host->pinned_core = core + 1;
}

bool hosts_have_several_cores(void)
{
    return CPU_COUNT(&allowed_cores) > 1;
}

void hosts_spread_out(void)
{
    spread_until_pass = passes + PASSES_WHILE_SPREAD;
    pin(this_host, ANY_CORE);
}

void host_note_long_turn(void)
{
    if (++long_turns % LONG_TURNS_WHILE_PINNED == 0)
        pin(this_host, ANY_CORE);
}

/* The kernel would wake the next holder on another core, which is idle, slow to wake, and has none
 * of the data. So the baton stays on this core, but now and then the kernel may find a better one.
 */
void host_give_baton(struct host_process *host)
{
    pin(host,
        ++passes % PASSES_WHILE_PINNED && passes > spread_until_pass ? sched_getcpu() : ANY_CORE);
    __atomic_store_n(&host->has_baton, true, __ATOMIC_RELEASE);
    syscall(SYS_futex, &host->has_baton, FUTEX_WAKE, 1, 0, 0, 0);
}

void host_take_baton(void)
{
    while (!__atomic_exchange_n(&this_host->has_baton, false, __ATOMIC_ACQUIRE))
        syscall(SYS_futex, &this_host->has_baton, FUTEX_WAIT, false, 0, 0, 0);
    code_watch_catch_up();
}

void host_serve_visits(void)
{
    while (UNLIKELY(visit.errand)) {
        struct visit taken = visit;

        visit.errand = NULL;
        taken.errand(taken.argument);
        host_give_baton(taken.visitor);
        host_take_baton();
    }
}

void host_await_baton(void)
{
    host_take_baton();
    host_serve_visits();
}

void host_visit(struct host_process *host, void (*errand)(void *argument), void *argument)
{
    if (host == this_host) {
        errand(argument);
        return;
    }
    visit = (struct visit){errand, argument, this_host};
    host_give_baton(host);
    host_await_baton();
}
