/* Link counts, sizes and settings in /proc and /sys. */
#include <sys/epoll.h>

#include "file/files.h"
#include "tasks.h"

static void *idle(void *unused)
{
    pause_for_ever();
    return unused;
}

static off_t end_of_file(const char *path)
{
    return lseek(open(path, O_RDONLY), 0, SEEK_END);
}

int main(void)
{
    struct epoll_event event = {.events = EPOLLPRI};
    char path[64];

    EXPECT(status_of("/proc/self/task").st_nlink == 3);
    start_thread(idle, NULL);
    EXPECT(status_of("/proc/self/task").st_nlink == 4);
    EXPECT(epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, open("/proc/self/mountinfo", O_RDONLY),
                     &event) == 0);
    EXPECT(write(open("/proc/self/oom_score_adj", O_WRONLY), "900", 3) == 3);
    EXPECT(holds("/proc/self/oom_score_adj", "900\n"));
    snprintf(path, sizeof path, "/proc/self/fdinfo/%ld", syscall(SYS_pidfd_open, getpid(), 0));
    EXPECT(strtol(strstr(read_file(path), "Pid:") + 4, NULL, 10) == getpid());
    EXPECT(strstr(read_file("/proc/net/snmp"), "Tcp: "));
    EXPECT(end_of_file("/proc/self/cmdline") == 0 &&
           end_of_file("/proc/sys/kernel/osrelease") == 0);
    EXPECT(end_of_file("/sys/devices/system/cpu/online") == 4096);
}
