/* The files of /proc that are about the whole machine. */
#include <sys/sysmacros.h>

#include "engine/fs/synthetic/tables.h"
#include "engine/machine/model.h"
#include "engine/machine/settings.h"
#include "engine/sched/cores.h"

#define NS_PER_CLOCK_TICK (NS_PER_SECOND / MODEL_CLOCK_TICKS_PER_SECOND)

static const struct mount {
    const char *source, *path, *type;
    uint64_t device;
} mounts[] = {
    {"/dev/sda1", "/", "ext4", MODEL_DISK_DEVICE},
    {"proc", "/proc", "proc", MODEL_PROC_DEVICE},
    {"sysfs", "/sys", "sysfs", MODEL_SYS_DEVICE},
    {"udev", "/dev", "devtmpfs", MODEL_DEV_DEVICE},
    {"tmpfs", "/dev/shm", "tmpfs", MODEL_DISK_DEVICE},
};

void print_mounts(FILE *out, const struct subject *subject)
{
    (void)subject;
    for (const struct mount *mount = mounts; mount < mounts + COUNT_OF(mounts); mount++)
        fprintf(out, "%s %s %s rw,noatime 0 0\n", mount->source, mount->path, mount->type);
}

void print_mountinfo(FILE *out, const struct subject *subject)
{
    (void)subject;
    for (size_t i = 0; i < COUNT_OF(mounts); i++)
        fprintf(out, "%zu %d %u:%u / %s rw,noatime - %s %s rw\n", i + 2, i == 0 ? 1 : 2,
                major(mounts[i].device), minor(mounts[i].device), mounts[i].path, mounts[i].type,
                mounts[i].source);
}

static void print_meminfo(FILE *out, const struct subject *subject)
{
    const uint64_t total = MODEL_MEMORY_BYTES, used = total - MODEL_FREE_MEMORY_BYTES;
    const struct {
        const char *label;
        uint64_t bytes;
    } rows[] = {
        {"MemTotal:", total},
        {"MemFree:", total - used},
        {"MemAvailable:", total - used},
        {"Buffers:", 0},
        {"Cached:", 0},
        {"SwapCached:", 0},
        {"Active:", used},
        {"Inactive:", 0},
        {"Active(anon):", used},
        {"Inactive(anon):", 0},
        {"Active(file):", 0},
        {"Inactive(file):", 0},
        {"Unevictable:", 0},
        {"Mlocked:", 0},
        {"SwapTotal:", 0},
        {"SwapFree:", 0},
        {"Dirty:", 0},
        {"Writeback:", 0},
        {"AnonPages:", used},
        {"Mapped:", 0},
        {"Shmem:", 0},
        {"Slab:", 0},
        {"SReclaimable:", 0},
        {"SUnreclaim:", 0},
        {"PageTables:", 0},
        {"CommitLimit:", total / 2},
        {"Committed_AS:", used},
        {"AnonHugePages:", 0},
    };

    (void)subject;
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        fprintf(out, "%-16s%8lu kB\n", rows[i].label, rows[i].bytes / (uint64_t)KIB);
    fputs("HugePages_Total:       0\nHugePages_Free:        0\nHugePages_Rsvd:        0\n"
          "HugePages_Surp:        0\nHugepagesize:       2048 kB\nHugetlb:               0 kB\n",
          out);
}

struct core_times {
    uint64_t user, system, idle;
};

static struct core_times times_of(const struct core *core)
{
    uint64_t user = core->user_ticks;

    if (core->thread)
        user += scheduler_user_ticks(core->thread) - schedule_of(core->thread)->user_ticks;
    return (struct core_times){user, core->system_ticks,
                               (core->thread ? core->ticks : MAX(core->ticks, clock_ticks())) -
                                   core->user_ticks - core->system_ticks};
}

static struct core_times times_of_all(void)
{
    struct core_times all = {0};

    for (uint32_t i = 0; i < settings->cores; i++) {
        struct core_times one = times_of(&cores[i]);

        all =
            (struct core_times){all.user + one.user, all.system + one.system, all.idle + one.idle};
    }
    return all;
}

