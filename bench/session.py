"""Runs rows of work under several tools in turn, on one core, and prints what they cost."""

import argparse
import fnmatch
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Optional

from bench import workloads
from bench.workloads import Workload

PROGRAMS = Path(__file__).parent / "programs"
MIB = 1 << 20


@dataclass(frozen=True)
class Row:
    workload: Workload
    target: Optional[float] = None  # the most that steady may take, in native times
    forks: bool = False  # does its work in child processes
    short: bool = False  # takes milliseconds, so it is run ten times as often


@dataclass(frozen=True)
class Tool:
    name: str
    wrap: Callable[[Row], Optional[list[str]]]  # the command line, or None if it cannot serve
    slow: bool = False  # run once only


def prefixed(name: str, *prefix: object, slow: bool = False) -> Tool:
    return Tool(name, lambda row: [*map(str, prefix), *row.workload.command], slow)


def under_qemu(row: Row) -> Optional[list[str]]:
    """qemu-user lets a program's children run natively, unless the program can wrap them."""
    program, *arguments = row.workload.command
    if program in ("gcc", "g++"):
        return [program, "-wrapper", "qemu-x86_64", *arguments]
    path = shutil.which(program, path=workloads.ENVIRONMENT["PATH"]) or program
    return None if row.forks else ["qemu-x86_64", path, *arguments]


def valgrind(name: str, tool: str, *options: str) -> Tool:
    return prefixed(
        name, "valgrind", f"--tool={tool}", "--quiet", "--trace-children=yes",
        f"--{tool}-out-file=/dev/null", *options, slow=True,
    )


NATIVE = prefixed("native")
STEADY = prefixed("steady", workloads.STEADY, "stat", "-j", "-e", "instructions", "--")
CACHEGRIND = valgrind("cachegrind", "cachegrind", "--cache-sim=no")
QEMU = Tool("qemu", under_qemu, slow=True)
ALL_TOOLS = (NATIVE, STEADY, CACHEGRIND, QEMU)


@dataclass
class Cost:
    """The best of a tool's runs on one row."""

    wall_s: float
    peak_bytes: int  # of the largest process


Costs = dict[str, Optional[Cost]]  # by tool; None if it failed, absent if it was not run


def print_table(title: str, lines: Sequence[Sequence[str]]) -> None:
    """In Markdown, so that it can go into the docs as it is. The first line is the heading."""
    widths = [max(len(line[column]) for line in lines) for column in range(len(lines[0]))]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    print(f"\n### {title}\n")
    for line in (lines[0], rule, *lines[1:]):
        cells = [line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]
        print(f"| {' | '.join(cells)} |", flush=True)


def read_counts(errors: bytes) -> dict[str, int]:
    """By event, from the standard error of `steady stat -j`."""
    rows = [json.loads(line) for line in errors.splitlines() if line.startswith(b'{"counter-value')]
    return {row["event"]: int(row["counter-value"].split(".")[0]) for row in rows}


def format_seconds(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.1f} ms"


def ratio(costs: Costs, tool: str, base: str = "native") -> Optional[float]:
    cost, base_cost = costs.get(tool), costs.get(base)
    return cost.wall_s / base_cost.wall_s if cost and base_cost else None


def geometric_mean(results: Sequence[Costs], tool: str, base: str = "native") -> Optional[float]:
    """None unless every row has a figure, since a mean of the easy rows would mislead."""
    ratios = [value for costs in results if (value := ratio(costs, tool, base))]
    return statistics.geometric_mean(ratios) if ratios and len(ratios) == len(results) else None


