"""No probe changes a run, and no probe's result depends on how code was translated."""

import subprocess

import pytest

from bench import workloads
from harness import TESTS, compile_program, measure, needs_engine, run
from probing import EVERY_EVENT, check_forms_of_probes, stacks, written

pytestmark = needs_engine


def check_probes(command, window, debug, **options):
    def count(**more):
        return measure(*command, stderr=subprocess.STDOUT, **options, **more)

    plain, probed = count(), count(flags=["-e", EVERY_EVENT])
    assert (plain.status, plain.caveats) == (0, [])
    assert (probed.instructions, probed.stdout) == (plain.instructions, plain.stdout)
    assert count(flags=["-e", EVERY_EVENT], debug=debug).counts == probed.counts
    assert sum(stacks(*command, **options).values()) == plain.instructions

    flags = ["--format=champsim", f"--skip={plain.instructions // 2}", f"--count={window}"]
    trace = written("trace", *command, flags=flags, **options)
    # A long copy takes several records.
    assert min(window, plain.instructions - plain.instructions // 2) <= len(trace) / 64 <= window
    assert trace == written("trace", *command, flags=flags, debug=debug, **options)


@pytest.mark.parametrize("name", ["sleep", "locks"])
def test_workload(name):
    check_probes(workloads.find("repeat", name).command, 100000, "single", cwd=workloads.prepare())


@pytest.mark.parametrize(
    "source",
    sorted(path for area in ("signal", "cpu") for path in TESTS.glob(f"engine/guests/{area}/*.c")),
    ids=lambda source: f"{source.parent.name}/{source.stem}",
)
def test_guest(tmp_path, source):
    program = compile_program(source, tmp_path / "guest")
    if run(program).returncode:
        pytest.skip("it does not run on this host")
    check_probes([program], 100000, "single,flush", env={"STEADY_GUEST": "1"})
    check_forms_of_probes([program], env={"STEADY_GUEST": "1"})
