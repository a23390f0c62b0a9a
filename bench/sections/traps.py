"""Instructions and calls that leave translated code, or are rewritten: what one of each costs."""

import subprocess

from bench import workloads
from bench.session import NATIVE, STEADY, Row, Session, Tool, prefixed, print_table
from bench.workloads import Workload

ORDER = 35
TARGETS = {"gs": 5, "getcpu": 5}
FEW_ROUNDS = 20_000
LEAST_SECONDS = 0.02

# As on a host whose own estimates are not the virtual CPU's.
OTHER_VENDOR = prefixed("steady", "env", "STEADY_DEBUG=vendor", workloads.STEADY, "stat", "--")


def nanoseconds(session: Session, program: str, name: str, tool: Tool) -> float:
    """For one round, from the difference between two lengths of run."""
    def seconds(rounds: int) -> float:
        command = tool.wrap(Row(Workload(name, (program, name, str(rounds))))) or []
        return min(session.run_once(command)[0].wall_s for _ in range(session.options.runs))

    start, rounds = seconds(0), FEW_ROUNDS
    while (taken := seconds(rounds) - start) < LEAST_SECONDS:
        rounds *= 8
    return taken / rounds * 1e9


def run(session: Session) -> None:
    program = session.program("traps.c")
    lines = [["Instruction or call", "native ns", "steady ns", "steady", "Target"]]
    for name in filter(session.wants, subprocess.check_output(program, text=True).split()):
        workloads.prepare()
        native, steady = (nanoseconds(session, program, name, tool)
                          for tool in (NATIVE, OTHER_VENDOR if name == "rsqrtps" else STEADY))
        lines.append([name, f"{native:.1f}", f"{steady:.1f}", f"{steady / native:.1f}x",
                      session.judge(name, steady / native, TARGETS.get(name))])
    if lines[1:]:
        print_table("Traps", lines)
