"""`steady-timeit`, called and read as the LLVM test-suite does it."""

import re
import signal
import subprocess

import pytest

from harness import BUILD, environment, measure, needs_engine, run
from native_tools import process_state, wait_for_line, wait_until

TIMEIT = BUILD / "bin" / "steady-timeit"
SUITE_FLAGS = (
    "--timeout 7200 --limit-core 0 --limit-cpu 7200 --limit-file-size 209715200 "
    "--limit-rss-size 838860800"
).split()
TRADITIONAL = ("--append-exitstatus", "--redirect-output", "out")
TIME = r"\d+\.\d{4}"

# Spends argv[1] ms of CPU time, nearly all of it in the kernel.
KERNEL_WORK = r"""
#include <fcntl.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
static char buffer[8 << 20];
int main(int argc, char **argv)
{
    int fd = open("/dev/zero", O_RDONLY);
    while (argc > 1 && clock() < atoi(argv[1]) * 1000 && read(fd, buffer, sizeof buffer) > 0) {}
    return 0;
}
"""


class SuiteRun:
    def __init__(self, directory, *command, flags=TRADITIONAL, stdin="/dev/null", **variables):
        done = run(
            TIMEIT, *SUITE_FLAGS, *flags, "--redirect-input", stdin, "--summary", "run.time",
            *command, cwd=directory, env=variables)
        self.status, self.stderr = done.returncode, done.stderr
        self.summary = (directory / "run.time").read_text()
        self.fields = dict(line.split() for line in self.summary.splitlines())
        self.output = (directory / "out").read_text() if (directory / "out").exists() else None

    @property
    def exec_time(self):
        """The suite's metric."""
        (line,) = [line for line in self.summary.splitlines() if line.startswith("user")]
        return float(re.fullmatch(r"user\s+([0-9.]+)", line)[1])


@pytest.fixture(params=["native", pytest.param("exact", marks=needs_engine)])
def mode(request):
    return {"STEADY_TIMEIT": request.param}


def test_traditional_output(tmp_path, mode):
    (tmp_path / "in").write_text("input\n")
    (tmp_path / "inner").mkdir()
    done = SuiteRun(
        tmp_path, "sh", "-c", 'cat; echo error >&2; basename "$(pwd -P)"; exit 3', stdin="in",
        flags=(*TRADITIONAL, "--chdir", "inner"), **mode)
    assert (done.status, done.stderr) == (0, "")
    assert done.output == "input\nerror\ninner\nexit 3\n"
    assert done.fields["exit"] == "3" and done.exec_time >= 0


def test_separate_streams(tmp_path, mode):
    (tmp_path / "out").write_text("longer than the new text")
    flags = ("--redirect-stdout", "out", "--redirect-stderr", "err")
    done = SuiteRun(tmp_path, "sh", "-c", "echo a; echo b >&2; exit 4", flags=flags, **mode)
    assert (done.status, done.output, (tmp_path / "err").read_text()) == (4, "a\n", "b\n")


def test_signal(tmp_path, mode):
    done = SuiteRun(tmp_path, "sh", "-c", "kill -SEGV $$", flags=(), **mode)
    assert (done.status, done.fields["exit"]) == (139, "139")
    assert done.stderr == f"{TIMEIT}: error: child terminated by signal 11\n"


def test_timeout(tmp_path, mode):
    flags = (*TRADITIONAL, "-t", 1)
    done = SuiteRun(tmp_path, "sh", "-c", "while :; do :; done", flags=flags, **mode)
    assert (done.status, done.fields["exit"], done.output) == (0, "137", "exit 137\n")
    assert done.stderr == (
        f"{TIMEIT}: TIMING OUT PROCESS: sh -c while :; do :; done\n"
        f"{TIMEIT}: error: child terminated by signal 9\n")


