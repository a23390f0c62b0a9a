/* Actions, masks, and sending and awaiting signals. */
#include <errno.h>
#include <fcntl.h>

#include "engine/fs/synthetic/synthetic.h"
#include "engine/io/descriptors.h"
#include "engine/io/pidfd.h"
#include "engine/io/signalfd.h"
#include "engine/linux/handlers.h"
#include "engine/linux/signal_frame.h"
#include "engine/linux/time_values.h"
#include "engine/task/family.h"
#include "engine/task/job_control.h"
#include "engine/task/signal.h"

/* With SA_EXPOSE_TAGBITS and SA_RESTORER. Linux clears the rest, so that programs can probe. */
#define KNOWN_ACTION_FLAGS                                                                         \
    (SA_NOCLDSTOP | SA_NOCLDWAIT | SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER |             \
     SA_RESETHAND | 0x800 | 0x04000000)

enum {
    KEPT_INFO_BYTES = 48 /* of a siginfo_t that a program queues */
};

static long read_mask(guest_addr address, size_t size, uint64_t *mask)
{
    return size == sizeof *mask ? guest_copy_in(address, mask, sizeof *mask) : -EINVAL;
}

long sys_rt_sigaction(int number, guest_addr new_address, guest_addr old_address, size_t mask_size)
{
    struct signal_action action;

    if (mask_size != sizeof(uint64_t))
        return -EINVAL;
    if (new_address && !guest_read(new_address, &action, sizeof action))
        return -EFAULT;
    if (number < 1 || number > SIGNAL_COUNT ||
        (new_address && (SIGNAL_BIT(number) & SIGNALS_UNBLOCKABLE)))
        return -EINVAL;
    struct signal_action old = current->process->signals.handlers->actions[number];

    if (new_address) {
        action.flags &= KNOWN_ACTION_FLAGS;
        action.mask &= ~SIGNALS_UNBLOCKABLE;
        signal_set_action(number, &action);
    }
    return old_address ? guest_copy_out(old_address, &old, sizeof old) : 0;
}

long sys_rt_sigprocmask(int how, guest_addr new_address, guest_addr old_address, size_t size)
{
    uint64_t old = current->signals.blocked, mask;

    if (size != sizeof mask)
        return -EINVAL;
    if (new_address) {
        if (!guest_read(new_address, &mask, sizeof mask))
            return -EFAULT;
        if (how == SIG_BLOCK)
            mask |= old;
        else if (how == SIG_UNBLOCK)
            mask = old & ~mask;
        else if (how != SIG_SETMASK)
            return -EINVAL;
        signal_set_mask(mask);
    }
    return old_address ? guest_copy_out(old_address, &old, sizeof old) : 0;
}

long sys_rt_sigpending(guest_addr address, size_t size)
{
    uint64_t mask = signal_pending(current) & current->signals.blocked;

    return size <= sizeof mask ? guest_copy_out(address, &mask, size) : -EINVAL;
}

long sys_rt_sigreturn(void)
{
    if (signal_frame_pop())
        return cpu_result(thread_cpu(current));
    siginfo_t fault = signal_info(SIGSEGV, SI_KERNEL);

    signal_force(&fault);
    return 0;
}

long sys_sigaltstack(guest_addr new_address, guest_addr old_address)
{
    struct signal_stack old = signal_stack_get(), stack;

    if (new_address) {
        long error =
            guest_read(new_address, &stack, sizeof stack) ? signal_stack_set(&stack) : -EFAULT;

        if (error)
            return error;
    }
    return old_address ? guest_copy_out(old_address, &old, sizeof old) : 0;
}

long sys_pause(void)
{
    while (wait_block(NO_DEADLINE, "a signal") == 0)
        continue;
    return -ERESTARTNOHAND;
}

long sys_rt_sigsuspend(guest_addr address, size_t size)
{
    uint64_t mask;
    long error = read_mask(address, size, &mask);

    if (error)
        return error;
    signal_mask_during_call(mask);
    return sys_pause();
}

long sys_rt_sigtimedwait(guest_addr mask_address, guest_addr info_address, guest_addr timeout,
                         size_t size)
{
    int64_t deadline_ns;
    uint64_t mask;
    siginfo_t info;
    long error = read_mask(mask_address, size, &mask);
    bool found;

    if (error || (error = time_relative_deadline(timeout, &deadline_ns)))
        return error;
    current->signals.awaited = mask &= ~SIGNALS_UNBLOCKABLE;
    while (!(found = signal_take(mask, &info)) && !error)
        error = wait_on(signal_arrivals(current->process), deadline_ns, "a signal");
    current->signals.awaited = 0;
    if (!found)
        return error == -ETIMEDOUT ? -EAGAIN : -EINTR;
    if (info_address && !guest_write(info_address, &info, sizeof info))
        return -EFAULT;
    return info.si_signo;
}

