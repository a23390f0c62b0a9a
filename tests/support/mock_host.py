"""Mock /proc and /sys trees for $STEADY_HOST_ROOT, and a mock of the kernel behind them."""

import errno
import os
import re
import shutil
import socket
import subprocess

from harness import STEADY, TIMEOUT_S, environment

CPUS = "sys/devices/system/cpu"
PMUS = "sys/bus/event_source/devices"
CGROUPS = "sys/fs/cgroup"
HUGE_PAGES = "sys/kernel/mm/transparent_hugepage/enabled"
JOURNAL = "run/steady/quiet.journal"


def cpuinfo(vendor, family, model, flags="fpu sse2"):
    return (
        f"processor\t: 0\nvendor_id\t: {vendor}\ncpu family\t: {family}\n"
        f"model name\t: Mock CPU\nmodel\t\t: {model}\nflags\t\t: {flags}"
    )


def common_files(cores):
    """`cores` lists each core's CPUs."""
    count = sum(len(core) for core in cores)
    everywhere = f"{(1 << count) - 1:02x}"
    files = {
        f"{CPUS}/online": f"0-{count - 1}",
        f"{CPUS}/isolated": "",
        HUGE_PAGES: "[always] madvise never",
        "proc/sys/kernel/randomize_va_space": "2",
        "proc/sys/kernel/nmi_watchdog": "1",
        "proc/sys/kernel/perf_event_paranoid": "2",
        "proc/sys/vm/swappiness": "37",
        "proc/meminfo": "MemTotal:  8000000 kB\nSwapTotal:  2097152 kB",
        "proc/stat": "cpu  900 0 100 5000 0 0 0 0 0 0",
        "proc/irq/default_smp_affinity": everywhere,
        "proc/irq/0/smp_affinity": everywhere,
        "proc/irq/9/smp_affinity": "01",
        "proc/irq/24/smp_affinity": f"{1 << count - 1:02x}",
        "proc/irq/25/smp_affinity": f"{1 << count - 1 | 1:02x}",
        "run/other": "",
    }
    for core in cores:
        for cpu in core:
            files[f"{CPUS}/cpu{cpu}/online"] = "1"
            files[f"{CPUS}/cpu{cpu}/topology/thread_siblings_list"] = ",".join(map(str, core))
    return files


def intel():
    """A laptop with intel_pstate and cgroup version 2, whose timer interrupt cannot move."""
    files = common_files([(0, 4), (1, 5), (2, 6), (3, 7)])
    for cpu in range(8):
        files[f"{CPUS}/cpu{cpu}/cpufreq/scaling_governor"] = "powersave"
        files[f"{CPUS}/cpu{cpu}/cpufreq/energy_performance_preference"] = "balance_power"
        files[f"{CPUS}/cpu{cpu}/thermal_throttle/core_throttle_count"] = str(cpu)
    return files | {
        "proc/cpuinfo": cpuinfo("GenuineIntel", 6, 0x8E),
        f"{PMUS}/cpu/type": "4",
        f"{CPUS}/intel_pstate/no_turbo": "0",
        f"{CGROUPS}/cgroup.controllers": "cpuset cpu memory",
        f"{CGROUPS}/cgroup.subtree_control": "memory",
        f"{CGROUPS}/cgroup.procs": "1",
        "sys/class/power_supply/AC/type": "Mains",
        "sys/class/power_supply/AC/online": "0",
        "sys/class/power_supply/BAT0/type": "Battery",
        "sys/class/power_supply/BAT0/status": "Discharging",
    }, {"proc/irq/0/smp_affinity": errno.EIO}


