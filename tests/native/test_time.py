"""`steady time`: what it measures, the order of runs, and how it stops."""

import json
import os
import pty
import re
import signal
import statistics
import subprocess
from collections import Counter

import pytest

from harness import STEADY, environment, steady
from native_tools import caveats, counts, process_state, timed, wait_for_line, wait_until

MIB = 1 << 20

# Touches argv[1] MiB, then burns argv[2] ms of CPU time.
WORKER = r"""
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
int main(int argc, char **argv)
{
    size_t size = (size_t)atoi(argv[1]) << 20;
    char *memory = mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < size; i += 4096)
        memory[i] = 1;
    while (argc > 2 && clock() < atoi(argv[2]) * 1000) {}
    return 0;
}
"""


def exported(tmp_path, *words, status=0):
    done = steady("time", "--export-json", "out.json", *words, cwd=tmp_path)
    assert done.returncode == status, done.stderr
    return json.loads((tmp_path / "out.json").read_text())["results"]


def test_report_agrees_with_the_samples():
    report, result = timed("-r", 9, "-u", "millisecond", "sleep 0.01")
    times_ms = sorted(value / 1e6 for value in counts(result, "duration_time"))
    median = statistics.median(times_ms)
    shown = re.search(r"wall time +ms +(\S+) ± (\S+) +(\S+) ± (\S+) +(\S+) … (\S+)", report)
    assert result["kind"] == "native" and times_ms[0] >= 10
    assert [float(text) for text in shown.groups()] == pytest.approx([
        median, statistics.median(abs(value - median) for value in times_ms),
        statistics.mean(times_ms), statistics.stdev(times_ms), times_ms[0], times_ms[-1],
    ], abs=0.06)
    interval = re.search(r"9 runs; 95% interval of the median: (\S+) … (\S+) ms", report)
    assert [float(text) for text in interval.groups()] == pytest.approx(
        [times_ms[1], times_ms[-2]], abs=0.06)
    assert "█" in report and "\033" not in report
    assert min(counts(result, "context-switches")) >= 1


def test_the_whole_tree_is_measured(build_c):
    worker = build_c(WORKER)
    # The first worker is orphaned at once; `cat` waits for it to close the pipe.
    report, result = timed("-r", 1, f"({worker} 16 100 &) | cat; {worker} 32 100; sleep 0.2")
    run = result["runs"][0]["counts"]
    assert 200e6 <= run["task-clock"] == run["user_time"] + run["system_time"] < 400e6
    assert run["page-faults"] >= 48 * MIB / 4096
    assert 31 * MIB <= run["peak-memory"] < 40 * MIB
    assert "under a shell" in report


def test_peak_memory_belongs_to_its_own_run(build_c, tmp_path):
    worker = build_c(WORKER)
    tiny = build_c(
        "#include <unistd.h>\nvoid _start(void) { _exit(0); }", "-static", "-nostartfiles",
        "-fno-stack-protector", name="tiny")
    large, small = exported(tmp_path, "-r", 4, "-p", f"{worker} 64", f"{worker} 32", tiny)
    assert all(31 * MIB <= peak < 40 * MIB for peak in large["memory_usage_byte"])
    assert all(0 < peak < 0.75 * MIB for peak in small["memory_usage_byte"])


def test_processes_left_running_are_named():
    _, result = timed("-r", 1, "sleep 2 &")
    assert caveats(result, "left-running")


