"""Under --write, file locks hold between a run and the processes outside it."""

import fcntl
import os
import subprocess
import sys

import pytest

from harness import STEADY, TIMEOUT_S, measure, needs_engine

pytestmark = needs_engine

PYTHON = [sys.executable, "-I", "-S", "-c"]
PRELUDE = "import fcntl, os, sys; file = open(sys.argv[1], 'r+')\n"
EXCLUSIVE_NOW = fcntl.LOCK_EX | fcntl.LOCK_NB


@pytest.fixture
def file(tmp_path):
    with (tmp_path / "file").open("w+") as opened:
        yield opened


def real(file):
    return ["--write", os.path.dirname(file.name)]


def start(script, file):
    """Gives the run once it has printed a line."""
    command = [STEADY, "stat", "--quiet", *real(file), "--", *PYTHON, PRELUDE + script, file.name]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdout.readline()
    return process


@pytest.mark.parametrize("call", ["flock", "lockf"])
def test_a_lock_outside_refuses_the_run(file, call):
    getattr(fcntl, call)(file, fcntl.LOCK_SH)
    command = [*PYTHON, f"{PRELUDE}fcntl.{call}(file, {EXCLUSIVE_NOW})", file.name]
    assert measure(*command).status == 0, "a private run has locks of its own"
    measured = measure(*command, flags=real(file))
    assert "BlockingIOError" in measured.stderr
    assert measured.caveats == ["outside-lock"]


def test_the_run_waits_for_it(file):
    fcntl.flock(file, fcntl.LOCK_EX)
    script = "print(flush=True); fcntl.flock(file, fcntl.LOCK_EX); print(file.read())"
    with start(script, file) as process:
        file.write("written under the lock")
        file.close()
        assert process.communicate(timeout=TIMEOUT_S)[0] == b"written under the lock\n"


def test_the_host_sees_what_any_process_of_the_run_still_holds(file):
    script = """
fcntl.flock(file, fcntl.LOCK_SH)
fcntl.lockf(file, fcntl.LOCK_SH, 2, 4)
if os.fork() == 0:
    fcntl.lockf(file, fcntl.LOCK_SH, 10, 0)
    os._exit(0)
os.wait()
print(flush=True)
sys.stdin.read()
"""

    def is_free(call, *extent):
        try:
            call(file, EXCLUSIVE_NOW, *extent)
        except BlockingIOError:
            return False
        return True

    with start(script, file):
        assert [byte for byte in range(10) if not is_free(fcntl.lockf, 1, byte)] == [4, 5]
        assert not is_free(fcntl.flock)
    assert is_free(fcntl.flock)
