"""One busy thread: the cost of translated code."""

from bench import workloads
from bench.session import Row, Session

ORDER = 10


def run(session: Session) -> None:
    rows = [Row(workload, target=2) for workload in workloads.read_list("speed")]
    session.compare("speed.tsv", rows, mean_target=1.15)
