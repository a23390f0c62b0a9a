"""`steady quiet`, on mock machines only: it must never touch the one that runs the tests."""

import errno
import itertools
import os
import signal
import subprocess

import pytest

from mock_host import CGROUPS, CPUS, HUGE_PAGES, JOURNAL, MockHost, amd, intel, virtual
from native_tools import build_stand_in, process_state, wait_for_line, wait_until

every_machine = pytest.mark.parametrize("machine", [intel, amd, virtual])


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    return build_stand_in("kernel_files", tmp_path_factory.mktemp("stand_in"))


@pytest.fixture
def make_host(tmp_path, stand_in):
    return lambda machine: MockHost(tmp_path / "host", machine, stand_in)


def changes_during(host, *flags):
    """The run, and the files that differ while its command runs."""
    before, during = host.snapshot(), {}

    def watch(_, name):
        if name.endswith(("reserved/tasks", "reserved/cgroup.procs")):
            during.update(host.snapshot())

    done = host.quiet(*flags, "--", "true", after_step=watch)
    assert done.returncode == 0, done.stderr
    assert host.snapshot() == before and not (host.root / JOURNAL).exists()
    return done, {name: text for name, text in during.items() if text and text != before.get(name)}


def test_intel(make_host):
    done, changed = changes_during(make_host(intel))
    assert changed == {
        **{f"{CPUS}/cpu{cpu}/cpufreq/{name}": "performance"
           for cpu in (2, 3) for name in ("scaling_governor", "energy_performance_preference")},
        f"{CPUS}/intel_pstate/no_turbo": "1",
        f"{CPUS}/cpu6/online": "0",
        f"{CPUS}/cpu7/online": "0",
        HUGE_PAGES: "always [madvise] never",
        "proc/sys/kernel/randomize_va_space": "0",
        "proc/sys/kernel/nmi_watchdog": "0",
        "proc/sys/kernel/perf_event_paranoid": "1",
        "proc/sys/vm/swappiness": "0",
        "proc/irq/default_smp_affinity": 0x33,
        "proc/irq/24/smp_affinity": 0x33,
        "proc/irq/25/smp_affinity": 0x01,
        f"{CGROUPS}/cgroup.subtree_control": "cpuset memory",
        f"{CGROUPS}/steady-reserved/cpuset.cpus": "2-3",
        f"{CGROUPS}/steady-reserved/cpuset.cpus.partition": "root",
    }
    assert "partly done: interrupts: 1 of 4" in done.stderr
    assert "/proc/irq/0/smp_affinity: Input/output error" in done.stderr


def test_amd(make_host):
    done, changed = changes_during(make_host(amd))
    assert changed.items() >= {
        f"{CPUS}/cpufreq/boost": "0",
        f"{CPUS}/cpu7/online": "0",
        f"{CGROUPS}/cpuset/tasks": "2",
        f"{CGROUPS}/cpuset/steady-others/tasks": "1\n300",
        f"{CGROUPS}/cpuset/steady-others/cpuset.cpus": "0-3",
        f"{CGROUPS}/cpuset/steady-reserved/cpuset.cpus": "4,6",
        f"{CGROUPS}/cpuset/docker/cpuset.cpus": "0-3",
        f"{CGROUPS}/cpuset/docker/a/cpuset.cpus": "2-3",
    }.items()
    assert "partly done: smt" in done.stderr


def test_virtual_machine_lists_what_could_not_be_done(make_host):
    done, changed = changes_during(make_host(virtual))
    assert changed[f"{CGROUPS}/steady-reserved/cpuset.cpus"] == "1"
    for cure in ("governor", "turbo", "aslr", "pmu"):
        assert f"not done: {cure}: " in done.stderr
    assert "Read-only file system" in done.stderr


def test_chosen_cpus_and_skipped_cures(make_host):
    _, changed = changes_during(make_host(intel), "--cpus", "1,5", "--skip", "turbo,aslr")
    assert changed[f"{CGROUPS}/steady-reserved/cpuset.cpus"] == "1,5"
    assert not [name for name in changed if name.endswith(("online", "no_turbo", "va_space"))]


def test_container_on_the_reserved_core_keeps_its_cpu(make_host):
    host = make_host(amd)
    host.store(f"{CGROUPS}/cpuset/docker/a/cpuset.cpus", "7")
    done, changed = changes_during(host)
    assert "not done: smt" in done.stderr and f"{CPUS}/cpu7/online" not in changed


def at_step(step, action):
    counter = itertools.count(1)
    return lambda process, _: next(counter) == step and action(process)


def kill(process):
    process.kill()
    process.wait()


@every_machine
@pytest.mark.slow
def test_killed_after_each_step(make_host, machine):
    """The steps include each entry in the journal, and each step of the restore."""
    host = make_host(machine)
    before = host.snapshot()
    for step in itertools.count(1):
        if host.quiet("--", "true", after_step=at_step(step, kill)).returncode == 0:
            break
        recovery = host.quiet("--restore")
        assert recovery.returncode == 0, recovery.stderr
        assert host.snapshot() == before, f"after step {step}"
        assert not (host.root / JOURNAL).exists()
    print(f"{step - 1} steps")
    assert step > 20


