"""Checks at length that each workload gives one count and one output, with no caveat."""

import argparse
import contextlib
import fnmatch
import json
import os
import pwd
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Optional

from bench import workloads
from bench.workloads import Workload

ORDINARY_USER = "nobody"
TIMEOUT = "15m"
FETCH_MISSES = "L1-icache-load-misses"
EVERY_MODEL = f"{FETCH_MISSES},estimated-cycles,iTLB-load-misses,dTLB-load-misses"


@dataclass(frozen=True)
class Outcome:
    instructions: int
    output: bytes
    problem: str  # empty for a clean run
    counts: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Runner:
    directory: Path
    steady: Path = workloads.STEADY
    prefix: tuple[str, ...] = ()
    user: Optional[str] = None
    seed: int = 0

    def execute(self, command: Sequence[str]) -> "subprocess.CompletedProcess[bytes]":
        group = pwd.getpwnam(self.user).pw_gid if self.user else None
        return subprocess.run(
            command, cwd=self.directory, env=workloads.ENVIRONMENT, stdin=subprocess.DEVNULL,
            capture_output=True, user=self.user, group=group, extra_groups=[] if group else None,
        )

    def run(self, workload: Workload, *words: str) -> "subprocess.CompletedProcess[bytes]":
        return self.execute([
            *self.prefix, str(self.steady), *words, "--seed", str(self.seed), "--timeout", TIMEOUT,
            "--", *workload.command,
        ])

    def written(self, workload: Workload, name: str, *words: str) -> bytes:
        """What a profile or trace holds, with the program's streams as they are for a count."""
        with tempfile.TemporaryDirectory(prefix="steady-repeat-") as directory:
            path = Path(directory, name)
            self.run(workload, *words, "--quiet", "-o", str(path)).check_returncode()
            return path.read_bytes()

    def count(self, workload: Workload, events: str = "instructions") -> Outcome:
        done = self.run(workload, "stat", "--quiet", "--save", "/dev/stderr", "-e", events)
        errors, opening, saved = done.stderr.rpartition(b'{\n  "format"')
        if done.returncode != 0:
            reason = (errors or saved).decode(errors="replace").strip()[-400:]
            return Outcome(0, done.stdout, f"status {done.returncode}: {reason}")
        result = json.loads(opening + saved)
        caveats = "; ".join(caveat["text"] for caveat in result["caveats"])
        counts = result["runs"][0]["counts"]
        return Outcome(counts["instructions"], done.stdout, caveats, counts)

    def count_often(self, workload: Workload, runs: int, at_once: int = 1) -> list[Outcome]:
        with ThreadPoolExecutor(at_once) as pool:
            return list(pool.map(self.count, [workload] * runs))


@contextlib.contextmanager
def every_core_loaded() -> Iterator[None]:
    loops = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in os.sched_getaffinity(0)]
    try:
        yield
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()


def report(name: str, outcomes: Sequence[Outcome]) -> bool:
    counts = sorted({outcome.instructions for outcome in outcomes})
    problems = sorted({outcome.problem for outcome in outcomes} - {""})
    if len(counts) > 1:
        problems.append(f"{len(counts)} counts, up to {counts[-1]:,}")
    if len({outcome.output for outcome in outcomes}) > 1:
        problems.append("the outputs differ")
    verdict = f"FAILED: {'; '.join(problems)}" if problems else "ok"
    print(f"{name:<34} {len(outcomes):>4} runs {counts[0]:>18,}  {verdict}", flush=True)
    return not problems


def check_everywhere(name: str, workload: Workload, runs: int) -> bool:
    """Idle, under load, on one core and two at once; then with another seed."""
    runner = Runner(workloads.prepare())
    pinned = replace(runner, prefix=("taskset", "-c", str(max(os.sched_getaffinity(0)))))
    outcomes = runner.count_often(workload, runs)
    with every_core_loaded():
        outcomes += runner.count_often(workload, runs)
    outcomes += pinned.count_often(workload, runs) + runner.count_often(workload, runs, at_once=2)
    reseeded = replace(runner, seed=1).count_often(workload, runs, at_once=2)
    return report(name, outcomes) & report(f"{name}, seed 1", reseeded)


