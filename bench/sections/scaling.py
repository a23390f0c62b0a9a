"""Ten times the work may take at most ten times the time and memory."""

from collections.abc import Callable

from bench import workloads
from bench.session import NATIVE, STEADY, Costs, Row, Session, print_table, time_cell
from bench.workloads import Workload

ORDER = 50
SIZES = (100, 1000)
GROWTH = SIZES[1] / SIZES[0]


def growth_cells(session: Session, name: str, small: Costs, large: Costs) -> list[str]:
    cells = []
    for tool in ("native", "steady"):
        before, after = small.get(tool), large.get(tool)
        if not before or not after:
            cells += ["", ""]
            continue
        growths = (after.wall_s / before.wall_s, after.peak_bytes / before.peak_bytes)
        cells += [f"{growth:.1f}x" for growth in growths]
        if tool == "steady":
            session.judge(f"{name}, growth", max(growths), GROWTH)
    return cells


def run(session: Session) -> None:
    def many(kind: str) -> Callable[[int], Workload]:
        return lambda size: Workload(f"{kind}-{size}", (session.program("many.c"), kind, str(size)))

    makers = {kind: many(kind) for kind in ("threads", "processes", "connections")}
    makers["requests"] = lambda size: workloads.wordpress(size, workloads.prepare_wordpress())
    lines = [[
        "Work", *(f"steady at {size:,}" for size in SIZES),
        "native time", "native memory", "steady time", "steady memory",
    ]]
    for name in filter(session.wants, makers):
        small, large = (session.measure(Row(makers[name](n)), [NATIVE, STEADY]) for n in SIZES)
        lines.append([
            name, time_cell(small, "steady"), time_cell(large, "steady"),
            *growth_cells(session, name, small, large),
        ])
    if len(lines) > 1:
        print_table(f"Growth from {SIZES[0]:,} to {SIZES[1]:,}", lines)
