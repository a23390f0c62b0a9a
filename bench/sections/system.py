"""Starts, system calls and servers: the cost of all that is not translated code."""

import shutil

from bench import workloads
from bench.session import NATIVE, STEADY, Row, Session, prefixed
from bench.workloads import Workload

ORDER = 30
TRUE_LOOP = 'i=0; while [ "$i" -lt 200 ]; do /bin/true; i=$((i + 1)); done'
PYTHON_START = ("/usr/bin/python3", "-c", "pass")
SMALL_COMPILE = ("gcc", "-O2", "-c", "-o", "/dev/null", "repeat/make/collatz.c")


def compare_first_runs(session: Session) -> None:
    """A copy of steady that is touched is a new build, so it finds nothing saved, and saves all."""
    copy = workloads.BUILD / "bench" / "first"
    for folder in ("bin", "libexec"):
        shutil.copytree(workloads.BUILD / folder, copy / folder, dirs_exist_ok=True)
    renew = ("touch", str(copy / "libexec/steady/steady-engine"))
    session.compare("First runs", [
        Row(Workload("python-first", PYTHON_START, renew), target=3.5, short=True),
        Row(Workload("gcc-first", SMALL_COMPILE, renew), target=4.5, short=True),
    ], [NATIVE, prefixed("steady", copy / "bin/steady", "stat", "--")])


def run(session: Session) -> None:
    session.compare("Starts and system calls", [
        Row(Workload("true", ("true",)), short=True),
        Row(Workload("python-start", PYTHON_START), target=2, short=True),
        Row(Workload("gcc-small", SMALL_COMPILE), short=True),
        Row(Workload("true-200", ("sh", "-c", TRUE_LOOP)), target=2.2, forks=True),
        Row(workloads.find("repeat", "make"), target=2, forks=True),
        Row(Workload("one-byte-io", (session.program("one_byte_io.c"),)), target=2),
    ])
    compare_first_runs(session)
    if session.wants("wordpress-400"):
        site = workloads.wordpress(400, workloads.prepare_wordpress())
        session.compare("A server stack", [Row(site, target=1.5)], [NATIVE, STEADY])
