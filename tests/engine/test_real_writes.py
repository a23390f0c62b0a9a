"""Under --write a subtree is real, and as safe to use as it is natively."""

import fcntl
import os
import signal
import struct
import subprocess
import time

import pytest

from harness import STEADY, TIMEOUT_S, environment, measure, needs, needs_engine, run, steady

pytestmark = needs_engine
PYTHON = "/usr/bin/python3"


def writing(script, directory, *flags):
    return measure("sh", "-c", script, flags=["--write", ".", *flags], cwd=directory)


def start(script, directory):
    return subprocess.Popen(
        [STEADY, "stat", "--write", ".", "--", "sh", "-c", script], cwd=directory, text=True,
        env=environment(), stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def test_only_the_named_trees_are_real(tmp_path):
    for name in ("a", "b", "c"):
        (tmp_path / name).mkdir()
    done = steady("stat", "--write", "a", "--write", "b", "touch a/1 b/2 c/3", cwd=tmp_path)
    assert sorted(path.name for path in tmp_path.glob("*/*")) == ["1", "2"]
    assert "(c/3)" in done.stderr and "depends on what earlier runs left" in done.stderr


def test_the_date_is_real_unless_it_is_chosen(tmp_path):
    for flags in (["--write", "."], ["--net", "host"], ["--epoch", "now"]):
        date = int(measure("date", "+%s", flags=flags, cwd=tmp_path).stdout)
        assert abs(date - time.time()) < 600
    assert writing("date +%Y", tmp_path, "--portable").stdout == "2035\n"
    assert writing("date +%s", tmp_path, "--epoch", "2000000000").stdout == "2000000000\n"


def test_virtual_times_never_reach_the_disk(tmp_path):
    script = "echo >new; cp -p new copy; touch -d 2001-02-03 old; date -r copy +%Y; date -r old +%Y"
    assert writing(script, tmp_path, "--portable").stdout.split() == ["2035", "2001"]
    for name in ("new", "copy", "."):
        assert abs((tmp_path / name).stat().st_mtime - time.time()) < 600
    assert time.localtime((tmp_path / "old").stat().st_mtime).tm_year == 2001


def test_a_file_moved_in_is_kept_and_one_moved_out_is_not_lost(tmp_path):
    real = tmp_path / "real"
    real.mkdir()
    (real / "precious").write_text("data\n")
    script = "mv precious ../away; echo new >../made; mv ../made .; cat ../away"
    assert writing(script, real).stdout == "data\n"
    assert {path.read_text() for path in real.iterdir()} == {"data\n", "new\n"}
    assert os.listdir(tmp_path) == ["real"]


def test_locks_hold_against_outside_processes(tmp_path):
    with open(tmp_path / "held", "w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert writing("flock -n held true", tmp_path).status == 1
    with start("flock held sh -c 'echo locked; cat'", tmp_path) as process:
        assert process.stdout.readline() == "locked\n"
        assert run("flock", "-n", tmp_path / "held", "true").returncode == 1


def test_outside_processes_are_seen_to_live(tmp_path):
    assert writing(f"kill -0 {os.getpid()} && test -d /proc/{os.getpid()}", tmp_path).status == 0


def test_two_runs_at_once_share_no_scratch_name(tmp_path):
    script = "echo $$ $(mktemp -u -p .); cat"
    with start(script, tmp_path) as first:
        names = first.stdout.readline().split()
        with start(script, tmp_path) as second:
            assert not set(names) & set(second.stdout.readline().split())


def test_only_runs_whose_trees_overlap_disturb_each_other(tmp_path):
    for name in ("one/below", "other"):
        (tmp_path / name).mkdir(parents=True)
    with start("echo; cat", tmp_path / "one") as process:
        process.stdout.readline()
        for name in (".", "one", "one/below"):
            assert writing("true", tmp_path / name).caveats == ["other-writer"]
        assert writing("true", tmp_path / "other").caveats == []


def test_an_interrupt_reaches_the_program(tmp_path):
    with start("trap 'rm half; exit' INT; : >half; echo; while :; do :; done", tmp_path) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(TIMEOUT_S) == -signal.SIGINT
    assert os.listdir(tmp_path) == []


@needs("strace")
def test_fsync_reaches_the_disk(tmp_path):
    def syncs(*flags):
        command = [STEADY, "stat", *flags, "--", "dd", "if=/dev/null", "of=file", "conv=fsync"]
        return "fsync(" in run("strace", "-fe", "fsync", *command, cwd=tmp_path).stderr

    assert syncs("--write", ".") and not syncs()


def test_a_default_acl_overrides_the_umask(tmp_path):
    entries = b"".join(struct.pack("<HHi", *entry, -1) for entry in ((1, 7), (4, 7), (0x20, 5)))
    try:
        os.setxattr(tmp_path, "system.posix_acl_default", struct.pack("<I", 2) + entries)
    except OSError:
        pytest.skip("this file system has no ACLs")
    script = "umask 22; touch new; stat -c %a new"
    assert measure("sh", "-c", script, cwd=tmp_path).stdout == "664\n"
    assert writing(script, tmp_path).stdout == "664\n"


def test_sqlite_loses_no_commit_beside_another_writer(tmp_path):
    def sql(statement):
        return ("import sqlite3; c = sqlite3.connect('db');"
                f"print(*c.execute('{statement}'), flush=1)")

    run(PYTHON, "-c", sql("pragma journal_mode=wal") + "; c.execute('create table t(x)')",
        cwd=tmp_path)
    inside = sql("insert into t values(1)") + "; c.commit(); print(flush=1); input()"
    with start(f'{PYTHON} -c "{inside}"', tmp_path) as process:
        process.stdout.readline(), process.stdout.readline()
        outside = run(PYTHON, "-c", sql("insert into t values(2)") + "; c.commit()", cwd=tmp_path)
        process.communicate("\n", TIMEOUT_S)
    assert outside.returncode == 0
    assert run(PYTHON, "-c", sql("select * from t"), cwd=tmp_path).stdout == "(1,) (2,)\n"
