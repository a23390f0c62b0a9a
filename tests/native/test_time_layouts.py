"""`steady time --layouts`."""

import os
import platform

import pytest

from harness import STEADY, run
from native_tools import caveats, timed

ADDRESSES = r"""
#include <stdio.h>
#include <stdlib.h>
int main(void)
{
    int local = 0;
    printf("at %p %p %p %p\n", (void *)&local, getenv("HOME"), malloc(8), malloc(1 << 20));
}
"""

# Writes its stack pointer. It needs no 32-bit libc.
STACK_32 = r"""
asm(".globl _start; _start: push %esp; mov $4, %eax; mov $1, %ebx; mov %esp, %ecx; mov $4, %edx;"
    "int $0x80; mov $1, %eax; xor %ebx, %ebx; int $0x80");
"""

WITHOUT_PERSONALITY = r"""
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_personality, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    return argc < 2 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, code}) ||
           execv(argv[1], argv + 1);
}
"""

needs_personality = pytest.mark.skipif(
    run("setarch", "-R", "true").returncode != 0, reason="personality() is refused here")


def addresses(*words, **options):
    """For each run: a local variable, an environment string, and a small and a large block."""
    report, _ = timed("--show-output", *words, **options)
    lines = [line.split()[1:] for line in report.splitlines() if line.startswith("at ")]
    return [tuple(int(word, 16) for word in line) for line in lines]


@needs_personality
def test_each_seed_has_a_layout_of_its_own(build_c):
    program = build_c(ADDRESSES)
    runs = addresses("--layouts", 5, "-r", 10, program)
    assert len(runs) == 10 and runs[:5] == runs[5:]
    stacks, strings, small, large = zip(*runs)
    for column in (stacks, strings, small):
        assert len({address % 4096 for address in column}) >= 4
    assert len(set(large)) >= 4
    assert addresses("--layouts", 1, "--seed", 3, "-r", 2, program) == [runs[3]] * 2


@needs_personality
def test_one_layout_ignores_the_sizes_of_names_arguments_and_environment(build_c, tmp_path):
    program = build_c(ADDRESSES)
    longer = tmp_path / ("name" * 20)
    os.link(program, longer)
    places = set()
    for words, variables in [
        ([program], {}), ([longer], {}), ([program, "a"], {}), ([program, "abc", "de" * 99], {}),
        *(([program], {"A": "x" * length}) for length in (0, 1, 7, 8, 9, 5000)),
        ([program, "a"], {"A": "1", "B": "2"}),
    ]:
        stack, _, small, large = addresses("--layouts", 1, "-r", 1, "--", *words, env=variables)[0]
        places.add((stack, small, large))
    assert len(places) == 1


def test_every_layout_gets_a_run():
    _, result = timed("--layouts", 12, "--seed", 100, "-M", 13, "true")
    assert [run["seed"] for run in result["runs"]][:12] == list(range(100, 112))


def test_users_preload_is_kept():
    report, _ = timed(
        "--layouts", 2, "-r", 1, "--show-output", "printenv LD_PRELOAD",
        env={"LD_PRELOAD": "libm.so.6"})
    assert report.startswith("libm.so.6:")


def test_static_program_is_told_that_its_heap_stays(build_c):
    _, result = timed("--layouts", 2, "-r", 2, build_c(ADDRESSES, "-static"))
    assert "static" in caveats(result, "fixed-heap")[0]


@needs_personality
@pytest.mark.skipif(platform.machine() != "x86_64", reason="the program is x86 assembly")
def test_32_bit_program_gets_the_3_gb_layout(build_c, tmp_path):
    program = build_c(STACK_32, "-m32", "-nostdlib", "-static")
    try:
        run(program)
    except OSError:
        pytest.skip("this kernel cannot run 32-bit programs")
    timed("--layouts", 1, "-r", 1, "--output", tmp_path / "out", program)
    assert 0xBFFF0000 < int.from_bytes((tmp_path / "out").read_bytes(), "little") < 0xC0000000


def test_refused_personality_is_said_and_survived(build_c):
    done = run(build_c(WITHOUT_PERSONALITY), STEADY, "time", "--layouts", 2, "-r", 3, "true")
    assert done.returncode == 0
    assert "3 runs" in done.stdout and done.stdout.count("ASLR stays on") == 1
