"""What the tests of native timing share."""

import json
import tempfile
import time
from pathlib import Path

from harness import TESTS, compile_program, steady


def timed(*words, **options):
    """Runs `steady time` on one command, which must succeed. Gives the report and saved result."""
    with tempfile.TemporaryDirectory() as directory:
        saved = Path(directory) / "result.json"
        done = steady("time", "--save", saved, *words, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout, json.loads(saved.read_text())


def counts(result, event):
    return [run["counts"][event] for run in result["runs"]]


def caveats(result, kind):
    return [caveat["text"] for caveat in result["caveats"] if caveat["kind"] == kind]


def build_stand_in(name, directory):
    """A library from stand_ins/, for LD_PRELOAD."""
    return compile_program(
        TESTS / "native/stand_ins" / f"{name}.c", directory / f"{name}.so",
        "-shared", "-fPIC", "-ldl")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def process_state(pid):
    """The letter that ps shows, or None once the process has ended."""
    try:
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return None
    return None if state in "ZX" else state


def wait_for_line(path):
    wait_until(lambda: path.exists() and path.read_text().endswith("\n"))
    return path.read_text().strip()
