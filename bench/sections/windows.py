"""How well the windows of `steady trace --windows` stand for a run.

Each window is counted anew by `steady stat`. Only first-level data misses have a part in the
picking, so the other events show what to expect of a simulator's figures.
"""

import json
import tempfile
from pathlib import Path

from bench import workloads
from bench.session import Session, format_seconds, print_table, read_counts
from bench.workloads import Workload

ORDER = 64

WINDOWS = 10
MOST_ERROR = 0.1  # in data misses
RATES = {
    "data misses": ("L1-dcache-load-misses", "L1-dcache-store-misses"),
    "code misses": ("L1-icache-load-misses",),
    "branch misses": ("branch-misses",),
    "estimated cycles": ("estimated-cycles",),
}


def count_rates(session: Session, workload: Workload, *window: str) -> dict[str, float]:
    events = ",".join(["instructions", *(event for events in RATES.values() for event in events)])
    _, _, errors = session.run_once(
        [str(workloads.STEADY), "stat", "-j", "-e", events, *window, "--", *workload.command])
    counts = read_counts(errors)
    return {
        name: sum(counts[event] for event in events) / counts["instructions"]
        for name, events in RATES.items()
    }


def compare(session: Session, workload: Workload) -> list[str]:
    with tempfile.TemporaryDirectory(dir=workloads.BUILD) as directory:
        cost, _, _ = session.run_once([
            str(workloads.STEADY), "trace", f"--windows={WINDOWS}", "--compress=zst", "-o",
            directory, "--", *workload.command,
        ])
        index = json.loads(Path(directory, "windows.json").read_text())
    whole = count_rates(session, workload)
    errors = dict.fromkeys(RATES, -1.0)
    for window in index["windows"]:
        rates = count_rates(
            session, workload, f"--skip={window['start']}", f"--count={window['count']}")
        for name in RATES:
            errors[name] += window["weight"] * rates[name] / whole[name]
    if abs(errors["data misses"]) > MOST_ERROR:
        session.misses.append(f"windows/{workload.name}: {errors['data misses']:+.1%} data misses")
    return [
        workload.name, f"{index['instructions']:,}", f"{index['interval']:,}",
        format_seconds(cost.wall_s), *(f"{error:+.1%}" for error in errors.values()),
    ]


def run(session: Session) -> None:
    chosen = [workloads.find("speed", name) for name in ("sqlite", "gcc") if session.wants(name)]
    if chosen:
        workloads.prepare()
        print_table(f"The error of {WINDOWS} weighted windows, in events per instruction", [
            ["Work", "Instructions", "In a window", "Time to write", *RATES],
            *(compare(session, workload) for workload in chosen),
        ])
