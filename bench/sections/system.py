"""Starts, system calls and servers: the cost of all that is not translated code."""

from bench import workloads
from bench.session import NATIVE, STEADY, Row, Session
from bench.workloads import Workload

ORDER = 30
TRUE_LOOP = 'i=0; while [ "$i" -lt 200 ]; do /bin/true; i=$((i + 1)); done'


def run(session: Session) -> None:
    session.compare("Starts and system calls", [
        Row(Workload("true", ("true",)), short=True),
        Row(Workload("python-start", ("/usr/bin/python3", "-c", "pass")), target=4, short=True),
        Row(Workload("true-200", ("sh", "-c", TRUE_LOOP)), target=6, forks=True),
        Row(workloads.find("repeat", "make"), target=5, forks=True),
        Row(Workload("one-byte-io", (session.program("one_byte_io.c"),)), target=2),
    ])
    if session.wants("wordpress-400"):
        site = workloads.wordpress(400, workloads.prepare_wordpress())
        session.compare("A server stack", [Row(site, target=2.5)], [NATIVE, STEADY])
