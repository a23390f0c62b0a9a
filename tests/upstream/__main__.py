"""Compares each test's verdict natively and under steady. Fails if any test hangs, or if fewer
than 98% of those that pass natively pass under steady."""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path

from upstream.runner import ISOLATION, run_tests
from upstream.suites import SUITES, Suite

BUILD = Path(__file__).resolve().parents[2] / "build"
REQUIRED_PERCENT = 98


def parse_arguments() -> argparse.Namespace:
    names = [suite.name for suite in SUITES]
    parser = argparse.ArgumentParser(prog="./dev upstream", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(names)}")
    parser.add_argument("-k", "--only", default="", metavar="REGEX", help="choose tests by name")
    parser.add_argument(
        "--patience", type=float, default=180, metavar="SECONDS",
        help="a test that is silent for so long hangs (default: %(default)s)",
    )
    parser.add_argument("--fresh", action="store_true", help="forget earlier native verdicts")
    parser.add_argument("--steady", type=Path, default=BUILD / "bin/steady", metavar="PROGRAM")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(names):
        parser.error(f"unknown suite: {', '.join(sorted(unknown))}")
    return arguments


def passing_natively(suite: Suite, folder: Path, arguments: argparse.Namespace) -> list[str]:
    tests = [test for test in suite.tests(folder) if re.search(arguments.only, test)]
    saved = folder / "native.json"
    verdicts = json.loads(saved.read_text()) if saved.exists() and not arguments.fresh else {}
    if new := [test for test in tests if test not in verdicts]:
        verdicts |= run_tests(suite, folder, new, [], folder / "native.log", arguments.patience)
        partial = saved.with_suffix(".partial")
        partial.write_text(json.dumps(verdicts, indent=1))
        partial.rename(saved)
    return [test for test in tests if verdicts[test] == "pass"]


def compare(suite: Suite, arguments: argparse.Namespace) -> list[str]:
    """Prints the suite's row, and gives the verdicts under steady of what passes natively."""
    folder = BUILD / "upstream" / suite.name.replace("/", "-")
    folder.mkdir(parents=True, exist_ok=True)
    tests = passing_natively(suite, folder, arguments)
    prefix = [str(arguments.steady.resolve()), "stat", "--"]
    verdicts = run_tests(suite, folder, tests, prefix, folder / "steady.log", arguments.patience)
    differences = {test: verdict for test, verdict in verdicts.items() if verdict != "pass"}
    print(f"{suite.name:28}{len(tests):8}{len(tests) - len(differences):8}")
    for test, verdict in differences.items():
        print(f"    {verdict:6}{test}")
    sys.stdout.flush()
    return list(verdicts.values())


def main() -> int:
    arguments = parse_arguments()
    if subprocess.run([*ISOLATION, "true"], check=False).returncode:
        sys.exit("upstream: the suites need namespaces of their own, which this machine refuses")
    print(f"{'tests that pass':28}{'natively':>8}{'steady':>8}", flush=True)
    chosen = [suite for suite in SUITES if suite.name in arguments.suites or not arguments.suites]
    verdicts = [verdict for suite in chosen for verdict in compare(suite, arguments)]
    if not verdicts:
        sys.exit(f"upstream: no chosen test passes natively; the logs are in {BUILD / 'upstream'}")
    passed, hung = verdicts.count("pass"), verdicts.count("hang")
    percent = 100 * passed / len(verdicts)
    print(f"{'all':28}{len(verdicts):8}{passed:8}  {percent:.1f}%, {hung} hung")
    print(f"The logs are in {BUILD / 'upstream'}.")
    return int(hung > 0 or percent < REQUIRED_PERCENT)


if __name__ == "__main__":
    sys.exit(main())