def kill_when_quiet(host):
    done = host.quiet("--", "sh", "-c", "kill -KILL $PPID")
    assert done.returncode == -signal.SIGKILL and (host.root / JOURNAL).exists()


@every_machine
def test_next_run_restores_first(make_host, machine):
    host = make_host(machine)
    before = host.snapshot()
    kill_when_quiet(host)
    assert host.snapshot() != before
    with open(host.root / JOURNAL, "a") as journal:
        journal.write("write\t/proc/sys/vm/swappiness\t1")  # torn
    done = host.quiet("--", "true")
    assert done.returncode == 0 and "first restoring" in done.stderr
    assert host.snapshot() == before


def test_failed_restore_keeps_the_journal(make_host):
    host = make_host(intel)
    before = host.snapshot()
    kill_when_quiet(host)
    host.refusals["proc/sys/vm/swappiness"] = errno.EPERM
    for words in (["--restore"], ["--", "true"]):
        done = host.quiet(*words)
        assert done.returncode == 125 and "/proc/sys/vm/swappiness 37" in done.stderr
    assert host.snapshot() == before | {"proc/sys/vm/swappiness": "0"}
    del host.refusals["proc/sys/vm/swappiness"]
    assert host.quiet("--restore").returncode == 0
    assert host.snapshot() == before


@pytest.mark.parametrize("obstacle, error, said", [
    (JOURNAL, errno.ENOSPC, "No space left"), ("run/steady", errno.EACCES, "needs root"),
])
def test_nothing_changes_without_a_journal(make_host, obstacle, error, said):
    host = make_host(intel)
    before = host.snapshot()
    host.refusals[obstacle] = error

    def check(*_):
        assert host.snapshot() == before

    done = host.quiet("--", "echo", "ran", after_step=check)
    assert (done.returncode, done.stdout) == (0, "ran\n")
    assert said in done.stderr and "changed: nothing" in done.stderr


def test_user_without_root_is_refused_beside_a_journal(make_host):
    host = make_host(intel)
    kill_when_quiet(host)
    host.refusals["run/steady"] = errno.EACCES
    for words, said in ((["--", "true"], "another"), (["--restore"], "needs root")):
        done = host.quiet(*words)
        assert done.returncode == 125 and said in done.stderr


@pytest.mark.parametrize("command, status", [
    ("exit 7", 7),
    ("kill -SEGV $$", 139),
    ("kill -TERM $PPID; exec sleep 100", 143),
    ("kill -USR1 $PPID; exec sleep 100", 138),
    ("no-such-program", 127),
])
def test_restored_on_any_exit(make_host, command, status):
    host = make_host(intel)
    before = host.snapshot()
    assert host.quiet(command).returncode == status
    assert host.snapshot() == before


def test_signal_while_quieting_skips_the_command(make_host):
    host = make_host(intel)
    before = host.snapshot()
    done = host.quiet("--", "echo", "ran", after_step=at_step(5, subprocess.Popen.terminate))
    assert (done.returncode, done.stdout) == (143, "")
    assert host.snapshot() == before


def test_two_at_once_are_refused(make_host):
    host, others = make_host(intel), []

    def intrude(_):
        others.extend(host.quiet(*words) for words in (["--", "echo", "ran"], ["--restore"]))

    assert host.quiet("--", "true", after_step=at_step(10, intrude)).returncode == 0
    assert [(done.returncode, done.stdout) for done in others] == [(125, "")] * 2
    assert all("another 'steady quiet' is running" in done.stderr for done in others)


def test_irqbalance_is_paused_and_resumed(make_host, tmp_path):
    host = make_host(intel)
    script = "printf irqbalance > /proc/self/comm; echo named > named; read line"
    with subprocess.Popen(["sh", "-c", script], stdin=subprocess.PIPE, cwd=tmp_path) as daemon:
        try:
            wait_for_line(tmp_path / "named")
            os.symlink(f"/proc/{daemon.pid}", host.root / f"proc/{daemon.pid}")
            kill_when_quiet(host)
            wait_until(lambda: process_state(daemon.pid) == "T")
            assert host.quiet("--restore").returncode == 0
            wait_until(lambda: process_state(daemon.pid) == "S")
        finally:
            daemon.kill()


@every_machine
def test_dry_run_changes_nothing(make_host, machine):
    steps = []
    done = make_host(machine).quiet(
        "--dry-run", "--", "echo", "ran", after_step=lambda _, name: steps.append(name))
    assert (done.returncode, steps) == (0, [])
    assert "/proc/sys/vm/swappiness = 0, then back to 37" in done.stdout
    assert "ran" not in done.stdout.split()


@pytest.mark.parametrize("words, cause", [
    ([], "no command"),
    (["--cpus", "9", "true"], "CPU 9 is not online"),
    (["--cpus", "0-3", "true"], "leaves no core"),
    (["--cpus", "1-", "true"], "needs a list"),
    (["--skip", "fans", "true"], "'fans'"),
    (["--tmpfs", "/no/such", "true"], "No such file"),
    (["--restore", "true"], "takes no command"),
])
def test_bad_usage(make_host, words, cause):
    host = make_host(intel)
    before = host.snapshot()
    done = host.quiet(*words)
    assert done.returncode == 125 and cause in done.stderr
    assert host.snapshot() == before
