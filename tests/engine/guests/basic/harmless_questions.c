/* Probes that programs make in passing. Each has Linux's answer, and none earns a caveat. */
#include <linux/netlink.h>
#include <linux/random.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "guest.h"

#define F2FS_GET_FEATURES _IOR(0xf5, 12, uint32_t)

static void keep_the_policy(void)
{
    enum {
        KEEP_POLICY = 8,
        KEEP_PARAMETERS = 16
    };
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t rest[9];
    } change = {.size = sizeof change, .flags = KEEP_POLICY, .nice = 19};

    EXPECT(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}) == 0);
    EXPECT(syscall(SYS_sched_setattr, 0, &change, 0) == 0 && sched_getscheduler(0) == SCHED_BATCH);
    change.flags |= KEEP_PARAMETERS;
    change.nice = 0;
    EXPECT(syscall(SYS_sched_setattr, 0, &change, 0) == 0 && nice(0) == 19);
}

int main(void)
{
    int answer;

    EXPECT_ERROR(syscall(1008), ENOSYS);
    EXPECT_ERROR(ioctl(open("database", O_CREAT | O_RDWR, 0600), F2FS_GET_FEATURES, &answer),
                 ENOTTY);
    EXPECT(ioctl(posix_openpt(O_RDWR | O_NOCTTY), TIOCGPKT, &answer) == 0 && answer == 0);
    EXPECT(ioctl(open("/dev/urandom", O_RDONLY), RNDGETENTCNT, &answer) == 0);
    EXPECT(ioctl(open("/proc/meminfo", O_RDONLY), FIONREAD, &answer) == 0);
    EXPECT(socket(AF_NETLINK, SOCK_RAW, NETLINK_KOBJECT_UEVENT) >= 0);
    keep_the_policy();
}
