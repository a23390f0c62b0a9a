"""Runs a suite's tests apart from the machine, and survives those that crash or hang."""

import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

from upstream.suites import Suite

EVENT = re.compile(r"^(?:=== (?:RUN|CONT) +|--- (PASS|FAIL|SKIP): )([^\s/]+)", re.MULTILINE)

# Only a loopback, no way to set the clock or the host's name, and no process left afterwards.
ISOLATION = [
    "unshare", *(["--map-root-user"] if os.geteuid() else []),
    "--net", "--uts", "--ipc", "--pid", "--mount-proc", "--fork", "--kill-child",
    "setpriv", "--bounding-set=-sys_time", "--inh-caps=-sys_time",
    "sh", "-c", 'ip link set lo up && "$@"; exit', "sh",
]


def environment(folder: Path, scratch: Path) -> dict[str, str]:
    return {
        "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
        "LANG": "C.UTF-8",
        "HOME": str(scratch),
        "GOCACHE": str(folder.parent / "go-cache"),
        "GOPROXY": "off",
        **{name: value for name, value in os.environ.items() if name == "STEADY_DEBUG"},
    }


def run_once(suite: Suite, folder: Path, command: list[str], log: Path, patience_s: float) -> bool:
    """Adds the command's output to `log`. Returns false if it had to be ended for its silence."""
    with tempfile.TemporaryDirectory(prefix="steady-upstream-") as name, log.open("ab") as output:
        scratch = Path(name)
        scratch.chmod(0o755)
        with subprocess.Popen(
            ISOLATION + command, cwd=suite.directory(folder) or scratch,
            env=environment(folder, scratch), stdin=subprocess.DEVNULL, stdout=output,
            stderr=output,
        ) as process:
            size, heard_s = 0, time.monotonic()
            try:
                while process.poll() is None:
                    time.sleep(0.1)
                    if size != (size := log.stat().st_size):
                        heard_s = time.monotonic()
                    elif time.monotonic() - heard_s > patience_s:
                        return False
            finally:
                process.kill()
    return True


def run_tests(
    suite: Suite, folder: Path, tests: list[str], prefix: list[str], log: Path, patience_s: float
) -> dict[str, str]:
    """Gives each test's verdict: pass, fail, skip, crash, hang, or unrun if it never started."""
    verdicts: dict[str, str] = {}
    log.write_bytes(b"")
    while pending := [test for test in tests if test not in verdicts]:
        start = log.stat().st_size
        ended = run_once(suite, folder, prefix + suite.command(folder, pending), log, patience_s)
        running = None
        for verdict, test in EVENT.findall(log.read_bytes()[start:].decode(errors="replace")):
            if verdict and test in pending:
                verdicts[test] = verdict.lower()
            elif test in pending:
                running = test
        if running and running not in verdicts:
            verdicts[running] = "crash" if ended else "hang"
        elif not running:
            verdicts.update(dict.fromkeys(pending, "unrun" if ended else "hang"))
    return verdicts
