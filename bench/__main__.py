"""Measures wall time and peak memory, natively and under steady, cachegrind and qemu-user.

Each module in bench/sections is a section: it has a number ORDER and a function run(session).
"""

import argparse
import importlib
import json
import os
import pkgutil
import platform
import re
import sys
from pathlib import Path
from types import ModuleType

from bench import sections
from bench.session import Session


def find_sections() -> dict[str, ModuleType]:
    modules = {
        info.name: importlib.import_module(f"{sections.__name__}.{info.name}")
        for info in pkgutil.iter_modules(sections.__path__)
    }
    return dict(sorted(modules.items(), key=lambda item: int(item[1].ORDER)))


def parse_options(section_names: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__.splitlines()[0])
    parser.add_argument(
        "rows", nargs="*", metavar="ROW",
        help=f"a row, section or SECTION/ROW, with wildcards; sections: {' '.join(section_names)}",
    )
    parser.add_argument(
        "--tools", type=lambda text: text.split(","), metavar="LIST",
        help="only these beside native, as in steady,qemu",
    )
    parser.add_argument("--runs", type=int, default=5, help="of each, keeping the fastest (5)")
    parser.add_argument("--core", type=int, default=max(os.sched_getaffinity(0)), help="to run on")
    parser.add_argument("--timeout", type=int, default=900, help="seconds for one run (900)")
    parser.add_argument("--record", type=Path, metavar="FILE", help="save the instruction counts")
    parser.add_argument("--compare", type=Path, metavar="FILE", help="require the counts in FILE")
    return parser.parse_args()


def describe_machine() -> str:
    model = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.M)
    return f"{model[1] if model else platform.machine()}, Linux {platform.release()}"


def compare_counts(session: Session, recorded: dict[str, int]) -> None:
    shared = [name for name in session.counts if name in recorded]
    changed = [name for name in shared if session.counts[name] != recorded[name]]
    print(f"\n{len(shared) - len(changed)} of {len(session.counts)} counts equal those recorded.")
    session.failures += [
        f"{name}: counted {session.counts[name]:,}, but {recorded[name]:,} was recorded"
        for name in changed
    ]


def main() -> int:
    modules = find_sections()
    session = Session(options := parse_options(list(modules)))
    recorded = json.loads(options.compare.read_text()) if options.compare else None
    print(f"{describe_machine()}. One core, the fastest of {options.runs} runs, against native.")
    for session.section, module in modules.items():
        module.run(session)
    if not session.matched:
        sys.exit(f"no row matches {' '.join(options.rows)}; see ./dev bench --help")
    if recorded is not None:
        compare_counts(session, recorded)
    if options.record:
        partial = options.record.with_name(f"{options.record.name}.partial")
        partial.write_text(json.dumps(session.counts, indent=2) + "\n")
        partial.replace(options.record)
    print()
    for line in session.misses:
        print(f"missed: {line}")
    for line in session.failures:
        print(f"FAILED: {line}")
    return 1 if session.failures else 0


if __name__ == "__main__":
    sys.exit(main())
