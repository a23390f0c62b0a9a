"""Inherited descriptors mean what they mean on Linux. Those above 2 are recorded as an input."""

import json
import os

import pytest

from harness import STEADY, measure, needs_engine, run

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


def assert_as_natively(line, directory):
    """$R in the line is what runs the command: nothing, and then steady."""
    shown = [
        in_bash(f'R="{runner}"; rm -f out; {line}; cksum out', directory).stdout
        for runner in ("", "$S stat --quiet --")
    ]
    assert shown[0] == shown[1] != ""


def test_appending_never_cuts_a_file(tmp_path):
    sparse = "dd if=/dev/zero bs=4k count=1 conv=sparse status=none"
    assert_as_natively(f"seq 9999 >out; $R {sparse} >>out", tmp_path)


def test_appending_may_be_turned_off_to_leave_holes(tmp_path):
    program = ("import fcntl as f, os; f.fcntl(1, f.F_SETFL, 0); os.lseek(1, 99, 2);"
               "os.write(1, b'x')")
    assert_as_natively(f'echo head >out; $R /usr/bin/python3 -Sc "{program}" >>out', tmp_path)


def test_duplicates_share_an_offset(tmp_path):
    program = ("import os; os.write(2, b'AAAA'); os.lseek(1, 0, 0); os.write(1, b'X');"
               "os.write(2, b'Y')")
    assert_as_natively(f'$R /usr/bin/python3 -Sc "{program}" >out 2>&1', tmp_path)


def test_dev_stdout_is_the_real_output(tmp_path):
    assert_as_natively("$R sh -c 'echo one >/dev/stdout; echo two >>/dev/fd/1' >out", tmp_path)


def test_output_in_the_background_arrives(tmp_path):
    assert_as_natively("$R bash -c 'exec > >(cat); echo late' | cat >out", tmp_path)


def test_unread_input_is_left_for_others(tmp_path):
    assert in_bash("seq 2 | { $S stat --quiet -r 2 true; cat; }", tmp_path).stdout == "1\n2\n"


@pytest.mark.slow
def test_an_idle_input_does_not_stop_timers():
    idle, writer = os.pipe()
    with open(idle), open(writer, "w"):
        done = measure("timeout", "0.1", "cat", stdin=idle)
    assert (done.status, done.caveats) == (124, [])
