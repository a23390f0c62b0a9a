/* Names, limits, priorities and affinity are kept and inherited; the machine describes itself. */
// options: --cores 3
#include <sched.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "tasks.h"

static int core;

static void check_inherited(void)
{
    struct rlimit limit;
    char name[16];

    EXPECT(prctl(PR_GET_NAME, name) == 0 && !strcmp(name, "a name that is "));
    EXPECT(getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur == 20);
    EXPECT(getpriority(PRIO_PROCESS, 0) == 19 && sched_getscheduler(0) == SCHED_BATCH);
    EXPECT(sched_getcpu() == core && prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1);
    EXPECT_ERROR(dup2(STDERR_FILENO, 20), EBADF);
}

static void pin_to_last_core(void)
{
    cpu_set_t set;

    EXPECT(sched_getaffinity(0, sizeof set, &set) == 0);
    EXPECT(!under_steady() || CPU_COUNT(&set) == 3);
    for (int i = 0; i < CPU_SETSIZE; i++)
        core = CPU_ISSET(i, &set) ? i : core;
    CPU_ZERO(&set);
    EXPECT_ERROR(sched_setaffinity(0, sizeof set, &set), EINVAL);
    CPU_SET(core, &set);
    EXPECT(sched_setaffinity(0, sizeof set, &set) == 0);
}

static void describes_the_machine(void)
{
    uint64_t first[600] = {0}, second[600] = {0};
    struct utsname names;
    struct sysinfo info;

    EXPECT(uname(&names) == 0 && !strcmp(names.sysname, "Linux") &&
           !strcmp(names.machine, "x86_64"));
    EXPECT(sysinfo(&info) == 0 && info.freeram < info.totalram && info.uptime > 0);
    EXPECT(getrandom(first, sizeof first, 0) == sizeof first);
    EXPECT(getrandom(second, sizeof second, GRND_NONBLOCK) == sizeof second);
    EXPECT(first[0] != second[0] && first[599] != second[599]);
    EXPECT_ERROR(getrandom(first, 1, 0x100), EINVAL);
}

int main(void)
{
    describes_the_machine();
    pin_to_last_core();
    EXPECT(prctl(PR_SET_NAME, "a name that is too long") == 0);
    EXPECT(prctl(PR_SET_TSC, PR_TSC_ENABLE) == 0);
    EXPECT(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    EXPECT_ERROR(prctl(12345), EINVAL);
    EXPECT_ERROR(setrlimit(RLIMIT_NOFILE, &(struct rlimit){30, 20}), EINVAL);
    EXPECT(setrlimit(RLIMIT_NOFILE, &(struct rlimit){20, 30}) == 0);
    EXPECT_ERROR(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){1}), EINVAL);
    EXPECT(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}) == 0);
    EXPECT(setpriority(PRIO_PROCESS, 0, 100) == 0);
    EXPECT(run_child(check_inherited) == 0);
    return 0;
}
