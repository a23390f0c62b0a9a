"""Windows of a run: in stat and profile, picked by trace, and a trace for each thread."""

import json
import lzma
import subprocess

import pytest

from comparing import refusal
from harness import measure, needs_engine, steady
from probing import EVERY_EVENT, assemble, stacks, written

pytestmark = needs_engine

PIPELINE = ("sh", "-c", "seq 300 | sort -r | cksum")
MISSES = ("L1-dcache-load-misses", "L1-dcache-store-misses")


def test_adjacent_windows_add_up_to_the_run():
    def count(*window):
        events = f"{EVERY_EVENT},page-faults,heap-allocations,heap-bytes"
        return measure(*PIPELINE, flags=["-e", events, *window], stderr=subprocess.STDOUT).counts

    parts = [count("--count=100001"), count("--skip=100001", "--count=400k"),
             count("--skip=500001")]
    assert [part["instructions"] for part in parts[:2]] == [100001, 400000]
    assert {event: sum(part[event] for part in parts) for event in parts[0]} == count()
    profile = stacks(*PIPELINE, flags=["--skip=100001", "--count=400k"])
    assert sum(profile.values()) == 400000
    for event in ("page-faults", "L1-dcache-load-misses"):
        profile = stacks(*PIPELINE, flags=["-e", event, "--skip=100001", "--count=400k"])
        assert sum(profile.values()) == parts[1][event]


def test_a_window_beyond_the_run(tmp_path):
    program = assemble(tmp_path, "")
    assert "--skip" in refusal("stat", "--skip=3", "--", program)
    assert "after 2 of the 9" in steady("stat", "--skip=1", "--count=9", "--", program).stderr


# A million instructions that never miss, then three million of which every fifth does.
PHASES = """
    mov ecx, 500000; 1: dec ecx; jnz 1b
    mov ecx, 600000; xor eax, eax
    1: add eax, 64; and eax, (1 << 20) - 1; mov dl, [data + rax]; dec ecx; jnz 1b
"""


def traced(directory, index, *words, **options):
    done = steady("trace", "-o", directory, *words, **options)
    assert done.returncode == 0, done.stderr
    return json.loads((directory / f"{index}.json").read_text())


def test_windows_stand_for_the_run(tmp_path):
    program = assemble(tmp_path, PHASES)
    index = traced(tmp_path / "out", "windows", "--windows=3", "--warmup=1000", "--", program)
    windows = index["windows"]

    def miss_rate(*flags):
        counts = measure(program, flags=["-e", ",".join(("instructions", *MISSES)), *flags]).counts
        return sum(counts[event] for event in MISSES) / counts["instructions"]

    estimate = 0
    for window in windows:
        start, count, warmup = window["start"], window["count"], window["warmup"]
        estimate += window["weight"] * miss_rate(f"--skip={start}", f"--count={count}")
        assert warmup == min(start, 1000) and window["records"] == count
        assert lzma.decompress((tmp_path / "out" / window["file"]).read_bytes()) == written(
            "trace", program,
            flags=["--format=champsim", f"--skip={start - warmup}", f"--count={warmup + count}"])
    assert 2 <= len(windows) <= 3 and estimate == pytest.approx(miss_rate(), rel=0.01)
    assert sum(window["weight"] for window in windows) == pytest.approx(1)


def test_windows_that_overlap_in_a_short_run_that_reads_its_input(tmp_path):
    flags = ["--windows=20", "--interval=30k", "--warmup=100k", "--format=din", "--compress=none"]
    index = traced(tmp_path / "out", "windows", *flags, "--", "sort", input="b\na\n")
    assert index["instructions"] < 20 * 30000
    for window in index["windows"]:
        lines = (tmp_path / "out" / window["file"]).read_text().splitlines()
        assert sum(line.startswith("2 ") for line in lines) == window["warmup"] + window["count"]


def test_a_program_that_changes_its_input_gets_no_windows(tmp_path):
    (tmp_path / "log").write_text("")
    complaint = refusal("trace", "--windows=2", "-o", "out", "--write=log",
                        "cat log >/dev/null; seq 9999 >>log", cwd=tmp_path)
    assert "other work in its second run" in complaint and not list(tmp_path.glob("out/*"))


def test_each_thread_has_its_file(tmp_path):
    flags = ["--per-thread", "--format=din", "--compress=none"]
    threads = traced(tmp_path / "out", "threads", *flags, "--", *PIPELINE)["threads"]
    rows = measure(*PIPELINE, flags=["--per-thread"]).result["runs"][0]["threads"]
    for thread in threads:
        lines = (tmp_path / "out" / thread["file"]).read_text().splitlines()
        assert sum(line.startswith("2 ") for line in lines) == thread["count"] == sum(
            row["counts"]["instructions"] for row in rows if row["tid"] == thread["tid"])
    assert sorted(thread["name"] for thread in threads) == ["cksum", "seq", "sh", "sort"]


@pytest.mark.parametrize("flags, complaint", [
    (["--windows=3"], "name a directory"), (["--windows=3", "-o", "-"], "name a directory"),
    (["--windows=0", "-o", "out"], "--windows"), (["--warmup=5"], "--windows"),
    (["--windows=3", "--per-thread", "-o", "out"], "does not go with"),
    (["--windows=3", "--format=bbv", "-o", "out"], "champsim, text"),
    (["--windows=3", "-o", "/dev/null/out"], "Not a directory"),
    (["--windows=3", "--skip=1G", "-o", "out"], "nothing to trace"),
    (["--compress=xz"], "--compress"),
])
def test_errors(tmp_path, flags, complaint):
    assert complaint in refusal("trace", *flags, "true", cwd=tmp_path)
    assert not list(tmp_path.glob("out/*"))
