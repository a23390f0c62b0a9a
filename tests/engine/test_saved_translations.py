"""Saved translations only save time: no state of them may change a count or an output."""

import os
import random
from pathlib import Path

import pytest

from harness import STEADY, compile_program, measure, needs_engine, run

pytestmark = needs_engine

CACHE = Path(f"/var/tmp/.steady-cache-{os.geteuid()}")


class Program:
    """Enough code to be worth saving, with a constant by which its saved file can be found."""

    def __init__(self, directory):
        self.path = directory / "program"
        self.mark = random.Random(str(directory)).getrandbits(62) | 1 << 62

    def build(self, step, *flags):
        source = self.path.with_suffix(".c")
        source.write_text(f"""
            #include <stdio.h>
            int main(void) {{
                long sum = 0;
                __asm__("movabs ${self.mark}, %%rdx; .rept 40000; add ${step}, %0; .endr"
                        : "+r"(sum) : : "rdx");
                printf("%ld", sum);
            }}""")
        compile_program(source, self.path, *flags)

    def run(self, *flags, arguments=()):
        measured = measure(self.path, *arguments, flags=flags)
        return measured.stdout, measured.instructions

    def saved_files(self):
        found = []
        for path in CACHE.glob("*"):
            try:
                with path.open("rb") as file:
                    if self.mark.to_bytes(8, "little") in file.read(1 << 20):
                        found.append(path)
            except FileNotFoundError:  # another test's
                pass
        return found


@pytest.fixture
def program(tmp_path):
    built = Program(tmp_path)
    built.build(step=1)
    yield built
    for path in built.saved_files():
        path.unlink()


def test_saved_translations_are_used_and_change_nothing(program):
    expected = program.run("--no-cache")
    assert (expected[0], program.saved_files()) == ("40000", [])
    assert program.run() == expected
    [saved] = program.saved_files()
    inode = saved.stat().st_ino
    with saved.open("rb"):  # so that a new file could not get the same number
        assert program.run() == expected
        assert saved.stat().st_ino == inode
    assert CACHE.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("linking", ["-pie", "-no-pie"])
def test_other_commands_and_seeds_use_the_same_file(program, linking):
    program.build(1, linking)
    program.run()
    [saved] = program.saved_files()
    with saved.open("rb") as first:
        for seed in range(1, 4):
            flags, arguments = ["--seed", str(seed)], ["x"] * seed
            assert program.run(*flags, arguments=arguments) == program.run(
                "--no-cache", *flags, arguments=arguments)
            assert program.saved_files() == [saved]
            assert os.path.samestat(saved.stat(), os.fstat(first.fileno()))


def test_modelled_time_is_the_same_from_saved_translations(program):
    def counts(*flags):
        return measure(program.path, flags=["-e", "cycles", *flags]).counts

    assert counts() == counts() == counts("--no-cache")


MOVING = r"""
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>
static sigjmp_buf back;
static long double table[64];
static void on_fault(int number, siginfo_t *info, void *context) {
    mcontext_t *state = &((ucontext_t *)context)->uc_mcontext;
    printf("%p %llx %lx\n", info->si_addr, state->gregs[REG_RIP], state->fpregs->rip);
    siglongjmp(back, number);
}
static int order(const void *one, const void *other) {
    return (*(long double *)one > *(long double *)other) * 2 - 1;
}
int main(int count, char **arguments) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, 0);
    __asm__(".rept 1000; lea 0(%%rip), %%r10; .endr" : : : "r10");
    for (int i = 0; i < 64; i++)
        table[i] = i * 37 % 64 / 3.0L;
    if (count > 2)
        qsort(table, 64, sizeof *table, order);
    if (!sigsetjmp(back, 1))
        __asm__ volatile("fld1; fstp %st; movb $1, main(%rip)");
    printf("%p %p %La %s\n", main, __builtin_return_address(0), table[count], arguments[count - 1]);
}"""


def test_translations_follow_their_code_to_other_addresses(build_c):
    """Each run adds paths to what the one before it saved, at another place."""
    program = build_c(MOVING, "-D_GNU_SOURCE", "-pie", "-fPIE")
    outputs = set()
    for seed in range(5):
        saved, fresh = (
            measure(program, *["x"] * seed, flags=["--seed", str(seed), *flags])
            for flags in ([], ["--no-cache"]))
        assert (saved.status, saved.stdout, saved.counts) == (0, fresh.stdout, fresh.counts)
        outputs.add(saved.stdout.split()[1])
    assert len(outputs) == 5


def test_a_rebuilt_program_is_translated_anew(program):
    program.run()
    times = program.path.stat()
    program.build(step=2)
    os.utime(program.path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert program.path.stat().st_size == times.st_size
    assert [program.run()[0] for _ in range(3)] == 3 * ["80000"]


def test_damage_is_noticed(program):
    expected = program.run()
    [saved] = program.saved_files()
    whole, choose = saved.read_bytes(), random.Random(1)
    for turn in range(12):
        at = choose.randrange(48 if turn < 3 else len(whole))
        flipped = whole[:at] + bytes([whole[at] ^ 1 << choose.randrange(8)]) + whole[at + 1:]
        saved.write_bytes(whole[:at] if turn % 3 == 2 else flipped)
        assert program.run() == expected, (turn, at)


def test_the_program_cannot_see_the_cache(program):
    program.run()
    assert CACHE.name not in measure("ls", "-a", CACHE.parent).stdout


def test_a_directory_that_others_can_write_is_not_trusted(program):
    if run("unshare", "--mount", "true").returncode:
        pytest.skip("needs a mount namespace")

    def saved_with(mode):
        script = (f"mount -t tmpfs none /var/tmp && mkdir -m {mode} {CACHE} && $0 stat $1;"
                  f"ls {CACHE}")
        return run("unshare", "--mount", "sh", "-c", script, STEADY, program.path).stdout != "40000"

    assert saved_with(700) and not saved_with(777)
