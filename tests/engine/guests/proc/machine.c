/* Every way to ask for the core count, the memory size or the caches gives one answer. */
// options: --cores 37
#include <sched.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "file/files.h"

static int occurrences(const char *text, const char *word)
{
    int count = 0;

    for (; (text = strstr(text, word)); text++)
        count++;
    return count;
}

static void exactly_37_cores(void)
{
    cpu_set_t allowed;

    EXPECT(sysconf(_SC_NPROCESSORS_ONLN) == 37 && sysconf(_SC_NPROCESSORS_CONF) == 37);
    EXPECT(sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_COUNT(&allowed) == 37);
    EXPECT(holds("/sys/devices/system/node/node0/cpumap", "1f,ffffffff\n"));
    EXPECT(holds("/sys/devices/system/cpu/cpu36/topology/thread_siblings", "10,00000000\n"));
    EXPECT(strstr(read_file("/proc/self/status"), "Cpus_allowed_list:\t0-36\n"));
    EXPECT_ERROR(access("/sys/devices/system/cpu/cpu37", F_OK), ENOENT);
    EXPECT(atol(read_file("/sys/devices/system/cpu/cpu0/cache/index0/size")) * 1024 ==
           sysconf(_SC_LEVEL1_DCACHE_SIZE));
    EXPECT(atol(read_file("/sys/devices/system/cpu/cpu0/cache/index3/size")) * 1024 ==
           sysconf(_SC_LEVEL3_CACHE_SIZE));
}

int main(void)
{
    struct sysinfo info;
    struct utsname names;
    int cores = sysconf(_SC_NPROCESSORS_ONLN);

    EXPECT(occurrences(read_file("/proc/cpuinfo"), "processor\t:") == cores);
    EXPECT(occurrences(read_file("/proc/stat"), "\ncpu") == cores);
    EXPECT(!strstr(read_file("/proc/cpuinfo"), " avx2") == !__builtin_cpu_supports("avx2"));
    EXPECT(!strstr(read_file("/proc/cpuinfo"), " avx512f") == !__builtin_cpu_supports("avx512f"));
    EXPECT(sysinfo(&info) == 0 && uname(&names) == 0);
    EXPECT(strtoul(read_file("/proc/meminfo") + strlen("MemTotal:"), NULL, 10) ==
           info.totalram * info.mem_unit / 1024);
    EXPECT(labs(atol(read_file("/proc/uptime")) - info.uptime) < 60);
    EXPECT(strstr(read_file("/proc/sys/kernel/osrelease"), names.release));
    EXPECT(atol(read_file("/proc/sys/kernel/ngroups_max")) == 65536);
    EXPECT(strstr(read_file("/proc/mounts"), " /proc proc "));
    if (under_steady())
        exactly_37_cores();
    return 0;
}
