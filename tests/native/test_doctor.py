"""`steady doctor`, which only reads."""

import json
import subprocess
import tempfile

from harness import steady
from mock_host import CGROUPS, CPUS, HUGE_PAGES, amd, intel, virtual, write_tree

SETTINGS = {
    "governor", "turbo", "smt", "isolation", "interrupts", "throttling", "aslr", "huge-pages",
    "swap", "battery", "virtualisation", "steal-time", "busy-processes",
}


def examine(root=None, **options):
    done = steady("doctor", "--json", env={"STEADY_HOST_ROOT": root} if root else {}, **options)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    checks = {check["name"]: check for check in report["checks"]}
    assert set(checks) == SETTINGS | {"pmu", "tmpfs"}
    for check in checks.values():
        assert check["found"]
        assert bool(check["cost"]) == bool(check["cure"]) == (check["state"] == "noisy")
    assert 0 < report["noise"]["median_ns"] <= report["noise"]["p99_ns"]
    return checks


def having(state, checks):
    return {name for name in SETTINGS if checks[name]["state"] == state}


def test_intel_laptop(tmp_path):
    checks = examine(write_tree(tmp_path, intel()[0]))
    assert having("noisy", checks) == SETTINGS - {"virtualisation", "steal-time", "busy-processes"}
    assert checks["governor"]["found"] == "powersave on 8 of 8 CPUs"
    assert checks["turbo"]["cure"] == f"echo 1 | sudo tee /{CPUS}/intel_pstate/no_turbo"


def test_amd_server(tmp_path):
    checks = examine(write_tree(tmp_path, amd()[0]))
    assert checks["turbo"]["cure"] == f"echo 0 | sudo tee /{CPUS}/cpufreq/boost"
    assert (checks["battery"]["state"], checks["throttling"]["state"]) == ("ok", "unknown")


def test_virtual_machine(tmp_path):
    checks = examine(write_tree(tmp_path, virtual()[0]))
    assert having("unknown", checks) == {"governor", "turbo"}
    assert "QEMU" in checks["virtualisation"]["found"]
    assert "10.0% since boot" in checks["steal-time"]["found"]
    assert checks["throttling"]["found"] == "a cgroup quota of 0.5 CPUs"


def test_quiet_machine_is_judged_by_the_cpus_in_use(tmp_path):
    checks = examine(write_tree(tmp_path, intel()[0] | {
        "proc/self/status": "Cpus_allowed_list:\t3",
        f"{CPUS}/online": "0-6",
        f"{CPUS}/cpu3/cpufreq/scaling_governor": "performance",
        f"{CPUS}/cpu3/thermal_throttle/core_throttle_count": "0",
        f"{CPUS}/intel_pstate/no_turbo": "1",
        f"{CGROUPS}/steady-reserved/cpuset.cpus": "3",
        HUGE_PAGES: "always madvise [never]",
        "proc/irq/0/smp_affinity": "00000000,00000001",
        "proc/sys/kernel/randomize_va_space": "0",
        "proc/sys/vm/swappiness": "0",
        "sys/class/power_supply/AC/online": "1",
    }))
    assert having("ok", checks) == SETTINGS


def test_hidden_files_are_unknown(tmp_path):
    assert having("unknown", examine(tmp_path)) >= {"governor", "turbo", "smt", "aslr", "swap"}


def test_busy_process_is_named(tmp_path):
    """A FIFO in place of /proc/stat tells when the first look at the processes is over."""
    def stat(ticks):
        return f"77 (a) b) R 1 1 1 0 -1 0 0 0 0 0 {ticks} 0 0 0 20 0 1 0 5 0 0"

    root = write_tree(tmp_path, {"proc/77/stat": stat(10), "later": stat(100000)})
    script = "mkfifo proc/stat; echo; { mv later proc/77/stat; rm proc/stat; } > proc/stat"
    with subprocess.Popen(["sh", "-c", script], cwd=root, stdout=subprocess.PIPE) as changer:
        changer.stdout.readline()
        busy = examine(root)["busy-processes"]
    assert busy["found"].startswith("a) b (pid 77, ") and "kill -STOP 77" in busy["cure"]


def test_this_machine():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        assert examine(cwd=directory)["tmpfs"]["state"] == "ok"
    report = steady("doctor", cwd="/proc").stdout
    assert "cure: sudo steady quiet --tmpfs ." in report and "Measured noise" in report


def test_missing_mock_is_not_the_real_machine():
    for root in ("", "/no/such"):
        done = steady("doctor", env={"STEADY_HOST_ROOT": root})
        assert done.returncode == 125 and "STEADY_HOST_ROOT" in done.stderr