def logged(tmp_path, *flags, names="abc"):
    log = tmp_path / "log"
    log.write_text("")
    done = steady("time", *flags, *(f"printf {name} >> log" for name in names), cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    return log.read_text()


def test_commands_are_interleaved_in_a_balanced_seeded_order(tmp_path):
    order = logged(tmp_path, "-r", 9)
    rounds = [order[start:start + 3] for start in range(0, 27, 3)]
    assert all(sorted(turn) == list("abc") for turn in rounds)
    assert all(Counter(place) == dict(a=3, b=3, c=3) for place in zip(*rounds))
    assert order == logged(tmp_path, "-r", 9) != logged(tmp_path, "-r", 9, "--seed", 1)


def test_hooks_surround_the_runs(tmp_path):
    hooks = [word for flag in "spCc" for word in (f"-{flag}", f"printf {flag} >> log")]
    assert logged(tmp_path, "-r", 2, "-w", 1, *hooks, names="12") == "sp1Cp1Cp1Ccsp2Cp2Cp2Cc"
    assert logged(tmp_path, "-r", 2, "--sequential") == "aabbcc"
    each = logged(tmp_path, "-r", 4, "-p", "printf A >> log", "-p", "printf B >> log", names="ab")
    assert re.fullmatch("(AaBb|BbAa){4}", each)


def test_setup_may_build_the_program(tmp_path):
    assert exported(tmp_path, "-r", 1, "-s", "cp /bin/true built", "./built")


def test_number_of_runs(tmp_path):
    assert len(exported(tmp_path, "-M", 3, "true")[0]["times"]) == 3
    assert len(exported(tmp_path, "-m", 2, "sleep 1.6")[0]["times"]) == 2
    assert len(exported(tmp_path, "-M", 12, "true")[0]["times"]) == 12


def test_streams(tmp_path):
    (tmp_path / "in").write_text("text\n")
    assert steady("time", "-r", 1, "--input", "in", "cat", cwd=tmp_path).stdout.startswith("Bench")
    shown = steady("time", "-r", 2, "--input", "in", "--show-output", "cat", cwd=tmp_path)
    assert shown.stdout.startswith("text\ntext\n")
    assert exported(tmp_path, "-r", 2, "--input", "in", "--output", "./copy", "cat")
    assert (tmp_path / "copy").read_text() == "text\n"
    assert exported(tmp_path, "-r", 2, "--output", "pipe", "test -p /dev/stdout && seq 300000")


def test_command_inherits_nothing_of_ours(tmp_path):
    done = steady(
        "time", "-r", 1, "--show-output", "--style", "none", "-e", "page-faults", "--export-json",
        tmp_path / "out", "ls /proc/self/fd", "grep SigBlk /proc/self/status", "--sequential")
    assert done.stdout.split() == ["0", "1", "2", "3", "SigBlk:", "0" * 16]


def test_words_after_dashes_are_one_command(tmp_path):
    assert exported(tmp_path, "-r", 1, "--", "test", "a b", "=", "a b")[0]["command"] == (
        "test 'a b' = 'a b'")


def test_empty_command_times_the_shell(tmp_path):
    assert exported(tmp_path, "-r", 1, "")[0]["command"] == ""


def test_pin():
    cpu = max(os.sched_getaffinity(0))
    report, _ = timed("-r", 1, "--pin", cpu, "--show-output", "grep _list /proc/self/status")
    assert f"Cpus_allowed_list:\t{cpu}\n" in report


def test_failures(tmp_path):
    done = steady("time", "--export-json", "out", "-c", "touch cleaned", "exit 3", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "") and "status 3" in done.stderr
    assert os.listdir(tmp_path) == ["cleaned"]
    results = exported(tmp_path, "-r", 1, "-i", "exit 3", "kill -9 $$", "no-such-program")
    assert [result["exit_codes"] for result in results] == [[3], [137], [127]]
    assert exported(tmp_path, "-r", 1, "--ignore-failure=2,3", "exit 3")
    assert steady("time", "--ignore-failure=2", "exit 3").returncode == 1
    assert steady("time", "-i", "-p", "false", "true").returncode == 1


def test_runs_before_a_failure_are_kept(tmp_path):
    results = exported(tmp_path, "-r", 9, "[ $HYPERFINE_ITERATION -lt 4 ]", status=1)
    assert results[0]["exit_codes"] == [0] * 4


def test_timeout_stops_the_whole_tree(tmp_path):
    script = "trap '' TERM; setsid sleep 100 & echo $! > pid; wait"
    done = steady("time", "--timeout", "2s", script, cwd=tmp_path)
    assert done.returncode == 124 and "timed out after 2 s" in done.stderr
    assert process_state(wait_for_line(tmp_path / "pid")) is None


@pytest.mark.parametrize("number, send", [
    (signal.SIGINT, os.killpg), (signal.SIGINT, os.kill), (signal.SIGTERM, os.kill),
    (signal.SIGKILL, os.kill),
])
def test_interrupt_reports_the_runs_so_far(tmp_path, number, send):
    script = "[ $HYPERFINE_ITERATION -lt 3 ] || { sleep 100 & echo $! > pid; wait; }"
    with subprocess.Popen(
        [STEADY, "time", "--export-json", "out.json", script], cwd=tmp_path, env=environment(),
        stdout=subprocess.PIPE, text=True, start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        sleeper = wait_for_line(tmp_path / "pid")
        send(process.pid, number)
        report, _ = process.communicate(timeout=60)
    assert process.returncode == -number
    wait_until(lambda: process_state(sleeper) is None)
    if number != signal.SIGKILL:
        assert "3 runs" in report and "interrupted" in report
        assert len(json.loads((tmp_path / "out.json").read_text())["results"][0]["times"]) == 3


def test_terminal_gets_progress_and_colour():
    def on_terminal(*flags, **variables):
        ours, theirs = pty.openpty()
        done = steady("time", "-r", 3, *flags, "true", stdout=theirs, stderr=theirs, env=variables)
        assert done.returncode == 0
        os.write(theirs, b"END")
        text = b""
        while not text.endswith(b"END"):
            text += os.read(ours, 65536)
        os.close(ours)
        os.close(theirs)
        return text.decode()

    assert re.search(r"█+░+ 1/3 runs, \d+:\d\d left.*\033\[1mBenchmark", on_terminal(), re.DOTALL)
    assert "\033[1m" not in on_terminal(NO_COLOR=1)
    assert "\033" not in on_terminal("--style", "basic")


@pytest.mark.parametrize("words, status, cause", [
    ([], 125, "no command"),
    (["-r", "0", "true"], 125, "--runs"),
    (["-r", "2", "-m", "2", "true"], 125, "--runs cannot"),
    (["-m", "5", "-M", "3", "true"], 125, "above --max-runs"),
    (["-n", "a", "-n", "b", "true"], 125, "more names"),
    (["-p", "a", "-p", "b", "true"], 125, "--prepare is given 2 times"),
    (["true", "-L", "x"], 125, "value is missing"),
    (["-L", "x", "1", "-L", "x", "2", "true"], 125, "given twice"),
    (["-P", "x", "0.1", "1", "true"], 125, "needs --parameter-step-size"),
    (["-P", "x", "2", "1", "true"], 125, "is empty"),
    (["-P", "x", "1", "99999999999", "true"], 125, "combinations"),
    (["-P", "x", "1", "two", "true"], 125, "'two'"),
    (["--pin", "one", "true"], 125, "--pin needs"),
    (["--pin", "1023", "true"], 125, "offline or not ours"),
    (["--input", "missing", "true"], 125, "cannot read 'missing'"),
    (["--export-csv", "missing/out", "true"], 125, "cannot write 'missing/out'"),
    (["--save", "one.json", "true", "true"], 125, "holds one command"),
    (["no-such-program"], 127, "not found"),
    (["/etc/passwd"], 126, "Permission denied"),
])
def test_bad_usage(tmp_path, words, status, cause):
    done = steady("time", *words, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (status, "")
    assert cause in done.stderr and len(done.stderr.splitlines()) == 1
    assert os.listdir(tmp_path) == []
