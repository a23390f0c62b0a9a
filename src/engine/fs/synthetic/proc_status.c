#include "engine/fs/synthetic/proc_status.h"

#include "engine/io/descriptors.h"
#include "engine/io/directories.h"
#include "engine/machine/model.h"
#include "engine/task/signal.h"

enum {
    BASE_PRIORITY = 20,
};

static long clock_ticks_of(int64_t duration_ns)
{
    return duration_ns / (NS_PER_SECOND / MODEL_CLOCK_TICKS_PER_SECOND);
}

static struct usage usage_of(const struct subject *subject, const struct thread *thread)
{
    return subject->tid ? thread_usage(thread) : process_usage(thread->process);
}

static uint64_t virtual_bytes(const struct thread *thread)
{
    return thread->process->image ? memory_virtual_bytes(thread) : 0;
}

static uint64_t resident_bytes(const struct thread *thread)
{
    return thread->process->image ? MODEL_RESIDENT_BYTES : 0;
}

void print_task_stat(FILE *out, const struct subject *subject)
{
    static const struct image no_image;
    const struct thread *thread = subject_thread(subject);

    if (!thread)
        return;
    const struct process *process = thread->process;
    const struct image *image = process->image ?: &no_image;
    struct usage usage = usage_of(subject, thread);

    fprintf(out, "%d (%s) %c %d %d %d 0 -1 0 0 0 0 0 ", thread->tid, thread->name,
            thread_state(thread), process_parent_id(process), process->group_id,
            process->session_id);
    fprintf(out, "%ld %ld %ld %ld %d %d %d 0 %ld ", clock_ticks_of(usage.user_ns),
            clock_ticks_of(usage.system_ns), clock_ticks_of(process->children_usage.user_ns),
            clock_ticks_of(process->children_usage.system_ns), BASE_PRIORITY + thread->policy.nice,
            thread->policy.nice, MAX(process->thread_count, 1), clock_ticks_of(thread->start_ns));
    fprintf(out, "%lu %llu %lu %lu %lu %lu 0 0 ", virtual_bytes(thread),
            resident_bytes(thread) / PAGE_BYTES, process->limits[RLIMIT_RSS].rlim_cur,
            image->code_start, image->code_end, image->stack_start);
    fprintf(out, "%lu %lu %lu %lu 0 0 0 %d %u %d %d 0 0 0 0 0 0 ",
            thread->signals.pending.mask & INT32_MAX, thread->signals.blocked & INT32_MAX,
            signal_ignored_mask(process) & INT32_MAX, signal_caught_mask(process) & INT32_MAX,
            process->exit_signal, thread_core(thread), thread->policy.priority,
            thread->policy.policy);
    fprintf(out, "%lu %lu %lu %lu 0\n", image->arguments_start, image->arguments_end,
            image->environment_start, image->environment_end);
}

void print_task_statm(FILE *out, const struct subject *subject)
{
    const struct thread *thread = subject_thread(subject);

    if (thread)
        fprintf(out, "%llu %llu 0 0 0 %llu 0\n", virtual_bytes(thread) / PAGE_BYTES,
                resident_bytes(thread) / PAGE_BYTES, resident_bytes(thread) / PAGE_BYTES);
}

void print_task_schedstat(FILE *out, const struct subject *subject)
{
    const struct thread *thread = subject_thread(subject);

    if (!thread)
        return;
    struct usage usage = thread_usage(thread);

    fprintf(out, "%ld %lu %lu\n", usage.user_ns + usage.system_ns,
            thread->schedule.queued_ticks / MODEL_TICKS_PER_NS,
            usage.switches + usage.preemptions + 1);
}

static const char *state_name(char state)
{
    return state == 'R'   ? "running"
           : state == 'S' ? "sleeping"
           : state == 'D' ? "disk sleep"
           : state == 'T' ? "stopped"
                          : "zombie";
}

static void print_identity(FILE *out, const struct thread *thread)
{
    const struct process *process = thread->process;
    const struct credentials *ids = &process->credentials;

    fprintf(out, "Name:\t%s\n", thread->name);
    if (thread->directories)
        fprintf(out, "Umask:\t%04o\n", thread->directories->umask);
    fprintf(out, "State:\t%c (%s)\nTgid:\t%d\nNgid:\t0\nPid:\t%d\nPPid:\t%d\nTracerPid:\t0\n",
            thread_state(thread), state_name(thread_state(thread)), process->pid, thread->tid,
            process_parent_id(process));
    fprintf(out, "Uid:\t%u\t%u\t%u\t%u\nGid:\t%u\t%u\t%u\t%u\nFDSize:\t%d\nGroups:\t", ids->uid,
            ids->euid, ids->suid, ids->fsuid, ids->gid, ids->egid, ids->sgid, ids->fsgid,
            thread->descriptors ? descriptors_size(thread->descriptors) : 0);
    for (size_t i = 0; i < ids->group_count; i++)
        fprintf(out, "%u ", ids->groups[i]);
    fprintf(out, "\nNStgid:\t%d\nNSpid:\t%d\nNSpgid:\t%d\nNSsid:\t%d\n", process->pid, thread->tid,
            process->group_id, process->session_id);
}

