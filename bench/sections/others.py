"""Programs of other kinds than speed.tsv, which keep tuning from fitting that list."""

from bench.session import PROGRAMS, Row, Session
from bench.workloads import Workload

ORDER = 20


def run(session: Session) -> None:
    commands = {
        "clang-format": ("clang-format", "--style=LLVM", *["data/large.c"] * 3),
        "g++": ("g++", "-O1", "-S", "-o", "-", str(PROGRAMS / "templates.cpp")),
        "ruby": ("ruby", str(PROGRAMS / "queens.rb")),
        "awk": ("mawk", "-f", str(PROGRAMS / "words.awk"), *["data/large.txt"] * 8),
        "matrix": (session.program("matrix.c", "-O3", "-march=x86-64-v3"),),
    }
    rows = [Row(Workload(name, command), target=2) for name, command in commands.items()]
    session.compare("Other programs", rows, with_mean=True)
