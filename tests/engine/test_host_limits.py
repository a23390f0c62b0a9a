"""Where the host refuses what the virtual machine would allow, the result says so."""

import pytest

from harness import measure, needs_engine, run

pytestmark = needs_engine

THREAD_LIMIT = 32768

COUNT_THREADS = r"""
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static char stacks[40000][256];

static int wait_for_ever(void *unused)
{
    return syscall(SYS_pause, unused);
}

int main(void)
{
    int count = 1;

    while (clone(wait_for_ever, stacks[count], CLONE_VM | CLONE_THREAD | CLONE_SIGHAND |
                 CLONE_FILES | CLONE_FS, NULL) > 0)
        count++;
    printf("%d %m", count);
}
"""

MAKE_SEGMENT = """
#include <sys/shm.h>
int main(void) { return shmget(IPC_PRIVATE, 1L << 32, 0600) < 0; }
"""


def test_threads_end_at_the_limit_or_with_a_caveat(build_c):
    measured = measure(build_c(COUNT_THREADS, "-static"))
    count, error = measured.stdout.split(maxsplit=1)
    assert error == "Resource temporarily unavailable"
    assert measured.caveats == ([] if int(count) == THREAD_LIMIT else ["host-limit"])


def test_a_segment_that_the_host_refuses(build_c):
    measured = measure(build_c(MAKE_SEGMENT), prefix=["prlimit", f"--fsize={1 << 30}"])
    assert (measured.status, measured.caveats) == (1, ["host-limit"])


def test_a_user_that_the_host_refuses(build_c):
    only_root = ["unshare", "--map-root-user"]
    if run(*only_root, "true").returncode:
        pytest.skip("this machine refuses user namespaces")
    program = build_c("#include <unistd.h>\nint main(void) { return setuid(1000) < 0; }")
    measured = measure(program, prefix=only_root)
    assert (measured.status, measured.caveats) == (1, ["host-limit"])
