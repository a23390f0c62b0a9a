/* A pseudo-terminal's ioctls, and its part in job control. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "engine/io/channel.h"
#include "engine/io/descriptors.h"
#include "engine/machine/outcome.h"
#include "engine/memory/shared.h"
#include "engine/task/job_control.h"
#include "engine/task/signal.h"
#include "engine/tty/pty_private.h"

static RUN_SHARED struct shared_map by_session;

struct pty *pty_of_session(int session_id)
{
    return shared_map_find(&by_session, session_id, 0);
}

static bool is_controlling(const struct pty *pty)
{
    return pty->session_id == current->process->session_id;
}

long pty_take_control(struct pty *pty)
{
    const struct process *process = current->process;

    if (process->pid != process->session_id)
        return -EPERM;
    if (pty->session_id || pty_of_session(process->session_id))
        return is_controlling(pty) ? 0 : -EPERM;
    pty->session_id = process->session_id;
    pty->foreground_group = process->group_id;
    shared_map_set(&by_session, pty->session_id, 0, pty);
    return 0;
}

static void give_up_control(struct pty *pty)
{
    shared_map_set(&by_session, pty->session_id, 0, NULL);
    pty->session_id = pty->foreground_group = 0;
}

void pty_signal_foreground(const struct pty *pty, int number)
{
    if (number && pty->foreground_group)
        signal_send_to_group(pty->foreground_group,
                             &(siginfo_t){.si_signo = number, .si_code = SI_KERNEL});
}

void pty_hang_up(struct pty *pty)
{
    struct process *leader = pty->session_id ? process_find(pty->session_id) : NULL;

    if (leader) {
        signal_send_to_process(leader, &(siginfo_t){.si_signo = SIGHUP, .si_code = SI_KERNEL});
        signal_send_to_process(leader, &(siginfo_t){.si_signo = SIGCONT, .si_code = SI_KERNEL});
    }
    give_up_control(pty);
}

void pty_session_ended(int session_id)
{
    struct pty *pty = pty_of_session(session_id);

    if (pty) {
        pty_signal_foreground(pty, SIGHUP);
        give_up_control(pty);
    }
}

long pty_check_foreground(const struct pty *pty, int number)
{
    int group_id = current->process->group_id;

    if (!is_controlling(pty) || group_id == pty->foreground_group)
        return 0;
    if ((signal_ignored_mask(current->process) | current->signals.blocked) >> (number - 1) & 1)
        return number == SIGTTIN ? -EIO : 0;
    if (group_is_orphaned(group_id))
        return -EIO;
    signal_send_to_group(group_id, &(siginfo_t){.si_signo = number, .si_code = SI_KERNEL});
    return -ERESTARTSYS;
}

static long set_modes(struct pty *pty, guest_addr argument, size_t size, bool flushes)
{
    struct termios2 modes = pty->discipline.modes;
    long error = pty_check_foreground(pty, SIGTTOU);

    if (error || (error = guest_copy_in(argument, &modes, size)))
        return error;
    if (flushes)
        discipline_flush_input(&pty->discipline);
    discipline_set_modes(&pty->discipline, &modes);
    pty_wake(pty);
    return 0;
}

static long set_size(struct pty *pty, guest_addr argument)
{
    struct winsize size;

    if (!guest_read(argument, &size, sizeof size))
        return -EFAULT;
    if (memcmp(&size, &pty->size, sizeof size) != 0)
        pty_signal_foreground(pty, SIGWINCH);
    pty->size = size;
    return 0;
}

static long set_foreground(struct pty *pty, guest_addr argument)
{
    long error = pty_check_foreground(pty, SIGTTOU);
    int group_id;

    if (error)
        return error == -EIO ? -ENOTTY : error;
    if (!guest_read(argument, &group_id, sizeof group_id))
        return -EFAULT;
    if (group_id < 0)
        return -EINVAL;
    if (!is_controlling(pty))
        return -ENOTTY;
    if (group_session(group_id) != pty->session_id)
        return group_session(group_id) || process_find(group_id) ? -EPERM : -ESRCH;
    pty->foreground_group = group_id;
    return 0;
}

/* What has been written has already arrived, so there is never output to throw away. */
static long flush(const struct pty_end *end, uint64_t which)
{
    if (which != TCIFLUSH && which != TCOFLUSH && which != TCIOFLUSH)
        return -EINVAL;
    if (which != TCOFLUSH && end->is_master)
        packets_clear(&end->pty->discipline.output);
    else if (which != TCOFLUSH)
        discipline_flush_input(&end->pty->discipline);
    pty_wake(end->pty);
    return 0;
}

