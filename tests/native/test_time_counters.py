"""`steady time -e`: software events for real, and hardware ones through a scripted stand-in."""

import errno
import functools
import platform

import pytest

from harness import steady
from mock_host import PMUS, cpuinfo, write_tree
from native_tools import build_stand_in, caveats, counts, timed

HARDWARE, SOFTWARE, CACHE, RAW, ATOM = 0, 1, 3, 4, 10
CYCLES, INSTRUCTIONS, PAGE_FAULTS, SWITCHES = 0, 1, 2, 3
SKYLAKE = {"proc/cpuinfo": cpuinfo("GenuineIntel", 6, 0x5E), f"{PMUS}/cpu/type": "4"}
HYBRID = {
    "proc/cpuinfo": cpuinfo("GenuineIntel", 6, 0x97),
    f"{PMUS}/cpu_core/type": str(RAW),
    f"{PMUS}/cpu_core/cpus": "0-7",
    f"{PMUS}/cpu_atom/type": str(ATOM),
}

# Faults 1,000 times in user mode and 2,000 times in the kernel, in a child and in a thread.
FAULTS = r"""
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
static char *pages(long count)
{
    return mmap(0, count * getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
}
static void *touch(void *memory)
{
    for (long i = 0; i < 1000; i++)
        ((volatile char *)memory)[i * getpagesize()] = 1;
    return 0;
}
int main(void)
{
    pthread_t thread;
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    if (fork() == 0)
        return read(open("/dev/zero", O_RDONLY), pages(2000), 2000L * getpagesize()) < 0;
    return pthread_create(&thread, 0, touch, pages(1000)) || pthread_join(thread, 0) || wait(0) < 0;
}
"""

# 2 + 2 * 10,000,000 + 2 instructions.
LOOP = r"""
asm(".globl _start; _start: mov $10000000, %ecx; xor %edi, %edi; 1: dec %ecx; jnz 1b;"
    "mov $60, %eax; syscall");
"""


@functools.cache
def works(event):
    return isinstance(counts(timed("-r", 1, "-e", event, "true")[1], event)[0], int)


def require(event):
    if not works(event):
        pytest.skip(f"this machine cannot count {event}")


def test_software_events_tell_user_from_kernel_and_follow_children(build_c):
    require("faults:k")
    program = build_c(FAULTS)
    _, result = timed("-r", 3, "-e", "faults:u,faults:k", "-e", "{faults,cpu-clock}", program)
    for run in result["runs"]:
        counted = run["counts"]
        assert 1000 <= counted["faults:u"] < 1300 and 2000 <= counted["faults:k"] < 2100
        assert counted["faults"] == counted["faults:u"] + counted["faults:k"]
        assert counted["cpu-clock"] > 0


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the program is x86 assembly")
class TestLoop:
    def test_counting_starts_at_exec(self, build_c):
        require("faults:u")
        _, result = timed("-r", 3, "-e", "faults:u", build_c(LOOP, "-nostdlib", "-static"))
        assert set(counts(result, "faults:u")) <= {1, 2}

    @pytest.mark.parametrize("event, excess", [
        ("instructions:u", 2000), ("instructions:corrected", 200),
    ])
    def test_real_pmu(self, build_c, event, excess):
        require(event)
        _, result = timed("-r", 5, "-e", event, build_c(LOOP, "-nostdlib", "-static"))
        assert sorted(counts(result, event))[2] == pytest.approx(20_000_004, abs=excess)


def line(kind, config, count=0, enabled=100, running=100, modes="*", error=0):
    return f"{kind} {config:x} {modes} {error} {count} {enabled} {running}"


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    return build_stand_in("perf_events", tmp_path_factory.mktemp("stand_in"))


@pytest.fixture
def scripted(stand_in, tmp_path):
    class Run:
        def __init__(self, events, *script, machine=SKYLAKE):
            log = tmp_path / "log"
            log.write_text("")
            self.report, self.result = timed("-r", 1, "-e", events, "true", env={
                "LD_PRELOAD": stand_in, "PERF_SCRIPT": "\n".join(script), "PERF_LOG": log,
                "STEADY_HOST_ROOT": write_tree(tmp_path / "host", machine),
            })
            self.counts = self.result["runs"][0]["counts"]
            self.calls = log.read_text().splitlines()

    return Run


def test_names_become_attributes(scripted):
    formats = {
        f"{PMUS}/cpu/format/event": "config:0-7,32-35",
        f"{PMUS}/cpu/format/umask": "config:8-15",
        f"{PMUS}/cpu/events/slots": "event=0x00,umask=0x4",
    }
    run = scripted(
        "cycles:k,L1-dcache-load-misses:uD,{r01cb,instructions}:u,"
        "cpu/event=0x1c4,umask=2/u,cpu/slots/",
        line(HARDWARE, CYCLES, 1), line(CACHE, 0x10000, 2), line(RAW, 0x1CB, 3),
        line(HARDWARE, INSTRUCTIONS, 12345678), line(RAW, 0x1000002C4, 5), line(RAW, 0x400, 6),
        machine=SKYLAKE | formats)
    assert run.calls == [
        "0 0 k inherit from-exec", "3 10000 u inherit from-exec pinned",
        "4 1cb u inherit from-exec", "0 1 u inherit member",
        "4 1000002c4 u inherit from-exec", "4 400 uk inherit from-exec",
    ]
    assert list(run.counts.values())[-6:] == [1, 2, 3, 12345678, 5, 6]
    assert "instructions:u" in run.report and "12,345,678" in run.report
    assert run.result["caveats"] == []


