/* Groups, sessions, orphans and subreapers. */
#include <sys/prctl.h>

#include "tasks.h"

static volatile pid_t *notes;

static void lead_a_session(void)
{
    pid_t old_group = getpgrp();

    EXPECT(setsid() == getpid() && getsid(0) == getpid() && getpgid(0) == getpid());
    EXPECT_ERROR(setsid(), EPERM);
    EXPECT_ERROR(setpgid(0, old_group), EPERM);
    EXPECT_ERROR(setpgid(getppid(), 0), ESRCH);
    /* Nobody could continue an orphaned group. */
    EXPECT(signal(SIGTSTP, SIG_DFL) != SIG_ERR && raise(SIGTSTP) == 0);
}

static void await_parents_death(void)
{
    pid_t parent = getppid();

    mask_signal(SIG_BLOCK, SIGUSR1);
    EXPECT(prctl(PR_SET_PDEATHSIG, SIGUSR1) == 0);
    notes[0] = getpid();
    EXPECT(take_signal(SIGUSR1).si_pid == parent);
    AWAIT(getppid() != parent);
    notes[1] = getppid();
}

static void abandon_a_child(void)
{
    start_child(await_parents_death);
    AWAIT(notes[0]);
}

static void stop_in_own_group(void)
{
    signal(SIGHUP, SIG_DFL);
    EXPECT(setpgid(0, 0) == 0 && raise(SIGSTOP) == 0);
    pause_for_ever();
}

static void abandon_a_stopped_job(void)
{
    EXPECT(setsid() > 0);
    notes[0] = start_child(stop_in_own_group);
    EXPECT(waitpid(notes[0], NULL, WUNTRACED) == notes[0]);
}

int main(void)
{
    notes = shared_page();
    EXPECT(run_child(lead_a_session) == 0);
    EXPECT_ERROR(setpgid(0, -1), EINVAL);

    EXPECT(run_child(abandon_a_child) == 0);
    AWAIT(notes[1]);
    EXPECT(notes[1] != getpid());
    EXPECT_ERROR(wait(NULL), ECHILD);

    notes[0] = notes[1] = 0;
    EXPECT(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 && run_child(abandon_a_child) == 0);
    EXPECT(end_of(notes[0]) == 0 && notes[1] == getpid());

    EXPECT(run_child(abandon_a_stopped_job) == 0 && end_of(notes[0]) == -SIGHUP);
    return 0;
}
