#include "engine/fs/terminal.h"

#include <asm/termbits.h>
#include <string.h>
#include <sys/ioctl.h>

#include "engine/fs/host.h"
#include "engine/fs/host_file.h"
#include "engine/io/channel.h"
#include "engine/machine/model.h"
#include "engine/memory/shared.h"
#include "engine/task/process.h"
#include "engine/tty/line_discipline.h"

static RUN_SHARED struct {
    bool changed;
    int host_fd;
    struct termios2 real_modes, shown_modes;
    int foreground_group; /* 0 until it is set */
} terminal;

static long set_modes(int host_fd, guest_addr argument, size_t size)
{
    struct termios2 wanted = terminal_default_modes;

    if (!guest_read(argument, &wanted, size))
        return -EFAULT;
    if (!terminal.changed && ioctl(host_fd, TCGETS2, &terminal.real_modes) < 0)
        return -errno;
    terminal.host_fd = host_fd;
    terminal.changed = true;
    terminal.shown_modes = wanted;
    if (memcmp(&wanted, &terminal_default_modes, sizeof(struct termios)) == 0)
        wanted = terminal.real_modes;
    /* The line's speed and framing stay the real ones. */
    wanted.c_cflag = terminal.real_modes.c_cflag;
    ioctl(host_fd, TCSETS, &wanted);
    return 0;
}

long terminal_ioctl(int host_fd, uint32_t request, guest_addr argument)
{
    static const struct winsize size = {MODEL_TERMINAL_ROWS, MODEL_TERMINAL_COLUMNS, 0, 0};
    const struct termios2 *modes =
        terminal.changed ? &terminal.shown_modes : &terminal_default_modes;
    int waiting = 0;

    switch (request) {
    case TCGETS:
        return guest_copy_out(argument, modes, sizeof(struct termios));
    case TCGETS2:
        return guest_copy_out(argument, modes, sizeof *modes);
    case TCSETS:
    case TCSETSW:
    case TCSETSF:
        return set_modes(host_fd, argument, sizeof(struct termios));
    case TCSETS2:
    case TCSETSW2:
    case TCSETSF2:
        return set_modes(host_fd, argument, sizeof *modes);
    case TIOCGWINSZ:
        return guest_copy_out(argument, &size, sizeof size);
    case TIOCGPGRP:
        return channel_put_int(argument, terminal.foreground_group ?: MODEL_PARENT_PID);
    case TIOCSPGRP:
        return guest_copy_in(argument, &terminal.foreground_group, sizeof(int));
    case TIOCGSID:
        return channel_put_int(argument, MODEL_PARENT_PID);
    case FIONREAD:
        ioctl(host_fd, FIONREAD, &waiting);
        return channel_put_int(argument, waiting);
    case TIOCOUTQ:
    case TIOCGETD:
        return channel_put_int(argument, 0);
    case TIOCSWINSZ:
    case TIOCNOTTY:
    case TCFLSH:
    case TCSBRK:
    case TCXONC:
        return 0;
    case TIOCSCTTY:
    case TIOCSTI:
        return -EPERM;
    default:
        return host_file_unknown_ioctl(request);
    }
}

void terminal_finish(void)
{
    if (terminal.changed)
        ioctl(terminal.host_fd, TCSETS, &terminal.real_modes);
}
