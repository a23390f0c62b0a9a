"""Counts the wrong verdicts of `steady compare --native`: python3 -m bench.false_alarms [TIMES]."""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CASES = {
    "itself": ("./sleeper 2000", "./sleeper 2000", 1.0),
    "itself, 2% slower each call": ("./sleeper 2000 calls", "./sleeper 2000 calls", 1.0),
    "10% longer": ("./sleeper 100000", "./sleeper 110000", 0.05),
}


def verdict(a: str, b: str, seed: int, budget: str, directory: Path) -> str:
    (directory / "calls").unlink(missing_ok=True)
    report = subprocess.check_output(
        [ROOT / "build/bin/steady", "compare", "--native", f"--budget={budget}",
         f"--seed={seed * 10000}", "--export-json=-", a, b],
        cwd=directory, stdin=subprocess.DEVNULL,
    )
    return str(json.loads(report)["comparisons"][0]["verdict"])


def main() -> None:
    times = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    with tempfile.TemporaryDirectory() as name:
        source = ROOT / "tests/commands/compared/sleeper.c"
        subprocess.run(["cc", "-O2", source, "-o", "sleeper"], cwd=name, check=True)
        for case, (a, b, share) in CASES.items():
            budget = "1s" if a == b else "20s"
            verdicts = Counter(verdict(a, b, seed, budget, Path(name))
                               for seed in range(max(1, round(times * share))))
            print(f"{case}: {dict(verdicts)}", flush=True)


if __name__ == "__main__":
    main()