def test_multiplexing_is_scaled_and_reported(scripted):
    run = scripted(
        "cycles,instructions", line(HARDWARE, CYCLES, 1000, running=25),
        line(HARDWARE, INSTRUCTIONS, running=0))
    assert (run.counts["cycles"], run.counts["instructions"]) == (4000, "not counted")
    assert "cycles is an estimate: it had a counter for 25.0%" in run.report
    assert "<not counted>" in run.report and caveats(run.result, "not-counted")


def test_hybrid_cores_are_added_unscaled(scripted):
    run = scripted(
        "instructions,cycles,r00c4",
        line(HARDWARE, RAW << 32 | INSTRUCTIONS, 700, running=60),
        line(HARDWARE, ATOM << 32 | INSTRUCTIONS, 300, running=40),
        line(HARDWARE, RAW << 32 | CYCLES, 50), line(RAW, 0xC4, 9), line(ATOM, 0xC4, running=0),
        machine=HYBRID)
    assert list(run.counts.values())[-3:] == [1000, 50, 9]
    assert not caveats(run.result, "multiplexed")


@pytest.mark.parametrize("machine, interrupts, said", [
    (SKYLAKE, 0x1CB, "Skylake"),
    ({"proc/cpuinfo": cpuinfo("GenuineIntel", 6, 0x17)}, 0xC8, "Core 2"),
    ({"proc/cpuinfo": cpuinfo("AuthenticAMD", 0x19, 1)}, 0x2C, "SpecLockMap"),
    ({"proc/cpuinfo": cpuinfo("AuthenticAMD", 0x10, 4)}, 0xCF, "fninit"),
])
def test_corrected_instructions(scripted, machine, interrupts, said):
    run = scripted(
        "instructions:u,instructions:corrected", line(HARDWARE, INSTRUCTIONS, 10000, modes="u"),
        line(RAW, interrupts, 30, modes="u"), line(SOFTWARE, PAGE_FAULTS, 200, modes="u"),
        machine=machine)
    assert dict(list(run.counts.items())[-4:]) == {
        "instructions:u": 10000, "instructions:corrected": 9770, "hardware-interrupts:u": 30,
        "page-faults:u": 200,
    }
    assert len(run.calls) == 3 and said in run.report


def test_correction_needs_a_known_cpu(scripted):
    run = scripted(
        "instructions:corrected", line(HARDWARE, INSTRUCTIONS, 10000),
        machine={"proc/cpuinfo": cpuinfo("CentaurHauls", 6, 0x0F)})
    assert list(run.counts.values())[-2:] == ["not supported", 10000]
    assert "no interrupt event is known" in run.report


@pytest.mark.parametrize("share, corrected", [(100, 9770), (60, "not counted")])
def test_correction_needs_the_whole_run_on_p_cores(scripted, share, corrected):
    run = scripted(
        "instructions:corrected", line(HARDWARE, RAW << 32 | INSTRUCTIONS, 10000, running=share),
        line(HARDWARE, ATOM << 32 | INSTRUCTIONS, running=100 - share),
        line(RAW, 0x1CB, 30, running=share), line(SOFTWARE, PAGE_FAULTS, 200), machine=HYBRID)
    assert run.counts["instructions:corrected"] == corrected
    assert ("use --pin" in run.report) == (share < 100)


@pytest.mark.parametrize("error, machine, reason, cure", [
    (errno.ENOENT, {"proc/cpuinfo": cpuinfo("GenuineIntel", 6, 0x55, "fpu hypervisor")},
     "virtual machine has no PMU", "steady stat"),
    (errno.ENOENT, SKYLAKE, "cannot count that", "perf list"),
    (errno.EACCES, {"proc/sys/kernel/perf_event_paranoid": "3"}, "paranoid is 3", "sudo sysctl"),
    (errno.EPERM, SKYLAKE, "seccomp", "--cap-add PERFMON"),
    (errno.EBUSY, SKYLAKE, "holds the PMU", "stop"),
])
def test_refusal_gives_its_reason_and_cure(scripted, error, machine, reason, cure):
    run = scripted("cycles,task-clock", line(HARDWARE, CYCLES, error=error), machine=machine)
    assert run.counts["cycles"] == "not supported" and run.counts["task-clock"] > 0
    assert all(text in run.report for text in ("<not supported>", reason, cure))


def test_unprivileged_user_gets_user_mode_and_never_a_false_zero(scripted):
    run = scripted(
        "cycles,cycles:k,cs",
        line(HARDWARE, CYCLES, 5, modes="u"), line(SOFTWARE, SWITCHES, modes="u"),
        line(HARDWARE, CYCLES, error=errno.EACCES), line(SOFTWARE, SWITCHES, error=errno.EACCES),
        machine={"proc/sys/kernel/perf_event_paranoid": "2"})
    assert dict(list(run.counts.items())[-3:]) == {
        "cycles:u": 5, "cycles:k": "not supported", "cs": "not supported"}
    assert "perf_event_paranoid=1" in caveats(run.result, "user-mode-only")[0]


@pytest.mark.parametrize("events, cause", [
    ("cyclez", "unknown event 'cyclez'"), ("cycles,", "missing"), ("", "missing"),
    ("{cycles", "not closed"), ("cycles}", "unexpected"), ("cycles:x", "unknown event"),
    ("nothing/a/", "no PMU"), ("cpu/event=1", "not of the form"), ("cs:u", "always be 0"),
])
def test_bad_event(events, cause):
    done = steady("time", "-e", events, "true")
    assert done.returncode == 125 and cause in done.stderr
