"""How well modelled cycles foretell native CPU time, and what they cost.

The model's figures are fitted on the entries of the corpus at even places alone.
"""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench import workloads
from bench.sections.others import other_workloads
from bench.session import NATIVE, PROGRAMS, Row, Session, prefixed, print_table

ORDER = 70

CLEAR = 1.1
EVENTS = ("instructions", "cycles")

# Aligned and padded, since on some processors the place of a small loop moves its time by a fifth.
ALIGNED = ("-falign-functions=64", "-falign-loops=32")
GCC = ("gcc", *ALIGNED, "-Wa,-mbranches-within-32B-boundaries")
COMPILERS = {
    "gcc-O2": (*GCC, "-O2"),
    "gcc-O1": (*GCC, "-O1"),
    "gcc-O3-v3": (*GCC, "-O3", "-march=x86-64-v3"),
    "clang-O2": ("clang", *ALIGNED, "-mbranches-within-32B-boundaries", "-O2"),
}

Figures = dict[str, float]  # by event, and "native"


@dataclass
class Change:
    name: str
    before: Figures
    after: Figures

    def ratio(self, key: str) -> float:
        return self.after[key] / self.before[key]

    def is_clear(self) -> bool:
        return not 1 / CLEAR < self.ratio("native") < CLEAR

    def is_right(self, event: str) -> bool:
        return (self.ratio(event) - 1) * (self.ratio("native") - 1) > 0


def build(compiler: str) -> Path:
    output = workloads.BUILD / "bench" / f"corpus-{compiler}"
    output.parent.mkdir(exist_ok=True)
    sources = sorted((PROGRAMS / "cycles").glob("*.c"))
    subprocess.run(
        [*COMPILERS[compiler], "-D_GNU_SOURCE", "-pthread", *sources, "-o", output, "-lm"],
        check=True,
    )
    return output


def native_seconds(command: Sequence[str]) -> float:
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    usage = os.wait4(process.pid, 0)[2]
    process.returncode = 0
    return float(usage.ru_utime + usage.ru_stime)


def counts(command: Sequence[str], *flags: str) -> Figures:
    with tempfile.NamedTemporaryFile("r") as saved:
        subprocess.run(
            [workloads.STEADY, "stat", "--quiet", "--save", saved.name, "-e", ",".join(EVENTS),
             *flags, "--", *command],
            stdout=subprocess.DEVNULL, env=workloads.ENVIRONMENT, check=True,
            cwd=workloads.prepare(),
        )
        figures: Figures = json.loads(Path(saved.name).read_text())["runs"][0]["counts"]
    return figures


def measure(session: Session, commands: Sequence[Sequence[str]]) -> list[Figures]:
    """The commands take turns, and noise only adds time, so each keeps its fastest run."""
    rounds = [[native_seconds(each) for each in commands] for _ in range(session.options.runs)]
    return [
        {**counts(command), "native": min(times)} for command, times in zip(commands, zip(*rounds))
    ]


def error_of(ratio: float) -> float:
    return max(ratio, 1 / ratio) - 1


def accuracy(pairs: list[Change], builds: list[Change], event: str) -> list[str]:
    def directions(changes: list[Change]) -> str:
        clear = [change for change in changes if change.is_clear()]
        return f"{sum(change.is_right(event) for change in clear)} of {len(clear)}"

    scales = [change.after["native"] / change.after[event] for change in builds]
    scale = statistics.median(scales)
    errors = [error_of(change.ratio(event) / change.ratio("native")) for change in builds]
    return [
        directions(pairs), directions(builds), f"{statistics.median(errors):.1%}",
        f"{statistics.median(error_of(each / scale) for each in scales):.1%}",
    ]


def report_accuracy(session: Session) -> None:
    programs = {name: build(name) for name in COMPILERS if shutil.which(COMPILERS[name][0])}
    usual = str(programs["gcc-O2"])
    listing = subprocess.run([usual, "--list"], capture_output=True, text=True, check=True).stdout
    halves: list[dict[str, list[Change]]] = [{"pair": [], "program": []} for _ in range(2)]
    for place, (kind, name) in enumerate(map(str.split, listing.splitlines())):
        if kind == "pair":
            ways = {"": [usual, name, "0"], "way 1": [usual, name, "1"]}
        else:
            ways = {compiler: [str(program), name] for compiler, program in programs.items()}
        first, *others = measure(session, list(ways.values()))
        halves[place % 2][kind] += [
            Change(f"{name}, {way}", first, other) for way, other in zip(list(ways)[1:], others)
        ]
    for title, half in zip(("fitted on", "held out"), halves):
        print_table(f"Each change in the half that is {title}", [
            ["Change", "native", *EVENTS],
            *([change.name, *(f"{change.ratio(key):.2f}x" for key in ("native", *EVENTS))]
              for change in half["pair"] + half["program"]),
        ])
        labels = ("Pairs: right direction", "Compilers: right direction",
                  "median error of a change", "median error of a time, after one scale")
        columns = [accuracy(half["pair"], half["program"], event) for event in EVENTS]
        print_table(f"The half that is {title}", [["", *EVENTS], *zip(labels, *columns)])


def report_sampling() -> None:
    lines = [["Work", "sampled against whole"]]
    for workload in workloads.read_list("repeat"):
        whole = counts(workload.command, "--no-sampling")["cycles"]
        lines.append([workload.name, f"{counts(workload.command)['cycles'] / whole - 1:+.1%}"])
    print_table("The error of sampling", lines)


def run(session: Session) -> None:
    tool = prefixed("steady", workloads.STEADY, "stat", "-j", "-e", "instructions,cycles", "--")
    rows = [Row(workload) for workload in workloads.read_list("speed")]
    if session.wants("accuracy"):
        report_accuracy(session)
    if session.wants("sampling"):
        report_sampling()
    session.compare("Modelling cycles on speed.tsv", rows, (NATIVE, tool), mean_target=4.5)
    rows = [Row(workload, forks=True) for workload in other_workloads(session)]
    session.compare("Modelling cycles on other programs", rows, (NATIVE, tool), mean_target=4.5)