@pytest.mark.parametrize("program, status", [("no-such-program", 127), ("/etc/passwd", 126)])
def test_program_cannot_run(tmp_path, mode, program, status):
    done = SuiteRun(tmp_path, program, flags=(), **mode)
    assert (done.status, done.fields["exit"]) == (status, str(status))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signal_to_timeit_kills_the_group(tmp_path, number):
    script = "sleep 100 & echo $! > pid; wait"
    with subprocess.Popen(
        [TIMEIT, "sh", "-c", script], cwd=tmp_path, env=environment(),
        stderr=subprocess.PIPE, text=True,
    ) as process:
        sleeper = wait_for_line(tmp_path / "pid")
        process.send_signal(number)
        _, errors = process.communicate(timeout=60)
    assert process.returncode == 137
    assert f"received signal {number:d}. killing monitored process(es): sh -c {script}\n" in errors
    wait_until(lambda: process_state(sleeper) is None)


def test_group_is_killed_after_a_normal_exit():
    done = run(TIMEIT, "sh", "-c", "sleep 1000 & echo $!")
    wait_until(lambda: process_state(done.stdout.strip()) is None)


def test_sys_time_is_true(tmp_path, build_c):
    program = build_c(KERNEL_WORK)
    done = SuiteRun(tmp_path, program, 300, flags=("--report-maxrss",))
    assert re.fullmatch(
        rf"exit 0\nreal       {TIME}\nuser       {TIME}\nsys        {TIME}\nmaxrss     \d+\n",
        done.summary)
    system = float(done.fields["sys"])
    assert done.exec_time < system and 0.2999 <= done.exec_time + system < 0.5
    assert 8e6 < int(done.fields["maxrss"]) < 12e6
    assert 0.05 <= SuiteRun(tmp_path, program, 50, STEADY_TIMEIT="task-clock").exec_time < 0.2


def test_reports_on_standard_error():
    wide = r" {6}0\.\d{4}| {5,6}[1-9]\d?\.\d{4}"
    assert re.fullmatch(rf"({wide}) real ({wide}) user ({wide}) sys\n", run(TIMEIT, "true").stderr)
    assert re.search(r" sys [ \d]{12} maxrss\n$", run(TIMEIT, "--report-maxrss", "true").stderr)
    assert re.fullmatch(
        rf"real ({wide})\nuser ({wide})\nsys  ({wide})\n",
        run(TIMEIT, "-p", "--report-maxrss", "true").stderr)


@pytest.mark.parametrize("flag, label, value", [
    ("cpu", "cpu time", 50), ("stack-size", "stack size", 1 << 20),
    ("data-size", "data size", 1 << 32), ("rss-size", "resident set", 1 << 24),
    ("file-size", "file size", 4096), ("core", "core file size", 0),
    ("file-count", "open files", 20), ("subprocess-count", "processes", 999),
])
def test_limits(flag, label, value):
    done = run(TIMEIT, f"--limit-{flag}", value, "cat", "/proc/self/limits")
    assert re.search(rf"Max {label} +{value} +{value} ", done.stdout)


@pytest.mark.parametrize("words, status, said", [
    (["--help"], 0, "usage:"),
    ([], 1, "error: no command"),
    (["--", "true"], 1, "error: invalid argument '--'"),
    (["--timeout=1", "true"], 1, "error: invalid argument"),
    (["--summary"], 1, "missing after '--summary'"),
    (["--summary", "/no/such", "true"], 66, "fopen: No such file"),
    (["--redirect-input", "/no/such", "true"], 66, "fopen: No such file"),
    (["-c", "/no/such", "true"], 66, "chdir: No such file"),
    (["--append-exitstatus", "true"], 66, "needs --redirect"),
    (["/etc/passwd/x"], 67, "execv: Not a directory"),
])
def test_usage_and_failures(words, status, said):
    done = run(TIMEIT, *words)
    assert (done.returncode, done.stdout) == (status, "") and said in done.stderr


@needs_engine
def test_exact_time_is_the_instruction_count(tmp_path):
    command, setting = ("sh", "-c", "seq 2000 | tac | tail -1"), {"STEADY_TIMEIT": "exact"}
    first, second = (SuiteRun(tmp_path, *command, **setting) for _ in range(2))
    assert first.summary == second.summary and first.output == "1\nexit 0\n"
    with open(tmp_path / "out", "w") as output:
        counted = measure(
            *command, flags=["--write", ".", "--epoch", "2035-01-01"], cwd=tmp_path, env=setting,
            stdout=output, stderr=output,
        )
    assert round(first.exec_time * 1e9) == counted.instructions
