/* Starting, ending and waiting for processes and threads; their ids, groups and sessions. */
#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <sys/times.h>

#include "engine/io/descriptors.h"
#include "engine/io/directories.h"
#include "engine/io/pidfd.h"
#include "engine/lifecycle/lifecycle.h"
#include "engine/linux/handlers.h"
#include "engine/linux/sized_struct.h"
#include "engine/linux/time_values.h"
#include "engine/machine/model.h"
#include "engine/memory/layout.h"
#include "engine/task/family.h"
#include "engine/task/job_control.h"

#define NAMESPACE_FLAGS                                                                            \
    (CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID |  \
     CLONE_NEWNET | CLONE_NEWTIME)
#define CHILD_KINDS (__WNOTHREAD | __WCLONE | __WALL)

enum {
    WAIT_FOR_PIDFD = 3
};

static long clone_checked(const struct clone_request *request)
{
    uint64_t flags = request->flags;

    if (((flags & CLONE_THREAD) && (!(flags & CLONE_SIGHAND) || (flags & CLONE_PIDFD))) ||
        ((flags & CLONE_SIGHAND) && (!(flags & CLONE_VM) || (flags & CLONE_CLEAR_SIGHAND))))
        return -EINVAL;
    if ((flags & NAMESPACE_FLAGS) || ((flags & CLONE_SETTLS) && request->tls >= LAYOUT_USER_END))
        return -EPERM;
    return process_clone(request);
}

long sys_clone(uint32_t flags, guest_addr stack, guest_addr parent_tid, guest_addr child_tid,
               guest_addr tls)
{
    int signal = flags & CSIGNAL;

    if ((flags & CLONE_PIDFD) && (flags & (CLONE_PARENT_SETTID | CLONE_DETACHED)))
        return -EINVAL;
    return clone_checked(&(struct clone_request){
        .flags = flags & ~CSIGNAL,
        .exit_signal = signal <= SIGNAL_COUNT ? signal : 0,
        .stack = stack,
        .tls = tls,
        .parent_tid = parent_tid,
        .child_tid = child_tid,
        .pidfd = parent_tid,
    });
}

long sys_clone3(guest_addr address, size_t size)
{
    const uint64_t known = (UINT32_MAX & ~(CSIGNAL | CLONE_DETACHED)) | CLONE_NEWTIME |
                           CLONE_CLEAR_SIGHAND | CLONE_INTO_CGROUP;
    struct clone_args arguments;
    long error =
        sized_struct_copy_in(address, size, CLONE_ARGS_SIZE_VER0, &arguments, sizeof arguments);

    if (error)
        return error;
    if ((arguments.flags & ~known) || arguments.exit_signal > SIGNAL_COUNT ||
        ((arguments.flags & (CLONE_THREAD | CLONE_PARENT)) && arguments.exit_signal) ||
        !arguments.stack != !arguments.stack_size || !arguments.set_tid != !arguments.set_tid_size)
        return -EINVAL;
    if (arguments.set_tid || (arguments.flags & CLONE_INTO_CGROUP))
        return -EPERM;
    return clone_checked(&(struct clone_request){
        .flags = arguments.flags,
        .exit_signal = arguments.exit_signal,
        .stack = arguments.stack + arguments.stack_size,
        .tls = arguments.tls,
        .parent_tid = arguments.parent_tid,
        .child_tid = arguments.child_tid,
        .pidfd = arguments.pidfd,
    });
}

long sys_fork(void)
{
    return sys_clone(SIGCHLD, 0, 0, 0, 0);
}

long sys_vfork(void)
{
    return sys_clone(CLONE_VM | CLONE_VFORK | SIGCHLD, 0, 0, 0, 0);
}

long sys_unshare(uint32_t flags)
{
    const uint32_t whole_process = CLONE_THREAD | CLONE_SIGHAND | CLONE_VM;

    if ((flags & ~(NAMESPACE_FLAGS | whole_process | CLONE_FILES | CLONE_FS | CLONE_SYSVSEM)) ||
        ((flags & whole_process) && current->process->thread_count > 1))
        return -EINVAL;
    if (flags & NAMESPACE_FLAGS)
        return -EPERM;
    if (flags & CLONE_FILES)
        descriptors_unshare();
    if (flags & CLONE_FS) {
        struct directories *shared = current->directories;

        current->directories = directories_copy(shared);
        directories_release(shared);
    }
    return 0;
}

long sys_exit(int status)
{
    thread_exit(W_EXITCODE(status & 0xff, 0));
}

long sys_exit_group(int status)
{
    if (!current->schedule.dying)
        process_kill(current->process, W_EXITCODE(status & 0xff, 0));
    return sys_exit(status);
}

long sys_set_tid_address(guest_addr address)
{
    current->clear_tid_address = address;
    return current->tid;
}

static long write_usage(guest_addr address, struct usage usage)
{
    struct rusage value = {
        .ru_utime = time_to_timeval(usage.user_ns),
        .ru_stime = time_to_timeval(usage.system_ns),
        .ru_maxrss = usage.user_ns + usage.system_ns ? MODEL_RESIDENT_BYTES / KIB : 0,
        .ru_nvcsw = usage.switches,
        .ru_nivcsw = usage.preemptions,
    };

    return guest_copy_out(address, &value, sizeof value);
}

long sys_getrusage(int who, guest_addr address)
{
    switch (who) {
    case RUSAGE_SELF:
        return write_usage(address, process_usage(current->process));
    case RUSAGE_CHILDREN:
        return write_usage(address, current->process->children_usage);
    case RUSAGE_THREAD:
        return write_usage(address, thread_usage(current));
    default:
        return -EINVAL;
    }
}

