"""Four independent jobs: what a second core of the host gains, natively and under steady."""

import os

from bench.session import NATIVE, STEADY, Row, Session, Tool, print_table
from bench.workloads import Workload

ORDER = 45
LEAST_SHARE = 0.85  # of the native gain
JOBS = {
    "four-xz": "xz -T1 -6 -c data/small.txt data/small.txt | cksum",
    "four-python": "/usr/bin/python3 speed/words.py | cksum",
    "four-gcc": "gcc -O2 -S -o - data/large.c | cksum",
}


def on_cores(tool: Tool, cores: list[int]) -> Tool:
    return Tool(f"{tool.name} on {len(cores)}",
                lambda row: ["taskset", "-c", ",".join(map(str, cores)), *(tool.wrap(row) or [])])


def run(session: Session) -> None:
    cores = sorted(os.sched_getaffinity(0))[-2:]
    lines = [["Work", "native gain", "steady gain", "share"]]
    for name in filter(session.wants, JOBS if len(cores) == 2 else []):
        row = Row(Workload(name, ("sh", "-c", f"for i in 1 2 3 4; do {JOBS[name]} & done; wait")))
        tools = [on_cores(tool, cores[-count:]) for tool in (NATIVE, STEADY) for count in (1, 2)]
        seconds = [cost.wall_s for cost in session.measure(row, tools).values() if cost]
        if len(seconds) < len(tools):
            session.failures.append(f"parallel/{name}: a run failed")
            continue
        native, steady = seconds[0] / seconds[1], seconds[2] / seconds[3]
        if steady < native * LEAST_SHARE:
            session.misses.append(f"parallel/{name}: {steady:.2f}x, against {native:.2f}x natively")
        lines.append([name, f"{native:.2f}x", f"{steady:.2f}x", f"{steady / native:.0%}"])
    if lines[1:]:
        print_table("Two of the host's cores against one", lines)
