/* /sys: a machine with one memory node, no huge pages, no control groups and no devices to speak
 * of. */
#include "engine/fs/synthetic/tables.h"
#include "engine/machine/model.h"

static void print_node_memory(FILE *out, const struct subject *subject)
{
    (void)subject;
    fprintf(out,
            "Node 0 MemTotal:       %8llu kB\nNode 0 MemFree:        %8llu kB\n"
            "Node 0 MemUsed:        %8llu kB\nNode 0 HugePages_Total:     0\n"
            "Node 0 HugePages_Free:      0\n",
            MODEL_MEMORY_BYTES / KIB, MODEL_FREE_MEMORY_BYTES / KIB,
            (MODEL_MEMORY_BYTES - MODEL_FREE_MEMORY_BYTES) / KIB);
}

static void print_core_link(FILE *out, const struct subject *subject)
{
    fprintf(out, "../../cpu/cpu%d", subject->core);
}

static const struct synthetic_entry node_entries[] = {
    FIXED("has_cpu", "0\n"),
    FIXED("has_memory", "0\n"),
    FIXED("has_normal_memory", "0\n"),
    DIRECTORY("node0", {"cpu", S_IFLNK | 0777, &core_numbering, .print = print_core_link},
              PRINTED("cpulist", print_core_list), PRINTED("cpumap", print_core_mask),
              FIXED("distance", "10\n"), EMPTY_DIRECTORY("hugepages"),
              PRINTED("meminfo", print_node_memory)),
    FIXED("online", "0\n"),
    FIXED("possible", "0\n"),
    {0},
};

static const struct synthetic_entry system_entries[] = {
    DIRECTORY("clocksource", DIRECTORY("clocksource0", FIXED("available_clocksource", "tsc \n"),
                                       FIXED("current_clocksource", "tsc\n"))),
    DIRECTORY_OF("cpu", cpu_entries),
    DIRECTORY_OF("node", node_entries),
    ABSENT("memory"),
    {0},
};

static const struct synthetic_entry huge_page_entries[] = {
    FIXED("defrag", "always defer defer+madvise [madvise] never\n"),
    FIXED("enabled", "always [madvise] never\n"),
    FIXED("hpage_pmd_size", "2097152\n"),
    DIRECTORY("khugepaged", FIXED("defrag", "1\n"), FIXED("max_ptes_none", "511\n")),
    ABSENT("hugepages-2048kB"),
    FIXED("shmem_enabled", "always within_size advise [never] deny force\n"),
    {0},
};

static const struct synthetic_entry loopback_entries[] = {
    FIXED("address", "00:00:00:00:00:00\n"),
    FIXED("flags", "0x9\n"),
    FIXED("ifindex", "1\n"),
    FIXED("mtu", LINE_OF(MODEL_LOOPBACK_MTU)),
    FIXED("operstate", "unknown\n"),
    FIXED("type", "772\n"),
    {0},
};

const struct synthetic_entry sys_entries[] = {
    EMPTY_DIRECTORY("block"),
    DIRECTORY("class", EMPTY_DIRECTORY("block"),
              DIRECTORY("net", DIRECTORY_OF("lo", loopback_entries)), ABSENT("dmi"), ABSENT("drm"),
              ABSENT("infiniband"), ABSENT("powercap"), ABSENT("hwmon"), ABSENT("power_supply"),
              ABSENT("thermal")),
    DIRECTORY("dev", EMPTY_DIRECTORY("block"), EMPTY_DIRECTORY("char")),
    DIRECTORY("devices", DIRECTORY_OF("system", system_entries), EMPTY_DIRECTORY("virtual"),
              ABSENT("cpu"), ABSENT("cpu_atom"), ABSENT("cpu_core"), ABSENT("power")),
    DIRECTORY("fs", EMPTY_DIRECTORY("cgroup"), ABSENT("selinux"), ABSENT("smackfs")),
    DIRECTORY("kernel",
              DIRECTORY("mm", EMPTY_DIRECTORY("hugepages"),
                        DIRECTORY_OF("transparent_hugepage", huge_page_entries)),
              ABSENT("debug"), ABSENT("security"), ABSENT("tracing")),
    EMPTY_DIRECTORY("bus"),
    ABSENT("firmware"),
    ABSENT("hypervisor"),
    ABSENT("module"),
    {0},
};