long sys_signalfd4(int fd, guest_addr address, size_t size, int flags)
{
    uint64_t mask;
    long error = flags & ~(O_CLOEXEC | O_NONBLOCK) ? -EINVAL : read_mask(address, size, &mask);

    if (error)
        return error;
    struct file *file = fd == -1 ? signalfd_create(flags & O_NONBLOCK) : descriptor_file(fd);

    if ((error = file ? signalfd_set_mask(file, mask) : -EBADF))
        return error;
    return fd == -1 ? descriptor_install(file, flags & O_CLOEXEC) : fd;
}

long sys_signalfd(int fd, guest_addr address, size_t size)
{
    return sys_signalfd4(fd, address, size, 0);
}

static long check_permission(const struct process *target, int number)
{
    const struct credentials *own = &current->process->credentials, *other = &target->credentials;

    if (number < 0 || number > SIGNAL_COUNT)
        return -EINVAL;
    if (own->euid == other->suid || own->euid == other->uid || own->uid == other->suid ||
        own->uid == other->uid || credentials_capable(CAP_KILL) ||
        (number == SIGCONT && target->session_id == current->process->session_id))
        return 0;
    return -EPERM;
}

/* Signal 0 only asks whether one could be sent. */
static long send_to_process_of(struct thread *thread, const siginfo_t *info)
{
    long error = thread ? check_permission(thread->process, info->si_signo) : -ESRCH;

    return error || !info->si_signo ? error : signal_send_preferring(thread, info);
}

static long send_to_thread(int pid, int tid, const siginfo_t *info)
{
    struct thread *thread = thread_find(tid);

    if (!thread || (pid && thread->process->pid != pid))
        return -ESRCH;
    long error = check_permission(thread->process, info->si_signo);

    return error || !info->si_signo ? error : signal_send_to_thread(thread, info);
}

static long send_to_group(int group_id, const siginfo_t *info)
{
    struct list *members = group_members(group_id);
    long result = -ESRCH;

    if (members) {
        LIST_FOR_EACH(struct process, member, members, in_group) {
            long error = send_to_process_of(member->leader, info);

            result = result ? error : 0;
        }
    }
    return result;
}

/* Every process of the run but the caller: nothing outside it is ever signalled. */
static long send_to_all(const siginfo_t *info)
{
    long result = -ESRCH;

    LIST_FOR_EACH(struct process, process, process_list(), in_run)
        if (process != current->process)
            result = send_to_process_of(process->leader, info) == -EINVAL ? -EINVAL : 0;
    return result;
}

long sys_kill(int pid, int number)
{
    siginfo_t info = signal_info_from(current->process, number, SI_USER);

    if (process_is_outside(pid))
        return number ? -EPERM : 0;
    if (pid > 0 || pid == INT32_MIN)
        return send_to_process_of(thread_find(pid), &info);
    if (pid == -1)
        return send_to_all(&info);
    return send_to_group(pid ? -pid : current->process->group_id, &info);
}

long sys_tkill(int tid, int number)
{
    siginfo_t info = signal_info_from(current->process, number, SI_TKILL);

    return tid > 0 ? send_to_thread(0, tid, &info) : -EINVAL;
}

long sys_tgkill(int pid, int tid, int number)
{
    siginfo_t info = signal_info_from(current->process, number, SI_TKILL);

    return pid > 0 && tid > 0 ? send_to_thread(pid, tid, &info) : -EINVAL;
}

/* A program may pose as the kernel, or as `kill`, only to itself. */
static long read_info(guest_addr address, int number, int target_id, siginfo_t *info)
{
    *info = signal_info(0, 0);
    if (!guest_read(address, info, KEPT_INFO_BYTES))
        return -EFAULT;
    info->si_signo = number;
    if ((info->si_code >= 0 || info->si_code == SI_TKILL) && target_id != current->tid)
        return -EPERM;
    return 0;
}

long sys_rt_sigqueueinfo(int pid, int number, guest_addr address)
{
    siginfo_t info;
    long error = read_info(address, number, pid, &info);

    return error ? error : send_to_process_of(thread_find(pid), &info);
}

long sys_rt_tgsigqueueinfo(int pid, int tid, int number, guest_addr address)
{
    siginfo_t info;
    long error = pid > 0 && tid > 0 ? read_info(address, number, tid, &info) : -EINVAL;

    return error ? error : send_to_thread(pid, tid, &info);
}

/* A directory /proc/PID serves as well as a pidfd. Returns 0 or -EBADF. */
static long find_leader(int fd, struct thread **leader)
{
    const struct file *file = descriptor_file(fd);
    const struct process *process = pidfd_process(file);
    const struct synthetic *found = file ? synthetic_of_file(file) : NULL;

    if (process)
        *leader = process->leader;
    else if (found && found->subject.pid && !found->subject.tid && found->entry->numbering &&
             S_ISDIR(file->mode))
        *leader = thread_find(found->subject.pid);
    else
        return -EBADF;
    return 0;
}

long sys_pidfd_send_signal(int fd, int number, guest_addr address, uint32_t flags)
{
    siginfo_t info = signal_info_from(current->process, number, SI_USER);
    struct thread *leader = NULL;
    long error = flags ? -EINVAL : find_leader(fd, &leader);

    if (!error && leader && address)
        error = read_info(address, number, leader->tid, &info);
    return error ? error : send_to_process_of(leader, &info);
}
