/* /proc/sys: the virtual kernel's settings. Those that the engine does not act on have Linux's
 * defaults. */
#include "engine/fs/synthetic/tables.h"
#include "engine/machine/entropy.h"
#include "engine/machine/model.h"

static void print_uuid(FILE *out, const struct subject *subject)
{
    uint64_t high = entropy_word(), low = entropy_word();

    (void)subject;
    fprintf(out, "%08lx-%04lx-4%03lx-%04lx-%012lx\n", high >> 32, high >> 16 & 0xffff, high & 0xfff,
            0x8000 | low >> 50, low & 0xffffffffffff);
}

static void print_pipe_limit(FILE *out, const struct subject *subject)
{
    (void)subject;
    fprintf(out, "%llu\n", MODEL_PIPE_MAX_BYTES);
}

static const struct synthetic_entry fs_entries[] = {
    FIXED("aio-max-nr", "65536\n"),
    FIXED("aio-nr", "0\n"),
    FIXED("file-max", "9223372036854775807\n"),
    DIRECTORY("inotify", FIXED("max_queued_events", LINE_OF(MODEL_INOTIFY_EVENTS)),
              FIXED("max_user_instances", LINE_OF(MODEL_INOTIFY_INSTANCES)),
              FIXED("max_user_watches", LINE_OF(MODEL_INOTIFY_WATCHES))),
    FIXED("nr_open", LINE_OF(MODEL_OPEN_FILES_CEILING)),
    PRINTED("pipe-max-size", print_pipe_limit),
    FIXED("protected_symlinks", "1\n"),
    FIXED("suid_dumpable", "0\n"),
    ABSENT("binfmt_misc"),
    {0},
};

static const struct synthetic_entry kernel_entries[] = {
    FIXED("cap_last_cap", LINE_OF(CAP_CHECKPOINT_RESTORE)),
    FIXED("core_pattern", "core\n"),
    FIXED("core_uses_pid", "0\n"),
    FIXED("domainname", MODEL_DOMAIN_NAME "\n"),
    FIXED("hostname", MODEL_HOST_NAME "\n"),
    FIXED("msgmax", LINE_OF(MODEL_MESSAGE_BYTES)),
    FIXED("msgmnb", LINE_OF(MODEL_MESSAGE_QUEUE_BYTES)),
    FIXED("msgmni", LINE_OF(MODEL_MESSAGE_QUEUES)),
    FIXED("ngroups_max", LINE_OF(MODEL_GROUP_LIMIT)),
    ABSENT("nmi_watchdog"),
    FIXED("osrelease", MODEL_KERNEL_RELEASE "\n"),
    FIXED("ostype", "Linux\n"),
    FIXED("overflowgid", "65534\n"),
    FIXED("overflowuid", "65534\n"),
    FIXED("perf_event_paranoid", "2\n"),
    FIXED("pid_max", LINE_OF(MODEL_PID_LIMIT)),
    DIRECTORY("random", FIXED("boot_id", "57ead157-ead1-457e-ad15-7ead157ead15\n"),
              FIXED("entropy_avail", "256\n"), FIXED("poolsize", "256\n"),
              PRINTED("uuid", print_uuid)),
    FIXED("randomize_va_space", "2\n"),
    FIXED("sem", TEXT_OF(MODEL_SEMAPHORES_PER_SET) "\t1024000000\t" TEXT_OF(
                     MODEL_SEMAPHORE_OPERATIONS) "\t" LINE_OF(MODEL_SEMAPHORE_SETS)),
    FIXED("shmall", "18446744073692774399\n"),
    FIXED("shmmax", "18446744073692774399\n"),
    FIXED("shmmni", LINE_OF(MODEL_SHM_SEGMENTS)),
    FIXED("threads-max", LINE_OF(MODEL_THREAD_LIMIT)),
    FIXED("version", MODEL_KERNEL_VERSION "\n"),
    ABSENT("numa_balancing"),
    ABSENT("yama"),
    {0},
};

static const struct synthetic_entry net_entries[] = {
    DIRECTORY("core", FIXED("rmem_default", LINE_OF(MODEL_SOCKET_BUFFER_BYTES)),
              FIXED("rmem_max", LINE_OF(MODEL_SOCKET_BUFFER_BYTES)),
              FIXED("somaxconn", LINE_OF(MODEL_LISTEN_BACKLOG)),
              FIXED("wmem_default", LINE_OF(MODEL_SOCKET_BUFFER_BYTES)),
              FIXED("wmem_max", LINE_OF(MODEL_SOCKET_BUFFER_BYTES))),
    DIRECTORY("ipv4",
              FIXED("ip_local_port_range", TEXT_OF(MODEL_FIRST_PORT) "\t" LINE_OF(MODEL_LAST_PORT)),
              FIXED("tcp_fastopen", "0\n"),
              FIXED("tcp_max_syn_backlog", LINE_OF(MODEL_LISTEN_BACKLOG))),
    DIRECTORY("ipv6", FIXED("bindv6only", "0\n"),
              DIRECTORY("conf", DIRECTORY("all", FIXED("disable_ipv6", "0\n")))),
    ABSENT("mptcp"),
    {0},
};

static const struct synthetic_entry vm_entries[] = {
    FIXED("max_map_count", "65530\n"),
    FIXED("min_free_kbytes", "67584\n"),
    FIXED("mmap_min_addr", "65536\n"),
    FIXED("nr_hugepages", "0\n"),
    FIXED("overcommit_memory", "0\n"),
    FIXED("overcommit_ratio", "50\n"),
    FIXED("swappiness", "60\n"),
    FIXED("zone_reclaim_mode", "0\n"),
    {0},
};

const struct synthetic_entry proc_sys_entries[] = {
    DIRECTORY_OF("fs", fs_entries),
    DIRECTORY_OF("kernel", kernel_entries),
    DIRECTORY_OF("net", net_entries),
    DIRECTORY_OF("vm", vm_entries),
    ABSENT("crypto"),
    {0},
};
