"""Processes that run on several of the host's cores at once give what one core gives."""

import os
from pathlib import Path

import pytest

from harness import ONE_CORE, compile_program, measure, needs_engine

pytestmark = [
    needs_engine,
    pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="the host has one core"),
]

EVENTS = "instructions,syscalls,context-switches,duration_time,task-clock,spin_time"
SPINNERS = "for i in 1 2 3; do timeout 0.01 sh -c 'while :; do :; done' & done; wait"
PIPELINES = "for i in 1 2 3; do seq 20000 | sort -r | gzip | cksum & done; wait"


@pytest.fixture(scope="module")
def traffic(tmp_path_factory):
    return compile_program(Path(__file__).parent / "cores/traffic.c",
                           tmp_path_factory.mktemp("traffic") / "traffic")


def outcome(command, flags, **options):
    measured = measure(*command, flags=["--no-cache", "-e", EVENTS, *flags], **options)
    assert (measured.status, measured.caveats) == (0, []), measured.stderr
    return measured.counts, measured.stdout


def check(command, *flags):
    serial = outcome(command, flags, prefix=ONE_CORE)
    for debug in (None, "flights", "flights,paired", "flights,flush"):
        assert outcome(command, flags, debug=debug) == serial, debug


@pytest.mark.parametrize("seed, cores", [(0, 4), (1, 8), (2, 2)])
def test_signals_pipes_kills_and_writes_land_where_they_did(traffic, seed, cores):
    check([traffic], "--seed", seed, "--cores", cores)


@pytest.mark.slow
@pytest.mark.parametrize("script", [SPINNERS, PIPELINES], ids=["spinners", "pipelines"])
def test_processes_that_translate_the_same_code_at_once(script):
    check(["sh", "-c", script])
