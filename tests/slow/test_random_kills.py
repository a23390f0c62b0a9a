"""A run that is killed at any moment leaves no process, and no damaged result or baseline.

STEADY_TEST_KILLS=200 gives the long form.
"""

import contextlib
import json
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import STEADY, environment, needs_engine, steady

pytestmark = needs_engine

KILLS = int(os.environ.get("STEADY_TEST_KILLS", 16))
SCRIPT = "for i in 1 2 3; do (setsid sleep 9 &); echo $i | cat >/dev/null; done"
SUITE = f"benchmarks:\n  - name: tree\n    command: '{SCRIPT}'\n    seeds: 2\n"
COMMANDS = {
    "stat": ["stat", "-r2", "--save", "../kept/result", SCRIPT],
    "verify": ["verify", "--save", "../kept/digest", SCRIPT],
    "check": ["check", "--update", "-j2", "../kept/steady.yaml"],
    "time": ["time", "--runs", "3", "--save", "../kept/timing", "/bin/true"],
}


def session_members(session):
    """Guests' sessions are virtual, so the host's holds every process of a run."""
    for entry in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            fields = entry.read_text(errors="replace").rpartition(")")[2].split()
            if fields[3:4] == [str(session)] and fields[0] != "Z":
                yield int(entry.parent.name)


def run_and_kill(words, directory, delay_s, choose):
    with subprocess.Popen(
        [STEADY, *words], cwd=directory, env=environment(), start_new_session=True,
        stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
    ) as process:
        time.sleep(delay_s)
        number = choose([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGHUP])
        choose([os.kill, os.killpg])(process.pid, number)
    deadline = time.monotonic() + 30
    while left := list(session_members(process.pid)):
        assert time.monotonic() < deadline, f"left running: {left}"
        time.sleep(0.02)


def assert_whole(path, first):
    text = path.read_text()
    if path.name == "result":  # after a signal that can be caught, it has the runs that finished
        counts = json.loads(first)["runs"][0]["counts"]
        assert [run["counts"] for run in json.loads(text)["runs"]] in ([counts], [counts] * 2)
    elif path.name == "timing":
        assert json.loads(text)["runs"]
    elif path.name == "digest":  # its first line has the elapsed time
        assert text.splitlines()[1:] == first.splitlines()[1:]
    else:
        assert text == first


@pytest.mark.parametrize("name", COMMANDS)
def test_a_kill_at_a_random_moment(name, tmp_path):
    work, kept = tmp_path / "work", tmp_path / "kept"
    work.mkdir()
    kept.mkdir()
    (kept / "steady.yaml").write_text(SUITE)
    for _ in range(2):  # the first may have to translate
        start = time.monotonic()
        done = steady(*COMMANDS[name], cwd=work)
        duration_s = time.monotonic() - start
        assert done.returncode == 0, done.stderr
    files = {path: path.read_text() for path in kept.iterdir()}
    assert len(files) == 2
    chance = random.Random(name)
    for _ in range(KILLS // len(COMMANDS)):
        run_and_kill(COMMANDS[name], work, chance.uniform(0, 1.1 * duration_s), chance.choice)
        for path, first in files.items():
            assert_whole(path, first)
