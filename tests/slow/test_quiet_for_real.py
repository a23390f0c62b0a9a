"""`steady quiet` as root on a real kernel, inside a virtual machine."""

import re
from pathlib import Path

import pytest

import virtual_machine
from harness import BUILD, TESTS

pytestmark = pytest.mark.skipif(bool(virtual_machine.obstacle()), reason=virtual_machine.obstacle())


@pytest.mark.parametrize("version", [1, 2])
def test_quiet_in_a_guest(version):
    status, output = virtual_machine.run_script(
        f"PATH={BUILD}/bin:$PATH\n{(TESTS / 'slow/quiet_in_guest.sh').read_text()}",
        [*virtual_machine.steady_files(BUILD), Path("/bin/cp")],
        cpu="Nehalem", smp="6,cores=3,threads=2",
        kernel_arguments=["steady_test_guest", f"cgroup_version={version}"])
    print(output)
    assert status == 0
    texts = dict(re.findall(r"^== (\w+)\n((?:(?!==).*\n)*)", output, re.MULTILINE))
    before, during, after, killed, restored = (
        dict(line.split(":", 1) for line in texts[name].splitlines() if ":" in line)
        for name in ("before", "during", "after", "killed", "restored"))

    assert (before["plain"], before["pinned"], before["journal"]) == ("S 0-5", "S 1,5", "")
    assert during.items() >= {
        "/proc/sys/kernel/randomize_va_space": "0",
        "/proc/sys/vm/swappiness": "0",
        "/proc/irq/default_smp_affinity": "0f",
        "/proc/irq/4/smp_affinity": "0f",
        "/sys/devices/system/cpu/online": "0-4",
        "/sys/kernel/mm/transparent_hugepage/enabled": "always [madvise] never",
        "self": "1000 1000 77 /home/ann 4",
        "directory": "original 1",
        "original": "original",
        "rescued": "changed 1000",
        "status": "7",
    }.items()
    assert during["plain"] in ("S 0-3", "S 0-3,5") and during["irqbalance"].startswith("T")
    assert "not done: governor" in texts["said"] and "done: isolation" not in texts["said"]
    assert after == before
    assert killed["second"] == "125" and killed["/sys/devices/system/cpu/online"] == "0-4"
    assert restored == before
    assert "needs root" in texts["unprivileged"] and "ran:yes" in texts["unprivileged"]
