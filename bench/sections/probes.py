"""What cache models, profiles and traces cost, beside cachegrind and callgrind."""

from bench import workloads
from bench.session import (
    NATIVE, Costs, Row, Session, Tool, geometric_mean, prefixed, print_table, time_cell, valgrind,
)

ORDER = 60

GEOMETRY = ("--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64")
ALL_CACHES = "instructions,L1-dcache-loads,L1-dcache-stores,cache-references,cache-misses"
TRACE_GROWTH_BYTES = 8 << 20  # more code has run, and has to be translated


def steady(name: str, command: str, *flags: str, slow: bool = False) -> Tool:
    return prefixed(name, workloads.STEADY, command, "--quiet", *flags, "--", slow=slow)


TOOLS = (
    NATIVE,
    steady("icache", "stat", "-e", "L1-icache-load-misses"),
    steady("caches", "stat", "-e", ALL_CACHES, slow=True),
    valgrind("cachegrind", "cachegrind", "--cache-sim=yes", *GEOMETRY),
    steady("flat", "profile", "--flat", "-o", "/dev/null"),
    steady("calls", "profile", "--format=callgrind", "-o", "/dev/null", slow=True),
    valgrind("callgrind", "callgrind"),
)

# The most that a tool may take, as a multiple of another.
TARGETS = {
    "icache": ("native", 4), "caches": ("cachegrind", 1 / 3),
    "flat": ("native", 3), "calls": ("callgrind", 1 / 5),
}


def target_cell(session: Session, results: list[Costs], name: str) -> str:
    if name not in TARGETS:
        return ""
    base, most = TARGETS[name]
    base_mean = geometric_mean(results, base)
    target = round(most * base_mean, 1) if base_mean else None
    return session.judge(name, geometric_mean(results, name), target)


def compare_speed(session: Session) -> None:
    every = workloads.read_list("speed")
    chosen = [workload for workload in every if session.wants(workload.name)]
    results = [session.measure(Row(workload), TOOLS) for workload in chosen]
    names = [tool.name for tool in session.picked(TOOLS)]
    lines = [["Work", *names]]
    lines += [
        [workload.name, *(time_cell(costs, name) for name in names)]
        for workload, costs in zip(chosen, results)
    ]
    if chosen == every:
        means = (geometric_mean(results, name) for name in names[1:])
        lines.append(["geometric mean", "", *(f"{mean:.2f}x" if mean else "" for mean in means)])
        lines.append(["target", *(target_cell(session, results, name) for name in names)])
    if chosen:
        print_table("Cache models and profiles on speed.tsv", lines)


def compare_traces(session: Session) -> None:
    workloads.prepare()
    lines, peaks = [["Instructions", "Time", "MiB"]], []
    for count in ("10M", "200M"):
        cost, _, _ = session.run_once([
            str(workloads.STEADY), "trace", "--format=champsim", "--skip=100M", f"--count={count}",
            "--stop", "-o", "/dev/null", "--", *workloads.find("speed", "sqlite").command,
        ])
        lines.append([count, f"{cost.wall_s:.2f} s", str(cost.peak_bytes >> 20)])
        peaks.append(cost.peak_bytes)
    if peaks[1] > peaks[0] + TRACE_GROWTH_BYTES:
        session.misses.append("probes/trace: memory grew with the length of the trace")
    print_table("An uncompressed ChampSim trace of sqlite", lines)


def run(session: Session) -> None:
    compare_speed(session)
    if session.wants("trace"):
        compare_traces(session)
