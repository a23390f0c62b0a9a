#include "host/pmu.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host/cpus.h"
#include "host/files.h"

int pmu_open(struct perf_event_attr *attributes, pid_t pid, int group_fd)
{
    attributes->size = sizeof *attributes;
    return (int)syscall(SYS_perf_event_open, attributes, pid, -1, group_fd, PERF_FLAG_FD_CLOEXEC);
}

int pmu_probe(const struct perf_event_attr *attributes)
{
    struct perf_event_attr idle = *attributes;

    idle.disabled = true;

    int fd = pmu_open(&idle, 0, -1);

    if (fd < 0)
        return errno;
    close(fd);
    return 0;
}

bool pmu_is_present(void)
{
    /* Hybrid and Arm PMUs list their CPUs. */
    host_paths listed = host_glob(HOST_PMUS "/*/cpus");
    bool present = listed.count > 0 || host_exists(HOST_PMUS "/cpu");

    host_paths_free(&listed);
    return present;
}

struct core_kinds pmu_core_kinds(void)
{
    static const char *const names[PMU_MAX_CORE_KINDS] = {"cpu_core", "cpu_atom", "cpu_lowpower"};
    struct core_kinds kinds = {0};

    for (int i = 0; i < PMU_MAX_CORE_KINDS; i++) {
        long long type = host_read_number(-1, HOST_PMUS "/%s/type", names[i]);

        if (type >= 0)
            kinds.types[kinds.count++] = (uint32_t)type;
    }
    return kinds;
}

static struct pmu_refusal refusal(const char *reason, const char *cure)
{
    struct pmu_refusal made = {.cure = cure};

    snprintf(made.reason, sizeof made.reason, "%s", reason);
    return made;
}

static struct pmu_refusal explain_denial(int error, bool counts_kernel)
{
    long long level = host_read_number(-1, HOST_PERF_PARANOID);
    struct pmu_refusal denial = {.cure = "sudo sysctl kernel.perf_event_paranoid=1"};

    if (error == EPERM || level <= (counts_kernel ? 1 : 2))
        return refusal("a seccomp filter or security module refuses perf_event_open",
                       "in a container, grant CAP_PERFMON: docker run --cap-add PERFMON");
    snprintf(denial.reason, sizeof denial.reason, "kernel.perf_event_paranoid is %lld", level);
    return denial;
}

struct pmu_refusal pmu_explain(int error, bool counts_kernel)
{
    if (error == EACCES || error == EPERM)
        return explain_denial(error, counts_kernel);
    if (error == ENOSYS)
        return refusal("this kernel has no perf_event_open", "use 'steady stat' for exact counts");
    if (error == EBUSY)
        return refusal("another program holds the PMU for itself", "stop that profiler");
    if (error == EMFILE)
        return refusal("no file descriptor is left", "ask for fewer events, or raise 'ulimit -n'");
    if (error == ENOENT && !pmu_is_present())
        return cpus_identify().is_virtual
                   ? refusal("this virtual machine has no PMU",
                             "have the hypervisor pass it through (qemu -cpu host), or use "
                             "'steady stat' for exact counts")
                   : refusal("the kernel has no driver for this CPU's PMU",
                             "use a newer kernel, or 'steady stat' for exact counts");
    if (error == ENOENT || error == ENODEV || error == EOPNOTSUPP || error == EINVAL)
        return refusal("this PMU cannot count that, or not in that group or mode",
                       "pick an event from 'perf list'");
    return refusal(strerror(error), "try the event with 'perf stat -v'");
}
