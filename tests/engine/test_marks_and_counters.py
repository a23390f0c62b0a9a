"""Programs that count themselves, and scripts that mark a part of their run."""

import os
from pathlib import Path

import pytest

from harness import ROOT, STEADY, TESTS, compile_program, measure, needs_engine, run, steady

pytestmark = needs_engine
PROGRAMS = TESTS / "engine/counters"
MARKED = ["--region", "marked"]


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    """A program of 2,000,004 instructions."""
    source = tmp_path_factory.mktemp("marks") / "work.c"
    source.write_text('asm(".globl _start; _start: mov $1000000, %ecx; xor %edi, %edi;"'
                      '"1: dec %ecx; jnz 1b; mov $60, %eax; syscall");')
    return compile_program(source, source.with_suffix(""), "-nostdlib", "-static")


def is_one_run_of_work(measured):
    return measured.status == 0 and 2_000_004 <= measured.instructions < 2_050_000


def test_own_counters_are_exact_whatever_steady_counts(tmp_path):
    program = compile_program(PROGRAMS / "self_counting.c", tmp_path / "program")
    for flags in ([], ["-e", "instructions,branches", "--only", "true"]):
        measured = measure(program, flags=flags)
        assert (measured.status, measured.caveats) == (0, []), measured.stderr


@pytest.mark.slow
@pytest.mark.skipif(not Path("/usr/include/papi.h").exists(), reason="needs PAPI")
def test_papi_counts_a_loop_as_steady_does(tmp_path):
    program = compile_program(PROGRAMS / "papi_loop.c", tmp_path / "papi", f"-I{ROOT}/include")
    empty, full = (measure(program, turns, flags=["--region", "loop"]) for turns in ("0", "500000"))
    assert int(full.stdout) - int(empty.stdout) == full.instructions - empty.instructions > 500_000
    assert full.caveats == []


def test_marks_hold_for_all_processes_and_are_not_counted(work):
    script = f"{work}; {STEADY} mark start; {work} & wait; {STEADY} mark stop; {work}"
    assert is_one_run_of_work(measure("sh", "-c", script, flags=MARKED))
    assert measure("sh", "-c", script, flags=[*MARKED, "--only", "work"]).instructions == 2_000_004
    assert run("sh", "-ec", script).returncode == 0
    assert "start" in steady("mark", "begin").stderr


def test_delay_is_on_the_virtual_clock(work):
    measured = measure("sh", "-c", f"{work}; sleep 1; {work}", flags=["-D", 500, "--only", "work"])
    assert measured.instructions == 2_000_004


@pytest.mark.parametrize("kind", ["fifo", "fd"])
def test_control(work, tmp_path, kind):
    for name in ("ctl", "ack"):
        os.mkfifo(tmp_path / name)
    to, back, pipes = (">ctl", "<ack", "ctl,ack") if kind == "fifo" else (">&7", "<&8", "7,8")
    script = f'tell() {{ echo $1 {to}; read answer {back}; [ "$answer" = ack ]; }}\n' \
        f"{work}; tell enable; {work}; tell disable; {work}"
    assert is_one_run_of_work(measure(
        "sh", "-ec", script, flags=["-D", -1, "--control", f"{kind}:{pipes}"], cwd=tmp_path,
        prefix=["sh", "-c", 'exec "$@" 7<>ctl 8<>ack', "sh"]))


def test_control_from_outside_is_refused(tmp_path):
    os.mkfifo(tmp_path / "ctl")
    done = steady(
        "stat", "--control", "fifo:ctl", "--pre", "echo disable >ctl", "true", cwd=tmp_path)
    assert done.returncode == 125 and "outside the run" in done.stderr


def test_perfs_terms():
    counts = measure("true", flags=["-e", "cpu/instructions/u,instructions/name=foo/u"]).counts
    assert counts == dict.fromkeys(["cpu/instructions/u", "foo"], measure("true").instructions)
