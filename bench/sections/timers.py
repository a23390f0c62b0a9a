"""What `steady time`, hyperfine and `perf stat` each add to a program that does nothing."""

import json
import os
import re
import shutil
import statistics
import subprocess
import tempfile
from functools import partial

from bench import workloads
from bench.session import Session, print_table

ORDER = 80
RUNS_PER_TURN = 100


def run_on(core: int, *words: str) -> str:
    return subprocess.run(
        words, env=workloads.ENVIRONMENT, stdin=subprocess.DEVNULL, capture_output=True, text=True,
        check=True, preexec_fn=lambda: os.sched_setaffinity(0, {core}),
    ).stderr


def exported_times(core: int, *tool: str) -> list[float]:
    with tempfile.TemporaryDirectory() as directory:
        path = f"{directory}/times.json"
        run_on(core, *tool, "-N", "-r", str(RUNS_PER_TURN), "--export-json", path, "true")
        with open(path) as file:
            return list(json.load(file)["results"][0]["times"])


def perf_times(core: int) -> list[float]:
    table = run_on(core, "perf", "stat", "--table", "-r", str(RUNS_PER_TURN), "true")
    return [float(time) for time in re.findall(r"^ +([\d.]+) \([-+]", table, re.MULTILINE)]


def run(session: Session) -> None:
    if not session.wants("timing-true"):
        return
    core = session.options.core
    tools = {
        "steady time": partial(exported_times, core, str(workloads.STEADY), "time"),
        "hyperfine -N": partial(exported_times, core, "hyperfine"),
    }
    if shutil.which("perf"):
        tools["perf stat"] = partial(perf_times, core)
    times: dict[str, list[float]] = {name: [] for name in tools}
    for _ in range(2 * session.options.runs):
        for name, sample in tools.items():
            times[name] += sample()

    medians = {name: statistics.median(values) for name, values in times.items()}
    lines = [["Tool", "Runs", "Median", "MAD", "Of hyperfine's", "Target"]]
    for name, median in medians.items():
        deviation = statistics.median(abs(time - median) for time in times[name])
        share = median / medians["hyperfine -N"]
        lines.append([
            name, str(len(times[name])), f"{median * 1e6:.0f} µs", f"{deviation * 1e6:.0f} µs",
            f"{share:.2f}x", session.judge("timing-true", share, 1 if "steady" in name else None),
        ])
    print_table("The wall time reported for `true`", lines)
