/* A pseudo-terminal edits lines, echoes, signals its foreground and hangs up. */
#include <pty.h>
#include <termios.h>

#include "channels.h"

/* Linux passes output on in pieces. */
static bool shows(int master, const char *text)
{
    char seen;

    for (; *text; text++)
        if (read(master, &seen, 1) != 1 || seen != *text)
            return false;
    return true;
}

static void editing(int master, int slave)
{
    EXPECT(sends(master, "one\rtwp\177o\n") && shows(master, "one\r\ntwp\b \bo\r\n"));
    EXPECT(receives(slave, "one\n") && receives(slave, "two\n"));
    EXPECT(sends(master, "a bc\027d\004\004") && shows(master, "a bc\b \b\b \bd"));
    EXPECT(receives(slave, "a d") && receives(slave, ""));
    EXPECT(sends(slave, "out\n") && shows(master, "out\r\n"));
}

static void raw_mode(int master, int slave)
{
    struct termios before, modes;

    EXPECT(tcgetattr(slave, &before) == 0);
    modes = before;
    cfmakeraw(&modes);
    EXPECT(tcsetattr(slave, TCSANOW, &modes) == 0);
    EXPECT(sends(master, "\003\r") && receives(slave, "\003\r") && events_now(master) == POLLOUT);
    modes.c_cc[VMIN] = 0;
    modes.c_cc[VTIME] = 1;
    EXPECT(tcsetattr(slave, TCSANOW, &modes) == 0 && receives(slave, ""));
    EXPECT(tcsetattr(slave, TCSANOW, &before) == 0);
}

static void jobs(void)
{
    int master;
    pid_t child = forkpty(&master, NULL, NULL, NULL);

    if (child == 0) {
        hold_signal(SIGINT);
        hold_signal(SIGWINCH);
        hold_signal(SIGHUP);
        EXPECT(tcgetpgrp(0) == getpid() && sends(open("/dev/tty", O_WRONLY), "1"));
        EXPECT(signal_arrived(SIGWINCH, PATIENCE_MS, NULL));
        EXPECT(signal_arrived(SIGINT, PATIENCE_MS, NULL) && sends(1, "2"));
        EXPECT(signal_arrived(SIGHUP, PATIENCE_MS, NULL));
        _exit(0);
    }
    EXPECT(shows(master, "1") && tcgetpgrp(master) == child);
    EXPECT(ioctl(master, TIOCSWINSZ, &(struct winsize){30, 100, 0, 0}) == 0);
    EXPECT(sends(master, "\003"));
    for (char seen = 0; seen != '2';)
        EXPECT(read(master, &seen, 1) == 1);
    close(master);
    expect_success(child);
}

int main(void)
{
    int master, slave;
    char byte;

    if (openpty(&master, &slave, NULL, NULL, NULL))
        skip("this host has no pseudo-terminals");
    EXPECT(isatty(slave) && ttyname(slave) && strcmp(ttyname(slave), ptsname(master)) == 0);
    editing(master, slave);
    raw_mode(master, slave);
    EXPECT(sends(slave, "last") && close(slave) == 0 && shows(master, "last"));
    EXPECT_ERROR(read(master, &byte, 1), EIO);
    jobs();
    return 0;
}