static long control_flow(struct pty *pty, uint64_t action)
{
    struct line_discipline *discipline = &pty->discipline;

    if (action == TCOOFF || action == TCOON)
        discipline->stopped = action == TCOOFF;
    else if (action == TCIOFF || action == TCION)
        discipline_print(discipline,
                         (char *)&discipline->modes.c_cc[action == TCION ? VSTART : VSTOP], 1);
    else
        return -EINVAL;
    pty_wake(pty);
    return 0;
}

static long master_ioctl(struct pty *pty, uint32_t request, guest_addr argument)
{
    struct file *slave;
    long error;
    int locks;

    switch (request) {
    case TIOCGPTN:
        return channel_put_int(argument, pty->index);
    case TIOCGPTLCK:
        return channel_put_int(argument, pty->locked);
    case TIOCSPTLCK:
        if (!guest_read(argument, &locks, sizeof locks))
            return -EFAULT;
        pty->locked = locks;
        return 0;
    case TIOCGPTPEER:
        error = pty_open_slave(pty->index, argument, &slave);
        return error ? error : descriptor_install(slave, argument & O_CLOEXEC);
    case TIOCSIG:
        if (argument != SIGINT && argument != SIGQUIT && argument != SIGTSTP)
            return -EINVAL;
        pty_signal_foreground(pty, argument);
        return 0;
    case TIOCGPKT:
        return channel_put_int(argument, 0);
    case TIOCPKT:
        caveat(CAVEAT_UNMODELLED_IOCTL, "a pseudo-terminal's packet mode is not modelled");
        return -ENOTTY;
    default:
        return -ENOTTY;
    }
}

static long job_ioctl(const struct pty_end *end, uint32_t request, guest_addr argument)
{
    struct pty *pty = end->pty;

    if (request == TIOCSCTTY)
        return pty_take_control(pty);
    if (request == TIOCSPGRP)
        return set_foreground(pty, argument);
    if (!is_controlling(pty) && (!end->is_master || request == TIOCNOTTY))
        return -ENOTTY;
    if (request == TIOCGPGRP)
        return channel_put_int(argument, pty->foreground_group);
    if (request == TIOCGSID)
        return pty->session_id ? channel_put_int(argument, pty->session_id) : -ENOTTY;
    if (current->process->pid == pty->session_id)
        pty_session_ended(pty->session_id);
    return 0;
}

long pty_ioctl(struct file *file, uint32_t request, guest_addr argument)
{
    const struct pty_end *end = pty_end_of(file);
    struct pty *pty = end->pty;
    struct line_discipline *discipline = &pty->discipline;

    if (pty->master_closed)
        return request == TIOCSPGRP ? -ENOTTY : -EIO;
    switch (request) {
    case TCGETS:
        return guest_copy_out(argument, &discipline->modes, sizeof(struct termios));
    case TCGETS2:
        return guest_copy_out(argument, &discipline->modes, sizeof(struct termios2));
    case TCSETS:
    case TCSETSW:
    case TCSETSF:
        return set_modes(pty, argument, sizeof(struct termios), request == TCSETSF);
    case TCSETS2:
    case TCSETSW2:
    case TCSETSF2:
        return set_modes(pty, argument, sizeof(struct termios2), request == TCSETSF2);
    case TIOCGWINSZ:
        return guest_copy_out(argument, &pty->size, sizeof pty->size);
    case TIOCSWINSZ:
        return set_size(pty, argument);
    case FIONREAD:
        return channel_put_int(argument,
                               (end->is_master ? &discipline->output : &discipline->input)->bytes);
    case TIOCOUTQ:
    case TIOCGETD:
        return channel_put_int(argument, 0);
    case TCFLSH:
        return flush(end, argument);
    case TCXONC:
        return control_flow(pty, argument);
    case TCSBRK:
    case TCSBRKP:
    case TIOCEXCL:
    case TIOCNXCL:
        return 0;
    case TIOCSTI:
        return -EIO;
    case TIOCSCTTY:
    case TIOCNOTTY:
    case TIOCGPGRP:
    case TIOCSPGRP:
    case TIOCGSID:
        return job_ioctl(end, request, argument);
    default:
        return end->is_master ? master_ioctl(pty, request, argument) : -ENOTTY;
    }
}
