"""The workloads of repeat.tsv, mainly so that their counts are recorded too."""

from bench import workloads
from bench.session import NATIVE, STEADY, Row, Session

ORDER = 40


def run(session: Session) -> None:
    rows = [Row(workload) for workload in workloads.read_list("repeat")]
    session.compare("repeat.tsv", rows, [NATIVE, STEADY])