@dataclass
class Session:
    options: argparse.Namespace
    section: str = ""
    matched: bool = False  # whether any row was picked
    counts: dict[str, int] = field(default_factory=dict)  # by SECTION/ROW
    failures: list[str] = field(default_factory=list)  # a wrong output or an unequal count
    misses: list[str] = field(default_factory=list)  # targets not met

    def wants(self, name: str) -> bool:
        """Whether the command line picks this row of the current section."""
        wanted = not self.options.rows or any(
            fnmatch.fnmatch(candidate, pattern)
            for pattern in self.options.rows
            for candidate in (self.section, name, f"{self.section}/{name}")
        )
        self.matched |= wanted
        return wanted

    def program(self, source: str, *flags: str) -> str:
        """Builds a program of bench/programs, unless it is up to date."""
        output = workloads.BUILD / "bench" / Path(source).stem
        if not output.exists() or output.stat().st_mtime < (PROGRAMS / source).stat().st_mtime:
            output.parent.mkdir(exist_ok=True)
            subprocess.run(
                ["gcc", "-O2", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE", "-pthread",
                 str(PROGRAMS / source), "-o", str(output), *flags],
                check=True,
            )
        return str(output)

    def run_once(self, command: Sequence[str], ports: bool = False) -> tuple[Cost, bytes, bytes]:
        """The cost, output and errors of one run. Raises CalledProcessError if it fails."""
        with tempfile.NamedTemporaryFile("r", dir=workloads.BUILD) as report:
            done = subprocess.run(
                [self.program("launch.c"), report.name, str(self.options.core),
                 str(self.options.timeout), *command],
                cwd=workloads.DIRECTORY, stdin=subprocess.DEVNULL, capture_output=True, check=True,
                env={**workloads.ENVIRONMENT, **(workloads.native_ports() if ports else {})},
            )
            wall_ns, peak_kib = map(int, report.read().split())
        return Cost(wall_ns / 1e9, peak_kib * 1024), done.stdout, done.stderr

    def note_count(self, name: str, errors: bytes) -> None:
        count = list(read_counts(errors).values())[-1]
        if self.counts.setdefault(name, count) != count:
            self.failures.append(f"{name}: counted {self.counts[name]:,} and then {count:,}")

    def sample(self, row: Row, tool: Tool, outputs: list[list[bytes]]) -> Optional[Cost]:
        name = f"{self.section}/{row.workload.name}"
        command = tool.wrap(row) or []
        is_ours = command[0] == str(workloads.STEADY)
        if sys.stderr.isatty():
            print(f"\r\033[K{name}: {tool.name}\r", end="", file=sys.stderr, flush=True)
        if row.workload.reset:
            subprocess.run(row.workload.reset, check=True)
        try:
            cost, output, errors = self.run_once(command, ports=not is_ours)
        except subprocess.CalledProcessError as error:
            problem = f"status {error.returncode}: {error.stderr.decode(errors='replace')[-300:]}"
        else:
            outputs.append(workloads.stable_part(output))
            if tool is STEADY:
                self.note_count(name, errors)
            if outputs[-1] == outputs[0]:
                return cost
            problem = "its output differs from the first tool's"
        if is_ours or tool is NATIVE:
            self.failures.append(f"{name}, {tool.name}: {problem}")
        return None

    def measure(self, row: Row, tools: Sequence[Tool]) -> Costs:
        """Takes the tools in turn. Noise only adds time, so each keeps its fastest run."""
        workloads.prepare()
        tools = [tool for tool in self.picked(tools) if tool.wrap(row)]
        samples: dict[str, list[Optional[Cost]]] = {tool.name: [] for tool in tools}
        outputs: list[list[bytes]] = []
        for turn in range(self.options.runs * (10 if row.short else 1)):
            for tool in tools:
                if None not in samples[tool.name] and not (tool.slow and turn > 0):
                    samples[tool.name].append(self.sample(row, tool, outputs))
        if sys.stderr.isatty():
            print("\r\033[K", end="", file=sys.stderr, flush=True)
        return {
            name: None if None in costs else min(filter(None, costs), key=lambda c: c.wall_s)
            for name, costs in samples.items()
        }

    def picked(self, tools: Sequence[Tool]) -> list[Tool]:
        wanted = self.options.tools
        return [tool for tool in tools if not wanted or tool.name.split()[0] in [*wanted, "native"]]

    def judge(self, name: str, value: Optional[float], target: Optional[float]) -> str:
        """The cell for a target, which `value` should not exceed."""
        if target is None:
            return ""
        if value is not None and value > target:
            self.misses.append(f"{self.section}/{name}: {value:.2f}x, above {target:g}x")
            return f"{target:g}x MISSED"
        return f"{target:g}x"

    def judge_memory(self, name: str, costs: Costs) -> None:
        native, steady = costs.get("native"), costs.get("steady")
        if native and steady and steady.peak_bytes > native.peak_bytes * 1.25 + 64 * MIB:
            self.misses.append(
                f"{self.section}/{name}: {steady.peak_bytes // MIB} MiB, above "
                f"{native.peak_bytes // MIB} MiB + 25% + 64 MiB"
            )

    def compare(
        self, title: str, rows: Sequence[Row], tools: Sequence[Tool] = ALL_TOOLS,
        mean_target: Optional[float] = None, with_mean: bool = False,
    ) -> list[Costs]:
        """Measures the rows that were asked for, and prints them. The first tool is NATIVE."""
        chosen = [row for row in rows if self.wants(row.workload.name)]
        results = [self.measure(row, tools) for row in chosen]
        names = [tool.name for tool in self.picked(tools)]
        lines = [["Work", *names, "Target", *(f"{name} MiB" for name in names)]]
        for row, costs in zip(chosen, results):
            name = row.workload.name
            self.judge_memory(name, costs)
            lines.append([
                name, *(time_cell(costs, tool) for tool in names),
                self.judge(name, ratio(costs, "steady"), row.target),
                *(str(cost.peak_bytes // MIB) if (cost := costs.get(n)) else "" for n in names),
            ])
        if (with_mean or mean_target) and len(chosen) == len(rows):
            means = {name: geometric_mean(results, name) for name in names[1:]}
            lines.append([
                "geometric mean", "", *(f"{mean:.2f}x" if mean else "" for mean in means.values()),
                self.judge("geometric mean", means.get("steady"), mean_target), *[""] * len(names),
            ])
        if chosen:
            print_table(title, lines)
        return results


def time_cell(costs: Costs, tool: str) -> str:
    if tool not in costs:
        return "-"
    cost, times = costs[tool], ratio(costs, tool)
    if not cost:
        return "failed"
    return f"{times:.2f}x" if times and tool != "native" else format_seconds(cost.wall_s)
