"""The heap events beside DHAT: their figures, and what they cost."""

import re
from collections.abc import Callable

from bench import workloads
from bench.session import Session, format_seconds, print_table, read_counts

ORDER = 62

EVENTS = ("heap-allocations", "heap-bytes", "heap-peak")
STEADY = (str(workloads.STEADY), "stat", "-j", "-e", ",".join(EVENTS), "--")
DHAT = ("valgrind", "--tool=dhat", "--dhat-out-file=/dev/null")
MOST_ERROR = 0.005
MOST_TIME = 1 / 3  # of DHAT's


def dhat_figures(errors: bytes) -> list[int]:
    found = re.search(rb"(?s)Total: +(\S+) bytes in (\S+) blocks.*At t-gmax: +(\S+) bytes", errors)
    assert found, errors
    return [int(found[group].replace(b",", b"")) for group in (2, 1, 3)]


def compare(session: Session, name: str, command: tuple[str, ...]) -> list[str]:
    native_s = min(session.run_once(command)[0].wall_s for _ in range(session.options.runs))
    cost, _, errors = min((session.run_once(STEADY + command) for _ in range(session.options.runs)),
                          key=lambda run: run[0].wall_s)
    dhat_cost, _, dhat_errors = session.run_once(DHAT + command)
    figures = list(read_counts(errors).values())
    error = max(abs(ours / theirs - 1) for ours, theirs in zip(figures, dhat_figures(dhat_errors)))
    share = cost.wall_s / dhat_cost.wall_s
    if error > MOST_ERROR:
        session.failures.append(f"heap/{name}: {error:.2%} from DHAT's figures")
    return [
        name, *(f"{figure:,}" for figure in figures), f"{error:.3%}", format_seconds(native_s),
        format_seconds(cost.wall_s), format_seconds(dhat_cost.wall_s), f"{share:.2f}x",
        session.judge(name, share, round(MOST_TIME, 2)),
    ]


def run(session: Session) -> None:
    rows: dict[str, Callable[[], tuple[str, ...]]] = {
        "lists": lambda: (session.program("heap_threads.c"), "50"),
        "containers": lambda: (session.program("heap_containers.cpp", "-lstdc++"), "10"),
        "sqlite": lambda: workloads.find("speed", "sqlite").command,
    }
    chosen = [name for name in rows if session.wants(name)]
    if chosen:
        workloads.prepare()
        print_table("Heap events beside DHAT", [
            ["Work", *EVENTS, "Largest difference", "native", "steady", "DHAT", "Share", "Target"],
            *(compare(session, name, rows[name]()) for name in chosen),
        ])