static void print_memory(FILE *out, const struct thread *thread)
{
    uint64_t size = virtual_bytes(thread), resident = resident_bytes(thread);
    const struct {
        const char *label;
        uint64_t bytes;
    } rows[] = {
        {"VmPeak", size},
        {"VmSize", size},
        {"VmLck", 0},
        {"VmPin", 0},
        {"VmHWM", resident},
        {"VmRSS", resident},
        {"RssAnon", resident},
        {"RssFile", 0},
        {"RssShmem", 0},
        {"VmData", resident},
        {"VmStk", MODEL_STACK_BYTES},
        {"VmExe", 0},
        {"VmLib", 0},
        {"VmPTE", 0},
        {"VmSwap", 0},
    };

    for (size_t i = 0; size && i < COUNT_OF(rows); i++)
        fprintf(out, "%s:\t%8llu kB\n", rows[i].label, rows[i].bytes / KIB);
}

void print_task_status(FILE *out, const struct subject *subject)
{
    const struct thread *thread = subject_thread(subject);

    if (!thread)
        return;
    const struct process *process = thread->process;
    const struct credentials *ids = &process->credentials;

    print_identity(out, thread);
    print_memory(out, thread);
    fprintf(out,
            "Threads:\t%d\nSigQ:\t0/%lu\nSigPnd:\t%016lx\nShdPnd:\t%016lx\nSigBlk:\t%016lx\n"
            "SigIgn:\t%016lx\nSigCgt:\t%016lx\n",
            MAX(process->thread_count, 1), process->limits[RLIMIT_SIGPENDING].rlim_cur,
            thread->signals.pending.mask, process->signals.pending.mask, thread->signals.blocked,
            signal_ignored_mask(process), signal_caught_mask(process));
    fprintf(out,
            "CapInh:\t%016lx\nCapPrm:\t%016lx\nCapEff:\t%016lx\nCapBnd:\t%016lx\nCapAmb:\t%016lx\n"
            "NoNewPrivs:\t%d\nSeccomp:\t0\nCpus_allowed:\t",
            ids->inheritable, ids->permitted, ids->effective, ids->bounding, ids->ambient,
            process->options.no_new_privileges);
    cores_print_mask(out, thread->policy.affinity);
    fputs("\nCpus_allowed_list:\t", out);
    cores_print_list(out, thread->policy.affinity);
    fprintf(out,
            "\nMems_allowed:\t00000000,00000001\nMems_allowed_list:\t0\n"
            "voluntary_ctxt_switches:\t%lu\nnonvoluntary_ctxt_switches:\t%lu\n",
            thread_usage(thread).switches, thread_usage(thread).preemptions);
}

static void print_limit(FILE *out, rlim_t limit)
{
    if (limit == RLIM_INFINITY)
        fprintf(out, "%-20s ", "unlimited");
    else
        fprintf(out, "%-20lu ", limit);
}

void print_task_limits(FILE *out, const struct subject *subject)
{
    static const char *const labels[RLIM_NLIMITS][2] = {
        {"cpu time", "seconds"},    {"file size", "bytes"},      {"data size", "bytes"},
        {"stack size", "bytes"},    {"core file size", "bytes"}, {"resident set", "bytes"},
        {"processes", "processes"}, {"open files", "files"},     {"locked memory", "bytes"},
        {"address space", "bytes"}, {"file locks", "locks"},     {"pending signals", "signals"},
        {"msgqueue size", "bytes"}, {"nice priority", ""},       {"realtime priority", ""},
        {"realtime timeout", "us"},
    };
    const struct thread *thread = subject_thread(subject);

    if (!thread)
        return;
    fprintf(out, "%-25s %-20s %-20s %-10s\n", "Limit", "Soft Limit", "Hard Limit", "Units");
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        fprintf(out, "Max %-21s ", labels[i][0]);
        print_limit(out, thread->process->limits[i].rlim_cur);
        print_limit(out, thread->process->limits[i].rlim_max);
        fprintf(out, "%-10s\n", labels[i][1]);
    }
}
