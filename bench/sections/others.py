"""Programs of other kinds than speed.tsv, on which nothing was tuned."""

from bench.session import PROGRAMS, Row, Session
from bench.workloads import Workload

ORDER = 20
JQ = "[inputs | split(\" \")[]] | group_by(.) | map(length) | max"
WORD_DIFF = "git diff --no-index --word-diff data/small.txt data/large.txt"


def other_workloads(session: Session) -> list[Workload]:
    commands = {
        "bzip2": ("bzip2", "-c", *["data/large.txt"] * 6),
        "zstd": ("zstd", "--single-thread", "-19", "-c", "data/large.txt"),
        "jq": ("jq", "-Rn", JQ, "data/large.txt"),
        "ruby": ("ruby", str(PROGRAMS / "queens.rb")),
        "awk": ("mawk", "-f", str(PROGRAMS / "words.awk"), *["data/large.txt"] * 8),
        "bc": ("sh", "-c", "echo 'scale = 1500; 4 * a(1)' | bc -l"),
        "matrix": (session.program("matrix.c", "-O3", "-march=x86-64-v3"),),
        "clang": ("clang", "-O2", "-S", "-o", "-", "data/large.c"),
        "clang-format": ("clang-format", "--style=LLVM", *["data/large.c"] * 3),
        "g++": ("g++", "-O1", "-S", "-o", "-", str(PROGRAMS / "templates.cpp")),
        "git": ("sh", "-c", f"{WORD_DIFF} | cksum"),
    }
    return [Workload(name, command) for name, command in commands.items()]


def run(session: Session) -> None:
    rows = [Row(workload, target=2, forks=workload.command[0] == "sh")
            for workload in other_workloads(session)]
    session.compare("Other programs", rows, mean_target=1.25)
