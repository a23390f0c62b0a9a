"""The suites, and how to list and run the tests of each.

Every suite reports as `go test -v` does: a line `=== RUN NAME` as a test starts, and a line
`--- PASS: NAME`, `--- FAIL: NAME` or `--- SKIP: NAME` as it ends.
"""

import re
import shutil
import subprocess
import sys
import zipfile
import zoneinfo
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

UNITTEST_DRIVER = Path(__file__).with_name("unittest_driver.py")


def output_of(*words: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run(words, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@dataclass(frozen=True)
class Suite(ABC):
    name: str
    # Parts of the names of tests that change system settings, name an outside host, or are safe
    # only in a virtual machine.
    left_out: tuple[str, ...] = ()

    def tests(self, folder: Path) -> list[str]:
        """Builds what it needs in `folder`, and lists the tests to run."""
        names = self.all_tests(folder)
        return [name for name in names if not any(part in name for part in self.left_out)]

    @abstractmethod
    def all_tests(self, folder: Path) -> list[str]:
        ...

    @abstractmethod
    def command(self, folder: Path, tests: list[str]) -> list[str]:
        ...

    def directory(self, folder: Path) -> Path | None:
        """Where its tests expect to run, unless any empty directory will do."""
        return None


class CPython(Suite):
    """A module of CPython's `test` package."""

    def all_tests(self, folder: Path) -> list[str]:
        return output_of(sys.executable, UNITTEST_DRIVER, self.name).splitlines()

    def command(self, folder: Path, tests: list[str]) -> list[str]:
        return [sys.executable, str(UNITTEST_DRIVER), self.name, *tests]


class Go(Suite):
    """A package of Go's standard library."""

    def all_tests(self, folder: Path) -> list[str]:
        program = folder / "go.test"
        if not program.exists():
            output_of("go", "test", "-c", "-vet=off", "-o", program, self.name)
        listed = output_of(program, "-test.list", "^(Test|Example)", cwd=self.directory(folder))
        return listed.splitlines()

    def command(self, folder: Path, tests: list[str]) -> list[str]:
        pattern = f"^({'|'.join(map(re.escape, tests))})$"
        options = ["-test.v", "-test.short", "-test.parallel=1", f"-test.run={pattern}"]
        return [str(folder / "go.test"), *options]

    def directory(self, folder: Path) -> Path:
        return Path(output_of("go", "list", "-f", "{{.Dir}}", self.name).strip())


class GoTime(Go):
    """Its tests read ../../lib/time/zoneinfo.zip, which Debian leaves out."""

    def directory(self, folder: Path) -> Path:
        source, archive = folder / "src/time", folder / "lib/time/zoneinfo.zip"
        if not source.exists():
            archive.parent.mkdir(parents=True, exist_ok=True)
            with zipfile.ZipFile(archive, "w") as zones:
                for zone in sorted(zoneinfo.available_timezones() - {"localtime"}):
                    zones.write(Path(zoneinfo.TZPATH[0], zone), zone)
            shutil.copytree(super().directory(folder), source)
        return source


SUITES: list[Suite] = [
    CPython("test_os"),
    CPython("test_posix"),
    CPython("test_mmap"),
    CPython("test_fcntl"),
    CPython("test_shutil"),
    CPython("test_tempfile"),
    CPython("test_pathlib"),
    CPython("test_signal"),
    CPython("test_threading"),
    CPython("test_time", left_out=("test_clock_settime", "test_monotonic_settime")),
    CPython("test_subprocess", left_out=("test_preexec_fork_failure",)),
    CPython("test_multiprocessing_fork"),
    CPython("test_threadsignals"),
    CPython("test_eintr"),
    CPython("test_resource"),
    CPython("test_wait4"),
    CPython("test_select"),
    CPython("test_selectors"),
    CPython("test_epoll"),
    CPython("test_poll"),
    CPython("test_pty"),
    CPython("test_socket", left_out=(
        "VSOCK", "hostname", "HostnameRes", "host_resolution", "testSockName", "idna", "getfqdn",
        "nameinfo", "NameInfo", "InterpreterCrash", "flowinfo", "getaddrinfo_ipv6",
    )),
    CPython("test_asyncio", left_out=(
        "WithSelectorTests.test_create_", "getnameinfo", "multiple_hosts", "check_hostname",
        "sock_connect_resolve",
    )),
    Go("os"),
    Go("os/exec"),
    Go("os/signal"),
    Go("sync"),
    GoTime("time"),
    Go("runtime"),
]