def amd():
    """A server with cgroup version 1 and containers, and mixed settings to begin with."""
    files = common_files([(0, 1), (2, 3), (4, 5), (6, 7)])
    for cpu in range(8):
        files[f"{CPUS}/cpu{cpu}/cpufreq/scaling_governor"] = "ondemand" if cpu < 6 else "schedutil"
        files[f"{CPUS}/cpu{cpu}/cpufreq/boost"] = "0" if cpu == 2 else "1"
    cpusets = [("", "0-7", "1\n2\n300"), ("/docker", "0-7", ""), ("/docker/a", "2-5", "7")]
    for name, cpus, tasks in cpusets:
        files[f"{CGROUPS}/cpuset{name}/cpuset.cpus"] = cpus
        files[f"{CGROUPS}/cpuset{name}/cpuset.mems"] = "0"
        files[f"{CGROUPS}/cpuset{name}/tasks"] = tasks
    return files | {
        "proc/cpuinfo": cpuinfo("AuthenticAMD", 25, 1),
        "proc/sys/kernel/randomize_va_space": "1",
        f"{PMUS}/cpu/type": "4",
        f"{CPUS}/cpufreq/boost": "1",
    }, {"proc/irq/24/smp_affinity": errno.EIO, f"{CPUS}/cpu5/online": errno.EBUSY}


def virtual():
    """A small guest with no cpufreq or PMU, where some of /proc/sys is read-only."""
    return common_files([(0,), (1,)]) | {
        "proc/cpuinfo": cpuinfo("GenuineIntel", 6, 0x55, "fpu sse2 hypervisor lahf_lm"),
        "proc/meminfo": "SwapTotal:  0 kB",
        "proc/stat": "cpu  800 0 100 5000 0 0 0 100 0 0",
        "sys/class/dmi/id/sys_vendor": "QEMU",
        f"{CGROUPS}/cgroup.controllers": "cpuset cpu",
        f"{CGROUPS}/cgroup.subtree_control": "cpuset",
        f"{CGROUPS}/cgroup.procs": "1",
        f"{CGROUPS}/cpu.max": "50000 100000",
    }, {"proc/sys/kernel/randomize_va_space": errno.EROFS}


def write_tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    return root


def cpu_set(text):
    ranges = [[int(end) for end in part.split("-")] for part in text.split(",") if part]
    return {cpu for ends in ranges for cpu in range(ends[0], ends[-1] + 1)}