def check_probes(name: str, runner: Runner, workload: Workload, *window: str) -> bool:
    """Each probe sees the execution that is counted, and gives the same again."""
    plain = runner.count(workload)
    modelled = [
        runner.count(workload, f"instructions,{events}")
        for events in (FETCH_MISSES, FETCH_MISSES, EVERY_MODEL)
    ]
    totals = [
        int(runner.written(workload, "out", "profile", "--format=callgrind", *flags)
            .partition(b"\nsummary: ")[2].split()[0])
        for flags in ((), ("--flat",))
    ]
    window = window or (f"--skip={plain.instructions // 2}", "--count=1M")
    traces = {
        runner.written(workload, "out.zst", "trace", "--format=champsim", *window) for _ in range(2)
    }
    problems = [
        *(["the misses differ"] if len({m.counts.get(FETCH_MISSES) for m in modelled}) > 1 else []),
        *(["the traces differ"] if len(traces) > 1 else []),
    ]
    profiled = [Outcome(total, plain.output, "; ".join(problems)) for total in totals]
    return report(name, [plain, *modelled, *profiled])


def check_verify(name: str, workload: Workload) -> bool:
    done = Runner(workloads.prepare()).run(workload, "verify")
    verdict = f"FAILED: {done.stderr.decode(errors='replace')[-400:]}" if done.returncode else "ok"
    print(f"{name:<63} {verdict}", flush=True)
    return not done.returncode


def check_wordpress(runs: int, user: Optional[str]) -> bool:
    """In a copy of steady and the scripts, since the user may be unable to read the checkout."""
    with tempfile.TemporaryDirectory(prefix="steady-repeat-") as name:
        top = Path(name)
        top.chmod(0o755)
        for part in (workloads.BUILD / "bin", workloads.BUILD / "libexec", workloads.SOURCES):
            shutil.copytree(part, top / part.name)
        site = top / "site"
        site.mkdir()
        if user:
            shutil.chown(site, user)
        runner = Runner(site, top / "bin" / "steady", user=user)
        runner.execute([str(top / "workloads/wordpress/prepare"), str(site)]).check_returncode()
        outcomes = runner.count_often(workloads.wordpress(100, site, top / "workloads"), runs)
    return report(f"wordpress, as {user or pwd.getpwuid(os.getuid()).pw_name}", outcomes)


def check_all(patterns: Sequence[str], runs: int) -> Iterator[bool]:
    def wanted(name: str) -> bool:
        return any(fnmatch.fnmatch(n, p) for p in patterns for n in (name, *name.split("/")))

    half = max(2, runs // 2)
    if wanted("start"):
        with every_core_loaded():
            runner, sleep = Runner(workloads.prepare()), workloads.find("repeat", "sleep")
            yield report("start: sleep 1, under load", runner.count_often(sleep, 10 * runs))
    for list_name in ("repeat", "speed"):
        for workload in workloads.read_list(list_name):
            name = f"{list_name}/{workload.name}"
            if wanted(name) and (list_name == "repeat" or workload.name == "node"):
                yield check_everywhere(name, workload, runs)
            elif wanted(name):
                yield report(name, Runner(workloads.prepare()).count_often(workload, half, 2))
    for workload in workloads.read_list("repeat"):
        if wanted(name := f"probes/{workload.name}"):
            yield check_probes(name, Runner(workloads.prepare()), workload)
        if wanted(name := f"verify/{workload.name}"):
            yield check_verify(name, workload)
    if wanted(name := "probes/wordpress"):
        site = workloads.prepare_wordpress()
        yield check_probes(
            name, Runner(site), workloads.wordpress(16, site), "--only=php-fpm", "--count=50M"
        )
    if wanted("wordpress"):
        yield check_wordpress(half, None)
        if os.getuid() == 0:
            yield check_wordpress(half, ORDINARY_USER)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev repeat", description=__doc__)
    parser.add_argument(
        "names", nargs="*", default=["*"], metavar="NAME",
        help="a workload, a GROUP (start, repeat, speed, probes, verify or wordpress), or "
        "GROUP/WORKLOAD; with wildcards",
    )
    parser.add_argument("--runs", type=int, default=10, help="in each condition (10)")
    options = parser.parse_args()
    verdicts = list(check_all(options.names, options.runs))
    if not verdicts:
        parser.error(f"no workload matches {' '.join(options.names)}")
    print(f"{sum(verdicts)} passed, {verdicts.count(False)} failed")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
