"""Descriptors above 2 are an input: they are recorded, and repeated runs see them alike."""

import json
import os

from harness import STEADY, needs_engine, run

pytestmark = needs_engine


def in_bash(line, directory):
    """Runs a line in which $S is steady."""
    return run("bash", "-c", line, cwd=directory, env={"S": STEADY})


def saved(line, directory):
    done = in_bash(f"$S stat --quiet --save result.json {line}", directory)
    return done, json.loads((directory / "result.json").read_text())


def descriptors(result):
    return {name: kind for name, kind in result["inputs"].items() if name.startswith("fd:")}


def test_they_are_recorded_and_compared(tmp_path):
    assert descriptors(saved("true", tmp_path)[1]) == {}
    (tmp_path / "result.json").rename(tmp_path / "plain.json")
    result = saved("true 3<plain.json 7>&1", tmp_path)[1]
    assert (descriptors(result), result["caveats"]) == ({"fd:3": "file", "fd:7": "pipe"}, [])
    report = in_bash("$S compare plain.json result.json", tmp_path).stdout
    assert "fd:3 (none, then file), fd:7 (none, then pipe)" in report


def test_a_portable_run_gets_only_those_that_it_names(tmp_path):
    line = "--portable -- sh -c 'cat /dev/fd/63; true <&6' 6</dev/null 63< <(echo named)"
    done, result = saved(line, tmp_path)
    assert descriptors(result) == {"fd:63": "pipe"}
    assert done.stdout == "named\n" and "Bad file descriptor" in done.stderr


def test_what_an_option_names_is_not_passed_on(tmp_path):
    done = in_bash("$S stat --quiet --save /dev/fd/5 'true >&5' 5>result.json", tmp_path)
    assert "Bad file descriptor" in done.stderr
    assert descriptors(json.loads((tmp_path / "result.json").read_text())) == {}


def test_each_run_reads_a_file_from_where_it_stood(tmp_path):
    (tmp_path / "lines").write_text("a\nb\n")
    done = in_bash("{ read -u 3; $S stat -r 3 'cat <&3'; } 3<lines", tmp_path)
    assert done.stdout == "b\nb\nb\n" and "Repeatable: all 3 runs agreed" in done.stderr


def test_a_pipe_that_the_first_run_used_up_is_named(tmp_path):
    done = in_bash("$S compare --seeds 1 'cat /dev/fd/3' 'wc /dev/fd/3' 3< <(seq 9)", tmp_path)
    assert "descriptor 3 is one pipe for all runs" in done.stdout


def test_an_idle_pipe_is_no_caveat(tmp_path):
    os.mkfifo(tmp_path / "idle")
    assert saved("-r 2 true 3<>idle", tmp_path)[1]["caveats"] == []
