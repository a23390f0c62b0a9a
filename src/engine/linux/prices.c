#include "engine/linux/prices.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sched.h>
#include <stdio.h>

#include "engine/io/descriptors.h"
#include "engine/linux/numbers.h"
#include "engine/linux/table.h"
#include "engine/machine/prices.h"
#include "engine/memory/residence.h"
#include "engine/memory/shared.h"

enum {
    MOST_CALLS = 1024,
    THREAD_CYCLES = 30000,
    FORK_CYCLES = 130000,
    NEW_NAME_CYCLES = 20000,
};

enum data {
    DATA_NONE,
    DATA_READ,
    DATA_WRITTEN,
};

/* The first row that matches the call's name holds. */
static const struct price {
    const char *names;
    uint32_t cycles;
    enum data data;
} PRICES[] = {
    {"?(p)read?(64|v|v2)|recv*|getdents*", 0, DATA_READ},
    {"?(p)write?(64|v|v2)|send*|splice|copy_file_range", 0, DATA_WRITTEN},
    {"get@(p|pp|t|u|eu|g|eg)id|clock_get*|gettimeofday|time|getcpu|umask|lseek", 0, DATA_NONE},
    {"rt_sig@(action|procmask)|sigaltstack|fcntl|set_*|arch_prctl", 100, DATA_NONE},
    {"execve*", 500000, DATA_NONE},
    {"exit_group", 80000, DATA_NONE},
    {"exit|connect|accept*", 12000, DATA_NONE},
    {"f?(data)sync|sync*", 50000, DATA_NONE},
    {"@(mkdir|mknod|?(sym|un)link|rmdir|rename|creat|?(f)truncate|fallocate)*", NEW_NAME_CYCLES,
     DATA_NONE},
    {"socket*|pipe*|bind|listen|shutdown|memfd_create", 4000, DATA_NONE},
    {"open*|@(mmap|munmap|mremap|mprotect|madvise)|*ch@(mod|own)*|*utime*|*kill", 2400, DATA_NONE},
    {"?(l|newf)stat*|*access*|readlink*|*xattr|chdir|brk|wait*", 1400, DATA_NONE},
    {"close|*poll*|*select*|*nanosleep|sched_yield", 800, DATA_NONE},
    {"*", 400, DATA_NONE},
};

/* By the kind of file: the cycles of a call, and of each KiB. */
static const struct data_price {
    uint32_t call, kib;
} ON_DISK[] = {[DATA_READ] = {500, 160}, [DATA_WRITTEN] = {1800, 600}},
  ON_PIPE[] = {[DATA_READ] = {600, 160}, [DATA_WRITTEN] = {700, 300}},
  ON_SOCKET[] = {[DATA_READ] = {1200, 160}, [DATA_WRITTEN] = {4000, 300}},
  ON_DEVICE[] = {[DATA_READ] = {150, 60}, [DATA_WRITTEN] = {100, 0}};

static RUN_SHARED const struct price *by_number[MOST_CALLS];

static const struct price *find_price(int number)
{
    const struct syscall_row *row = syscall_row(number);
    const struct price *price = row ? by_number[number] : &PRICES[COUNT_OF(PRICES) - 1];

    for (const struct price *next = PRICES; !price; next++) {
        char pattern[128];

        snprintf(pattern, sizeof pattern, "@(%s)", next->names);
        if (fnmatch(pattern, row->name, FNM_EXTMATCH) == 0)
            price = by_number[number] = next;
    }
    return price;
}

uint64_t price_of_call(const struct system_call *call)
{
    uint64_t flags = call->number == SYS_vfork   ? CLONE_VM
                     : call->number == SYS_clone ? call->arguments[0]
                                                 : 0;

    if (call->number == SYS_clone3)
        guest_read(call->arguments[0], &flags, sizeof flags);
    if (call->number == SYS_fork || call->number == SYS_vfork || call->number == SYS_clone ||
        call->number == SYS_clone3)
        return flags & CLONE_VM ? THREAD_CYCLES
                                : FORK_CYCLES + KERNEL_FORK_PAGE_CYCLES * residence_pages();
    if (call->number == SYS_openat && call->arguments[2] & (O_CREAT | O_TRUNC))
        return NEW_NAME_CYCLES / 2;
    return find_price(call->number)->cycles;
}

uint64_t price_of_result(const struct system_call *call, long result)
{
    enum data data = find_price(call->number)->data;
    const struct file *file = data ? descriptor_file((int)call->arguments[0]) : NULL;

    if (!file)
        return 0;

    const struct data_price *price = S_ISSOCK(file->mode)                         ? ON_SOCKET
                                     : S_ISFIFO(file->mode)                       ? ON_PIPE
                                     : S_ISREG(file->mode) || S_ISDIR(file->mode) ? ON_DISK
                                                                                  : ON_DEVICE;

    return ALIGN_DOWN(price[data].call + MAX(result, 0) * price[data].kib / KIB, 2);
}
