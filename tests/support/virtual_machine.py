"""Runs a shell script as root in a throwaway machine: Debian's kernel under qemu, with no network.

The machine has only an initramfs, which holds busybox and the files asked for, each at the path
that it has here. `./dev test` fetches the kernel and busybox.
"""

import platform
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KERNEL = ROOT / "build" / "guest" / "vmlinuz"
BUSYBOX = ROOT / "build" / "guest" / "busybox"
QEMU = "qemu-system-x86_64"
KERNEL_ARGUMENTS = "console=ttyS0 quiet panic=-1 no_timer_check"

# The kernel has the first serial port, and the script the second. Closing a port drains it.
INIT = """#!/busybox/busybox sh
/busybox/busybox --install -s /busybox
export PATH=/usr/bin:/bin:/busybox
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
[ -e /bin/sh ] || ln -s /busybox/sh /bin/sh
{ sh /script; echo "status $?"; } </dev/null 2>&1 | cat >/dev/ttyS1
poweroff -f
"""


def obstacle() -> str:
    """Why no machine can be booted here, or an empty string."""
    if platform.machine() != "x86_64":
        return "the guest runs this machine's programs, and is x86-64"
    missing = [name for name in (QEMU, "cpio") if not shutil.which(name)]
    missing += [str(path) for path in (KERNEL, BUSYBOX) if not path.exists()]
    return f"missing: {', '.join(missing)}" if missing else ""


def steady_files(build: Path) -> list[Path]:
    return [*build.glob("bin/*"), *build.glob("libexec/steady/*")]


def with_libraries(files: Iterable[Path]) -> set[Path]:
    files = set(files)
    listing = subprocess.run(["ldd", *files], capture_output=True, text=True).stdout
    return files | {Path(path) for path in re.findall(r"(/\S+) \(0x", listing)}


def pack(directory: Path, script: str, files: Iterable[Path]) -> Path:
    tree, archive = directory / "tree", directory / "initramfs"
    for name in ("bin", "busybox", "dev", "etc", "proc", "run", "sys", "tmp", "var/tmp"):
        (tree / name).mkdir(parents=True)
    for path in with_libraries(files):
        (tree / path.parent.relative_to("/")).mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, tree / path.relative_to("/"))
    shutil.copy(BUSYBOX, tree / "busybox")
    (tree / "script").write_text(script)
    (tree / "init").write_text(INIT)
    (tree / "init").chmod(0o755)
    for path in (tree, *tree.rglob("*/")):
        path.chmod(0o1777 if path.name == "tmp" else 0o755)
    with archive.open("wb") as output:
        subprocess.run(
            "find . | cpio --quiet --create --format=newc --owner=0:0", shell=True, check=True,
            cwd=tree, stdout=output)
    return archive


def run_script(
    script: str,
    files: Iterable[Path] = (),
    cpu: str = "max",
    smp: str = "1",
    memory_mib: int = 512,
    kernel_arguments: Sequence[str] = (),
    timeout_s: float = 900,
) -> tuple[int, str]:
    """Gives the script's status, and its output and errors together. `cpu` and `smp` are qemu's."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        subprocess.run(
            [
                QEMU, "-accel", "tcg", "-nodefaults", "-nic", "none", "-display", "none",
                "-no-reboot", "-cpu", cpu, "-smp", smp, "-m", str(memory_mib), "-kernel", KERNEL,
                "-initrd", pack(directory, script, files),
                "-append", " ".join([KERNEL_ARGUMENTS, *kernel_arguments]),
                "-serial", "file:console", "-serial", "file:output",
            ],
            check=True, cwd=directory, stdin=subprocess.DEVNULL, timeout=timeout_s)
        output, console = (
            (directory / port).read_text(errors="replace") for port in ("output", "console"))
    end = re.search(r"status (\d+)\n\Z", output)
    if not end:
        raise RuntimeError(f"the machine stopped early:\n{output}\n{console}")
    return int(end[1]), output[:end.start()]