long sys_times(guest_addr address)
{
    struct usage own = process_usage(current->process), children = current->process->children_usage;
    struct tms value = {usage_clock_ticks(own.user_ns), usage_clock_ticks(own.system_ns),
                        usage_clock_ticks(children.user_ns), usage_clock_ticks(children.system_ns)};

    if (address && !guest_write(address, &value, sizeof value))
        return -EFAULT;
    return usage_clock_ticks(clock_monotonic_ns());
}

long sys_wait4(int pid, guest_addr status, int options, guest_addr usage)
{
    struct child_request request = {P_PID, pid, options | WEXITED};
    struct child_report report;

    if (options & ~(WNOHANG | WUNTRACED | WCONTINUED | CHILD_KINDS))
        return -EINVAL;
    if (pid == INT32_MIN)
        return -ESRCH;
    if (pid <= 0) {
        request.kind = pid == -1 ? P_ALL : P_PGID;
        request.id = pid ? -pid : current->process->group_id;
    }
    long result = process_wait(&request, &report);

    if (result <= 0)
        return result;
    if ((status && !guest_write(status, &report.wait_status, sizeof(int))) ||
        (usage && write_usage(usage, report.usage)))
        return -EFAULT;
    return result;
}

static long wait_for_pidfd(struct child_request request, struct child_report *report)
{
    struct file *file = descriptor_file(request.id);
    struct process *process = pidfd_process(file);
    bool must_not_block = process && (file->flags & O_NONBLOCK) && !(request.options & WNOHANG);

    if (!process)
        return -EBADF;
    if (process->state == PROCESS_REAPED)
        return -ECHILD;
    request = (struct child_request){P_PID, process->pid,
                                     request.options | (must_not_block ? WNOHANG : 0)};
    long result = process_wait(&request, report);

    return result == 0 && must_not_block ? -EAGAIN : result;
}

long sys_waitid(uint32_t kind, int id, guest_addr info, int options, guest_addr usage)
{
    const int events = WEXITED | WSTOPPED | WCONTINUED;
    struct child_request request = {kind, id, options};
    struct child_report report = {0};

    if ((options & ~(events | WNOHANG | WNOWAIT | CHILD_KINDS)) || !(options & events) ||
        kind > WAIT_FOR_PIDFD || (kind != P_ALL && id < 0) || (kind == P_PID && id == 0))
        return -EINVAL;
    if (kind == P_PGID && id == 0)
        request.id = current->process->group_id;
    long result =
        kind == WAIT_FOR_PIDFD ? wait_for_pidfd(request, &report) : process_wait(&request, &report);

    if ((result > 0 && usage && write_usage(usage, report.usage)) ||
        (info && !guest_write(info, &report.info, offsetof(siginfo_t, si_status) + sizeof(int))))
        return -EFAULT;
    return MIN(result, 0);
}

long sys_pidfd_open(int pid, uint32_t flags)
{
    struct process *process = process_find(pid) ?: process_find_outside(pid);

    if (pid <= 0 || (flags & ~O_NONBLOCK))
        return -EINVAL;
    if (!process)
        return thread_find(pid) ? -EINVAL : -ESRCH;
    return pidfd_install(process, flags);
}

long sys_pidfd_getfd(int pidfd, int fd, uint32_t flags)
{
    struct process *process = pidfd_process(descriptor_file(pidfd));

    if (flags || !process)
        return flags ? -EINVAL : -EBADF;
    if (process_has_ended(process))
        return -ESRCH;
    if (!credentials_may_inspect(&process->credentials, CAP_SYS_PTRACE) ||
        process_is_outside(process->pid))
        return -EPERM;
    struct file *file = descriptors_get(process_live_thread(process)->descriptors, fd);

    return file ? descriptor_install(file_hold(file), true) : -EBADF;
}

long sys_getpid(void)
{
    return current->process->pid;
}

long sys_getppid(void)
{
    return process_parent_id(current->process);
}

long sys_gettid(void)
{
    return current->tid;
}

long sys_getpgid(int pid)
{
    struct thread *thread = thread_find_or_current(pid);

    if (process_is_outside(pid))
        return pid;
    return thread ? thread->process->group_id : -ESRCH;
}

long sys_getpgrp(void)
{
    return current->process->group_id;
}

long sys_getsid(int pid)
{
    struct thread *thread = thread_find_or_current(pid);

    if (process_is_outside(pid))
        return pid;
    return thread ? thread->process->session_id : -ESRCH;
}

long sys_setpgid(int pid, int group_id)
{
    struct process *self = current->process, *process = pid ? process_find(pid) : self;

    if (group_id < 0 || (!group_id && pid < 0) || (!process && thread_find(pid)))
        return -EINVAL;
    if (!process || (process != self && process->parent != self))
        return -ESRCH;
    if (process->session_id != self->session_id)
        return -EPERM;
    if (process != self && process->has_executed)
        return -EACCES;
    group_id = group_id ? group_id : process->pid;
    if (process->session_id == process->pid ||
        (group_id != process->pid && group_session(group_id) != self->session_id))
        return -EPERM;
    group_join(process, group_id);
    return 0;
}

long sys_setsid(void)
{
    struct process *process = current->process;

    if (group_members(process->pid))
        return -EPERM;
    process->session_id = process->pid;
    group_join(process, process->pid);
    return process->pid;
}
