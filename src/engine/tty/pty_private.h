/* What pty.c (opening, reading and writing) and pty_control.c (ioctls and jobs) share. */
#pragma once

#include <sys/ioctl.h>

#include "engine/tty/line_discipline.h"
#include "engine/tty/pty.h"

struct pty {
    unsigned index;
    struct stat status; /* of the slave */
    bool locked, master_closed, slave_closed;
    int slave_count;
    int session_id, foreground_group; /* 0 unless it is a controlling terminal */
    struct winsize size;
    struct line_discipline discipline;
    struct wait_queue master_queue, slave_queue;
};

struct pty_end {
    struct file file;
    struct pty *pty;
    bool is_master;
};

static inline struct pty_end *pty_end_of(struct file *file)
{
    return CONTAINER_OF(file, struct pty_end, file);
}

/* Tells both ends what they can now do. */
void pty_wake(struct pty *pty);

struct pty *pty_of_session(int session_id);

/* Makes it the current session's controlling terminal, if both are free. */
long pty_take_control(struct pty *pty);
void pty_hang_up(struct pty *pty);
void pty_signal_foreground(const struct pty *pty, int number);

/* Stops a background job with SIGTTIN or SIGTTOU. Returns 0 if the call may go on. */
long pty_check_foreground(const struct pty *pty, int number);

long pty_ioctl(struct file *file, uint32_t request, guest_addr argument);
