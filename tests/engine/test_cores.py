"""Elapsed time on the virtual cores shows parallel speed-up, locks and waiting, and repeats."""

import json
from collections import Counter
from pathlib import Path

import pytest

from harness import ONE_CORE, compile_program, measure, needs_engine, steady

pytestmark = needs_engine

SOURCES = Path(__file__).parent / "cores"
EVENTS = "instructions,duration_time,task-clock,user_time,system_time,spin_time"
WORK_INSTRUCTIONS = 3 * 48_000_000
WORK_NS = WORK_INSTRUCTIONS / 2


def build(name, tmp_path_factory):
    return compile_program(SOURCES / f"{name}.c", tmp_path_factory.mktemp(name) / name, "-static")


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    return build("shapes", tmp_path_factory)


def timed(*command, cores=4, flags=(), **options):
    measured = measure(*command, flags=["--cores", cores, "-e", EVENTS, *flags], **options)
    assert (measured.status, measured.caveats) == (0, []), measured.stderr
    return measured


@pytest.mark.parametrize("words, cores, share", [
    *((f"{kind} {n}", n, 1 / n) for kind in ("even", "processes") for n in (1, 2, 5, 16)),
    ("even 16", 4, 1 / 4), ("even 6", 4, 1 / 4), ("processes 5", 2, 1 / 2), ("even 4", 1, 1),
    ("uneven 4", 4, 1 / 2), ("serial_half 4", 4, 5 / 8), ("pinned 4", 4, 1),
    ("locked 4 1", 4, 1), ("locked 4 100", 4, 1), ("locked 8 3000", 8, 1),
    ("half_locked 4 100", 4, 1 / 2), ("phases 4 100", 4, 1 / 4),
])
def test_shapes_with_a_known_time(shapes, words, cores, share):
    counts = timed(shapes, *words.split(), cores=cores).counts
    assert counts["duration_time"] == pytest.approx(share * WORK_NS, rel=0.12)
    assert counts["task-clock"] == pytest.approx(WORK_NS, rel=0.12)
    assert counts["task-clock"] == counts["user_time"] + counts["system_time"]


@pytest.mark.parametrize("waiting", ["bare", "pause", "count", "yield"])
@pytest.mark.parametrize("words, cores, share", [
    ("relay 3 20", 4, 1), ("spinning_phases 4 20", 4, 1 / 4), ("relay 3 20", 2, 1),
])
def test_spinning_takes_time_and_few_instructions(shapes, words, cores, share, waiting):
    counts = timed(shapes, *words.split(), cores=cores, env={"WAITING": waiting}).counts
    assert counts["instructions"] == pytest.approx(WORK_INSTRUCTIONS, rel=0.1)
    assert counts["duration_time"] == pytest.approx(share * WORK_NS, rel=0.12)
    if share == 1 and waiting != "yield":
        assert counts["spin_time"] == pytest.approx((min(cores, 3) - 1) * WORK_NS, rel=0.2)


@pytest.mark.parametrize("cores", [1, 4])
@pytest.mark.parametrize("waiting", ["bare", "pause", "yield"])
def test_a_hand_over_is_cheap_whatever_the_seed(shapes, waiting, cores):
    first, second = (
        timed(shapes, "ping_pong", 2, 1000, cores=cores, flags=["--seed", seed],
              env={"WAITING": waiting}).instructions
        for seed in (0, 1)
    )
    assert first < 2000 * 20_000
    assert abs(first - second) < max(0.1 * first, 2000 * 100)


def test_a_sleep_takes_its_time_and_no_core():
    counts = timed("sleep", "0.25").counts
    assert counts["duration_time"] == pytest.approx(0.25e9, abs=5e6) and counts["task-clock"] < 5e6


def test_time_never_runs_backwards(tmp_path_factory):
    program = build("never_backwards", tmp_path_factory)
    for seed, cores in enumerate([2, 4, 16]):
        options = {"cores": cores, "flags": ["--seed", seed], "cwd": program.parent}
        measured = timed(program, seed, **options)
    alone = timed(program, seed, prefix=ONE_CORE, debug="single", **options)
    assert alone.counts == measured.counts


def test_what_the_program_reads_agrees(tmp_path_factory):
    measured = timed(build("own_figures", tmp_path_factory))
    elapsed_and_own, whole = measured.stdout.splitlines()
    assert (elapsed_and_own, whole) == ("100 100 3", "300 300 300 300 300")
    assert [measured.counts[name] // 10**6 for name in ("duration_time", "user_time")] == [100, 300]


def test_a_region_lasts_while_any_thread_is_in_it(build_c):
    program = build_c("""
        #include <pthread.h>
        #include <unistd.h>
        #include "steady.h"
        static void *rest(void *us) {
            steady_region_begin("rest"); usleep((long)us); steady_region_end("rest"); return 0;
        }
        int main(void) {
            pthread_t other;
            usleep(50000);
            pthread_create(&other, 0, rest, (void *)10000);
            rest((void *)30000);
        }""", f"-I{SOURCES.parents[2] / 'include'}")
    assert timed(program, flags=["--region", "rest"]).counts["duration_time"] // 10**6 == 30


def test_each_thread_says_where_its_time_went(shapes):
    run = timed(shapes, "locked", 3, 1, cores=2, flags=["--per-thread"]).result["runs"][0]
    main, *workers = (row["times_ns"] for row in run["threads"])
    thirds = sorted(round(3 * (times["lock"] + times["core"]) / WORK_NS) for times in workers)
    assert thirds == [0, 1, 2] and all(round(3 * t["running"] / WORK_NS) == 1 for t in workers)
    assert sum(main.values()) == pytest.approx(run["virtual_ns"], abs=10)
    shell = timed("sh", "-c", "sleep 1 | cat", flags=["--per-process"]).result["runs"][0]["threads"]
    longest = {row["program"]: max(row["times_ns"], key=row["times_ns"].get) for row in shell[::-1]}
    assert longest == {"sh": "child", "sleep": "asleep", "cat": "io"}


def test_the_report_shows_cores_and_spinning(shapes):
    report = steady("stat", "-e", "task-clock", "--per-thread", "--", shapes, "relay", 2, 4).stderr
    assert "msec task-clock" in report and " of 4 cores used" in report
    assert "seconds on them spent spinning" in report and "running   spinning" in report


def test_a_profile_of_time_has_the_waits(shapes):
    done = steady("profile", "-e", "duration_time", "--top", 1, "--", "sleep", "1")
    assert done.returncode == 0 and "clock_nanosleep" in done.stderr


def test_the_timeline_agrees_with_the_counts(shapes, tmp_path):
    command = [shapes, "locked", 3, 5]
    assert steady("trace", "--cores", 2, "-o", tmp_path / "t.json", "--", *command).returncode == 0
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    totals, ends = Counter(), {}
    for event in sorted((e for e in events if e["ph"] == "X"), key=lambda e: e["ts"]):
        assert event["ts"] >= ends.get(event["tid"], 0) - 0.002, "a track has one thing at a time"
        ends[event["tid"]] = event["ts"] + event["dur"]
        totals[event["name"] if event["cat"] == "thread" else "cores"] += event["dur"] * 1000
    run = timed(*command, cores=2).result["runs"][0]
    assert max(ends.values()) * 1000 == pytest.approx(run["virtual_ns"], abs=10)
    assert totals["cores"] == pytest.approx(run["counts"]["task-clock"], abs=1000)
    assert totals["waiting for a lock"] == pytest.approx(run["times_ns"]["lock"], abs=1000)
    assert {"shapes", "core 1"} <= {e["args"]["name"] for e in events if e["ph"] == "M"}
