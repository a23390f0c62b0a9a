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

    def build(self, step):
        source = self.path.with_suffix(".c")
        source.write_text(f"""
            #include <stdio.h>
            int main(void) {{
                long sum = 0;
                __asm__("movabs ${self.mark}, %%rdx; .rept 40000; add ${step}, %0; .endr"
                        : "+r"(sum) : : "rdx");
                printf("%ld", sum);
            }}""")
        compile_program(source, self.path)

    def run(self, *flags):
        measured = measure(self.path, flags=flags)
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
        script = f"mount -t tmpfs none /var/tmp && mkdir -m {mode} {CACHE} && $0 stat $1; ls {CACHE}"
        return run("unshare", "--mount", "sh", "-c", script, STEADY, program.path).stdout != "40000"

    assert saved_with(700) and not saved_with(777)