class MockHost:
    """A tree, with the rules and side effects that the kernel gives to writes in it."""

    def __init__(self, root, machine, stand_in):
        files, self.refusals = machine()
        self.root, self.stand_in = write_tree(root.resolve(), files), stand_in

    def read(self, name):
        return (self.root / name).read_text().rstrip("\n")

    def store(self, name, text):
        write_tree(self.root, {name: text})

    def snapshot(self):
        """Every file and directory but the journal's. A mask is a number, however it is padded."""
        state = {}
        for directory, _, names in os.walk(self.root):
            place = os.path.relpath(directory, self.root)
            if not place.startswith("run"):
                state[place] = None
                for name in (f"{place}/{name}" for name in names):
                    text = self.read(name)
                    state[name] = int(text, 16) if name.endswith("smp_affinity") else text
        return state

    def start(self, *words, **variables):
        self.channel, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self.channel.settimeout(TIMEOUT_S)
        with theirs:
            return subprocess.Popen(
                [STEADY, "quiet", *map(str, words)], pass_fds=[theirs.fileno()], text=True,
                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                env=environment(
                    STEADY_HOST_ROOT=self.root, LD_PRELOAD=self.stand_in, KERNEL_FD=theirs.fileno(),
                    **variables))

    def quiet(self, *words, after_step=None, **variables):
        """Runs `steady quiet` on this tree. After each change it calls `after_step(process, name)`,
        while the process waits."""
        process = self.start(*words, **variables)
        with self.channel as channel:
            while request := channel.recv(65536):
                call, path, data = request.decode().split("\n", 2)
                name = os.path.relpath(path, self.root)
                try:
                    error = getattr(self, call)(name, data) or 0
                except OSError as failure:
                    error = failure.errno
                if after_step:
                    after_step(process, name)
                try:
                    channel.send(bytes([error]))
                except BrokenPipeError:
                    break
        output = process.communicate(timeout=TIMEOUT_S)
        return subprocess.CompletedProcess(words, process.returncode, *output)

    def unlink(self, name, _):
        (self.root / name).unlink()

    def mkdir(self, name, _):
        if name in self.refusals:
            return self.refusals[name]
        (self.root / name).mkdir()
        if name.startswith(f"{CGROUPS}/cpuset/"):
            write_tree(self.root / name, {"cpuset.cpus": "", "cpuset.mems": "", "tasks": ""})
        elif name.startswith(CGROUPS):
            assert "cpuset" in self.read(f"{CGROUPS}/cgroup.subtree_control")
            write_tree(self.root / name, {
                "cpuset.cpus": "", "cpuset.cpus.partition": "member", "cgroup.procs": ""})

    def rmdir(self, name, _):
        lists = [path for path in (self.root / name).iterdir() if path.name in TASK_FILES]
        if any(path.read_text().strip() for path in lists):
            return errno.EBUSY
        shutil.rmtree(self.root / name)

    def write(self, name, data):
        if name in self.refusals:
            return self.refusals[name]
        if name == JOURNAL:
            with open(self.root / name, "a") as journal:
                journal.write(data)
            return None
        cpu = re.match(rf"({CPUS}/cpu\d+)/cpufreq", name)
        if cpu and self.read(f"{cpu[1]}/online") == "0":
            return errno.EBUSY
        rule = RULES.get(os.path.basename(name), MockHost.store)
        return rule(self, name, data.rstrip("\n"))

    def choose(self, name, value):
        choices = self.read(name).replace("[", "").replace("]", "")
        if value not in choices.split():
            return errno.EINVAL
        self.store(name, choices.replace(value, f"[{value}]"))

    def set_controllers(self, name, value):
        enabled = set(self.read(name).split()) - {value[1:]}
        self.store(name, " ".join(sorted(enabled | ({value[1:]} if value[0] == "+" else set()))))

    def set_governor(self, name, value):
        self.store(name, value)
        preference = name.replace("scaling_governor", "energy_performance_preference")
        if (self.root / preference).exists():
            self.store(preference, "performance")

    def set_boost(self, name, value):
        shared = name == f"{CPUS}/cpufreq/boost"
        for path in (name, *(self.root.glob(f"{CPUS}/cpu*/cpufreq/boost") if shared else ())):
            self.store(path, value)

    def set_cpuset(self, name, value):
        """Under version 1, a cpuset lies within its parent."""
        directory = (self.root / name).parent
        if name.startswith(f"{CGROUPS}/cpuset/"):
            if not cpu_set(value) <= cpu_set(self.read(directory.parent / "cpuset.cpus")):
                return errno.EACCES
            children = directory.glob("*/cpuset.cpus")
            if not all(cpu_set(self.read(child)) <= cpu_set(value) for child in children):
                return errno.EBUSY
        self.store(name, value)

    def move_task(self, name, task):
        """Task 2 is a kernel thread that cannot move. Only the made-up tasks are tracked."""
        if task == "2":
            return errno.EINVAL
        for path in (self.root / CGROUPS).rglob(os.path.basename(name)):
            tasks = set(self.read(path).split()) - {task}
            if path == self.root / name and task in ("1", "7", "300"):
                tasks.add(task)
            self.store(path, "\n".join(sorted(tasks, key=int)))


TASK_FILES = ("tasks", "cgroup.procs")
RULES = {
    "enabled": MockHost.choose,
    "cgroup.subtree_control": MockHost.set_controllers,
    "scaling_governor": MockHost.set_governor,
    "boost": MockHost.set_boost,
    "cpuset.cpus": MockHost.set_cpuset,
    **dict.fromkeys(TASK_FILES, MockHost.move_task),
}
