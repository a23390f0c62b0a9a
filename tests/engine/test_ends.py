"""However a run ends, steady says why, does not hang, and leaves nothing running."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import STEADY, TIMEOUT_S, environment, measure, needs_engine, steady

pytestmark = needs_engine

# A shell, a child that waits in a session of its own, and a child that spins.
BUSY_TREE = "setsid sleep 1000000 & sleep 0.1; (echo ready; while :; do :; done); :"


def descendants(pid):
    """The host processes below one that this test started, parents first."""
    parents = {}
    for entry in Path("/proc").glob("[0-9]*"):
        if fields := status_fields(int(entry.name)):
            parents[int(entry.name)] = int(fields[1])
    found = [pid]
    for known in found:
        found += sorted(child for child, parent in parents.items() if parent == known)
    return found[1:]


def status_fields(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")[2].split()
    except OSError:
        return None


def assert_all_end(pids):
    deadline = time.monotonic() + 30
    while left := [pid for pid in pids if (status_fields(pid) or "Z")[0] != "Z"]:
        if time.monotonic() > deadline:
            for pid in left:
                os.kill(pid, signal.SIGKILL)
            pytest.fail(f"left running: {left}")
        time.sleep(0.02)


@pytest.fixture
def start():
    """Starts `steady stat` on BUSY_TREE in a group of its own, and waits until it is busy."""
    started = []

    def start_run(*flags, prefix=()):
        process = subprocess.Popen(
            [*prefix, STEADY, "stat", *flags, "--", "sh", "-c", BUSY_TREE], env=environment(),
            text=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            start_new_session=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        started.append(process)
        assert process.stdout.readline() == "ready\n"
        return process, descendants(process.pid)

    yield start_run
    for process in started:
        with process:
            process.kill()


def test_a_deadlock_says_who_waits_for_what(build_c):
    program = build_c("""
        #include <semaphore.h>
        #include <unistd.h>
        int main(void) {
            int ends[2];
            sem_t never;
            if (pipe(ends) || sem_init(&never, 0, 0))
                return 1;
            return fork() ? read(ends[0], ends, 1) : sem_wait(&never);
        }
    """, name="stuck")
    done = steady("stat", "--", program)
    assert done.returncode == 125 and "deadlock" in done.stderr
    assert done.stderr.count("stuck") >= 2 and "pipe" in done.stderr and "futex" in done.stderr
    assert "instructions" not in done.stderr


@pytest.mark.parametrize("which", ["ITIMER_PROF", "ITIMER_REAL"])
def test_a_timer_that_cannot_wake_anything_hides_no_deadlock(which, build_c):
    program = build_c(f"""
        #include <signal.h>
        #include <sys/time.h>
        #include <unistd.h>
        int main(void) {{
            sigset_t all;
            sigfillset(&all);
            sigprocmask(SIG_BLOCK, &all, NULL);
            setitimer({which}, &(struct itimerval){{{{0, 1000}}, {{0, 1000}}}}, NULL);
            return pause();
        }}
    """)
    done = steady("stat", "--", program)
    assert done.returncode == 125 and "no timer is set" in done.stderr


def test_rapid_polling_is_no_hang(build_c):
    program = build_c("""
        #include <unistd.h>
        int main(void) { for (int i = 0; i < 300000; i++) usleep(100); }
    """)
    assert measure(program).status == 0


def test_timers_that_fire_for_ever_end_the_run(build_c):
    program = build_c("#include <unistd.h>\nint main(void) { for (;;) sleep(1); }")
    done = steady("stat", "--", program)
    assert done.returncode == 125
    assert "deadlock: every thread waits, and 200000 timers in a row led to no" in done.stderr
    assert "in clock_nanosleep" in done.stderr


def test_a_timeout_reports_a_partial_count_and_saves_none(start, tmp_path):
    process, pids = start("--timeout", "3s", "--save", tmp_path / "saved")
    _, errors = process.communicate(timeout=TIMEOUT_S)
    assert process.returncode == 124 and "sleep" in errors
    assert "Not repeatable: the run timed out" in errors and os.listdir(tmp_path) == []
    assert_all_end(pids)


def test_a_timeout_ends_a_wait_for_input():
    idle, writer = os.pipe()
    with open(idle), open(writer, "w"):
        assert steady("stat", "--timeout", "300", "--", "cat", stdin=idle).returncode == 124


@pytest.mark.parametrize("number, send", [
    (signal.SIGINT, os.killpg), (signal.SIGINT, os.kill), (signal.SIGTERM, os.kill),
], ids=["ctrl-c", "sigint", "sigterm"])
def test_an_interrupt_reports_a_partial_count(number, send, start):
    process, pids = start()
    send(process.pid, number)
    _, errors = process.communicate(timeout=TIMEOUT_S)
    assert process.returncode == -number and "Not repeatable: the run was cut short" in errors
    assert_all_end(pids)


def test_an_interrupt_keeps_the_runs_that_finished(tmp_path):
    with subprocess.Popen(
        [STEADY, "stat", "-r0", "--save", tmp_path / "saved", "--", "echo"], env=environment(),
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
    ) as process:
        process.stdout.read(3)
        process.terminate()
        _, errors = process.communicate(timeout=TIMEOUT_S)
    runs = json.loads((tmp_path / "saved").read_text())["runs"]
    assert len(runs) >= 2 and f"all {len(runs)} runs agreed" in errors


def test_a_hangup_under_nohup_is_ignored(start):
    process, _ = start("--timeout", "2s", prefix=["nohup"])
    os.killpg(process.pid, signal.SIGHUP)
    assert process.wait(TIMEOUT_S) == 124


def test_killing_steady_ends_the_run(start):
    process, pids = start()
    process.kill()
    assert_all_end(pids)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGABRT], ids=["kill", "crash"])
@pytest.mark.parametrize("victim", [0, 1, 2, -2, -1])
def test_the_death_of_any_host_process_ends_the_run(victim, number, start):
    process, pids = start()
    assert len(pids) >= 4, "the supervisor, and one for each process of the program"
    os.kill(pids[victim], number)
    _, errors = process.communicate(timeout=TIMEOUT_S)
    assert process.returncode == 125 and "steady: " in errors and "Repeatable" not in errors
    assert_all_end(pids)


@pytest.mark.parametrize("job", ["sleep 1000", "while :; do :; done"], ids=["waits", "computes"])
def test_what_is_left_in_the_background_is_cut_off_and_named(job):
    done = steady("stat", f"setsid dash -c '{job}; :' & sleep 0.01")
    assert done.returncode == 0 and "cut off: dash (1001)" in done.stderr


def test_a_failure_names_the_date_or_the_stack_if_that_may_be_why(build_c):
    assert "--epoch now" in steady("stat", "test $(date +%Y) -lt 2035").stderr
    assert "--epoch" not in steady("stat", "--", "false").stderr + steady("stat", "date").stderr
    deep = build_c("int main(void) { volatile char a[24 << 20]; a[0] = 0; return a[0]; }")
    assert "outgrew its stack of 8192 KiB" in steady("stat", deep).stderr
