/* A root process that changes its ids is checked by them, and its parent is not. */
#include <grp.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "tasks.h"

enum {
    NOBODY = 65534
};

static bool can_read_secret(void)
{
    int fd = open("secret", O_RDONLY);

    return fd >= 0 && close(fd) == 0;
}

static void *idle(void *unused)
{
    pause_for_ever();
    return unused;
}

static void drop_for_a_while(void)
{
    uid_t real, effective, saved;

    EXPECT(seteuid(NOBODY) == 0 && !can_read_secret());
    EXPECT(getresuid(&real, &effective, &saved) == 0);
    EXPECT(real == 0 && effective == NOBODY && saved == 0);
    EXPECT_ERROR(setgid(NOBODY), EPERM);
    EXPECT(seteuid(0) == 0 && can_read_secret());
    EXPECT(setfsuid(NOBODY) == 0 && !can_read_secret() && setfsuid(0) == NOBODY);
}

static void drop_for_good(void)
{
    gid_t groups[] = {20, 10}, seen[2];
    struct stat status;

    start_thread(idle, NULL);
    EXPECT(setgroups(2, groups) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    EXPECT(getgroups(2, seen) == 2 && seen[0] == 10 && seen[1] == 20);
    EXPECT(!can_read_secret() && prctl(PR_GET_DUMPABLE) != 1);
    EXPECT(fstat(creat("mine", 0600), &status) == 0);
    EXPECT(status.st_uid == NOBODY && status.st_gid == NOBODY);
    EXPECT_ERROR(setuid(0), EPERM);
    EXPECT_ERROR(kill(getppid(), 0), EPERM);
    EXPECT_ERROR(setpriority(PRIO_PROCESS, 0, -20), EACCES);
    EXPECT(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
    EXPECT_ERROR(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 1}), EPERM);
    execl("/bin/sh", "sh", "-c", "test $(id -u) = 65534 && ! test -r secret", NULL);
    _exit(1);
}

static void try_to_drop(void)
{
    _exit(setgroups(0, NULL) || setuid(NOBODY));
}

int main(void)
{
    if (run_child(try_to_drop) != 0)
        skip("only root can change its ids");
    EXPECT(chmod(".", 0777) == 0 && close(creat("secret", 0600)) == 0);
    EXPECT(run_child(drop_for_a_while) == 0);
    EXPECT(run_child(drop_for_good) == 0);
    EXPECT(getuid() == 0 && can_read_secret());
    return 0;
}