static void print_times(FILE *out, struct core_times times)
{
    const uint64_t unit = NS_PER_CLOCK_TICK * MODEL_TICKS_PER_NS;

    fprintf(out, " %lu 0 %lu %lu 0 0 0 0 0 0\n", times.user / unit, times.system / unit,
            times.idle / unit);
}

static uint32_t runnable_count(void)
{
    return busy_core_count + cores_queue_length();
}

static void print_stat(FILE *out, const struct subject *subject)
{
    (void)subject;
    fputs("cpu ", out);
    print_times(out, times_of_all());
    for (uint32_t i = 0; i < settings->cores; i++) {
        fprintf(out, "cpu%u", i);
        print_times(out, times_of(&cores[i]));
    }
    fprintf(out,
            "intr 0\nctxt %lu\nbtime %lld\nprocesses %d\nprocs_running %u\nprocs_blocked 0\n"
            "softirq 0\n",
            cores_dismissals, clock_realtime_offset_ns() / NS_PER_SECOND, thread_last_id(),
            runnable_count());
}

static void print_uptime(FILE *out, const struct subject *subject)
{
    long hundredths = clock_monotonic_ns() / (NS_PER_SECOND / 100);
    long idle = (long)(times_of_all().idle / MODEL_TICKS_PER_NS / (NS_PER_SECOND / 100));

    (void)subject;
    fprintf(out, "%ld.%02ld %ld.%02ld\n", hundredths / 100, hundredths % 100, idle / 100,
            idle % 100);
}

static void print_loadavg(FILE *out, const struct subject *subject)
{
    (void)subject;
    fprintf(out, "0.00 0.00 0.00 %u/%d %d\n", runnable_count(), thread_total(), thread_last_id());
}

static void print_vmstat(FILE *out, const struct subject *subject)
{
    (void)subject;
    fprintf(out,
            "nr_free_pages %llu\npgpgin 0\npgpgout 0\npswpin 0\npswpout 0\npgfault 0\n"
            "pgmajfault 0\noom_kill 0\n",
            MODEL_FREE_MEMORY_BYTES / PAGE_BYTES);
}

static void print_self(FILE *out, const struct subject *subject)
{
    (void)subject;
    fprintf(out, "%d", current->process->pid);
}

static void print_thread_self(FILE *out, const struct subject *subject)
{
    (void)subject;
    fprintf(out, "%d/task/%d", current->process->pid, current->tid);
}

const struct synthetic_entry proc_entries[] = {
    FIXED("cgroups", "#subsys_name\thierarchy\tnum_cgroups\tenabled\n"),
    FIXED("cmdline", "root=/dev/sda1 ro\n"),
    PRINTED("cpuinfo", print_cpuinfo),
    FIXED("diskstats", ""),
    FIXED("filesystems", "nodev\tsysfs\nnodev\ttmpfs\nnodev\tproc\nnodev\tdevtmpfs\n"
                         "nodev\tdevpts\n\text4\n"),
    PRINTED("loadavg", print_loadavg),
    PRINTED("meminfo", print_meminfo),
    FIXED("modules", ""),
    LINK("mounts", "self/mounts"),
    LINK("net", "self/net"),
    FIXED("partitions", "major minor  #blocks  name\n\n"),
    PRINTED_LINK("self", print_self),
    PRINTED("stat", print_stat),
    FIXED("swaps", "Filename\t\t\t\tType\t\tSize\t\tUsed\t\tPriority\n"),
    DIRECTORY_OF("sys", proc_sys_entries),
    PRINTED_LINK("thread-self", print_thread_self),
    DIRECTORY("tty",
              FIXED("drivers", "/dev/console         /dev/console    5       1 system:console\n"
                               "pty_slave            /dev/pts      136 0-1048575 pty:slave\n")),
    PRINTED("uptime", print_uptime),
    FIXED("version",
          "Linux version " MODEL_KERNEL_RELEASE " (steady) (gcc) " MODEL_KERNEL_VERSION "\n"),
    PRINTED("vmstat", print_vmstat),
    {"", S_IFDIR | 0555, &process_numbering, .children = task_entries,
     .more_children = process_entries},
    ABSENT("bus"),
    ABSENT("config.gz"),
    ABSENT("driver"),
    ABSENT("pressure"),
    ABSENT("version_signature"),
    ABSENT("vz"),
    ABSENT("xen"),
    {0},
};
