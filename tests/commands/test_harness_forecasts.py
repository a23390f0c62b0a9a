"""When a harness's forecast has a say. A script stands in for vitest, with set figures."""

import json

import pytest

from comparing import judged
from harness import needs_engine

pytestmark = needs_engine

# The seeds take the forecasts in turn.
SCRIPT = """#!/bin/sh
seed=$1
read -r counted forecasts <figures
for report; do :; done
set -- $forecasts
shift $((seed % $#))
cat >"$report" <<END
{"files": [{"groups": [{"fullName": "all", "benchmarks":
    [{"name": "one", "median": $1, "unmarkedMedian": $counted}]}]}]}
END
"""


@pytest.fixture
def check(tmp_path):
    entry = {"name": "b", "build": "true", "command": "./vitest {seed}", "harness": "auto"}
    (tmp_path / "vitest").write_text(SCRIPT)
    (tmp_path / "vitest").chmod(0o755)
    (tmp_path / "steady.yaml").write_text(json.dumps({"benchmarks": [entry]}))

    def run(before, after, *words, counted=100, status=0):
        (tmp_path / "figures").write_text(f"100 {before}\n")
        judged("check", "--update", *words, cwd=tmp_path)
        (tmp_path / "figures").write_text(f"{counted} {after}\n")
        return judged("check", *words, status=status, cwd=tmp_path)[0]

    return run


@pytest.mark.parametrize("before, after", [
    ("40 80", "80 80 40"), ("80 80 40", "40 80"), ("40", "40 40 80"), ("38 40 43", "43 43 40")])
def test_other_luck_passes_at_the_first_look(check, before, after):
    time = check(before, after)["events"][0]
    assert time["verdict"] == "unclear" and len(time["b"]["samples"]) == 6


def test_more_work_fails_whatever_the_luck(check):
    row = check("80 80 40", "41.6 83.2 41.6", counted=104, status=1)
    assert row["decided_by"] == "instruction_time"


def test_a_rough_forecast_that_agrees_leaves_more_work_a_failure(check):
    row = check("40", "40.15 40.8 41.5 42.1 42.8 43.45", "--seeds", 6, counted=104, status=1)
    assert row["decided_by"] == "instruction_time"


@pytest.mark.parametrize("before, after", [("39 40 41", "49 47 48"), ("30 40 50", "32.4 43.2 54")])
def test_a_forecast_that_truly_moved_fails_alone(check, before, after):
    assert check(before, after, status=1)["decided_by"] == "duration_time"


def test_a_forecast_beyond_all_modes_never_passes(check):
    assert check("40 80", "100 90", "--max-seeds", 12, status=2)["doubts"] == ["unclear"]


def test_a_limit_by_name_holds_whatever_the_spread(check):
    check("40 80", "80 80 40", "--fail-above", "duration_time=5", "--seeds", 6, status=2)


def test_one_seed_of_a_jit_has_no_say(check):
    assert check("40", "80", "--seeds", 1)["events"][0]["verdict"] == "unclear"
    check("40", "20", "--seeds", 1, counted=104, status=1)
