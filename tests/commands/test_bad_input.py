"""Each mistake gets one line that names its cause, and the status that scripts rely on."""

import os
import shutil
from pathlib import Path

import pytest

from harness import STEADY, needs, needs_engine, run, steady

TRUE = Path(shutil.which("true")).read_bytes()


def assert_refused(done, status, cause):
    assert (done.returncode, done.stdout) == (status, ""), done.stderr
    assert done.stderr.startswith("steady: ") and done.stderr.count("\n") == 1, done.stderr
    assert cause in done.stderr


def test_help_and_version():
    assert steady("--version").stdout.startswith("steady 0.")
    assert "\n  stat " in steady("--help").stdout
    assert steady("help", "stat").stdout == steady("stat", "-h").stdout != ""
    assert steady().returncode == 125
    assert_refused(steady("stats"), 125, "unknown command 'stats'")


@pytest.mark.parametrize("flags, cause", [
    ("--frobnicate", "unknown option '--frobnicate'"),
    ("-jz", "unknown option '-z'"),
    ("--per", "ambiguous option '--per'"),
    ("--portable=no", "'--portable' takes no value"),
    ("-e instrucions", "unknown event 'instrucions'"),
    ("-e instructions:q", "unknown event 'instructions:q'"),
    ("-e instructions,", "name is missing"),
    ("-e {instructions", "not closed"),
    ("-r many", "--repeat needs a whole number, not 'many'"),
    ("--seed -1", "--seed needs a whole number"),
    ("--cores 0", "--cores must be at least 1"),
    ("--cpu pentium", "v2, v3, v4 or host, not 'pentium'"),
    ("--net yes", "--net takes"),
    ("--epoch 2030-02-30", "--epoch needs a date"),
    ("--epoch 1960-01-01", "between 1970 and 2200"),
    ("--timeout soon", "--timeout needs a time"),
    ("--env =1", "--env needs NAME"),
    ("-x, -j", "choose one"),
    ("-p 1", "only a command that it starts itself"),
    ("--log-fd 99", "descriptor 99"),
    ("--save /nonexistent/result", "cannot write '/nonexistent/result'"),
    ("-o /", "Is a directory"),
    ("--pre false", "the --pre command failed with status 1"),
])
def test_bad_options_stop_it_before_the_run(flags, cause):
    assert_refused(steady("stat", *flags.split(), "--", "echo", "ran"), 125, cause)


@pytest.mark.parametrize("words, cause", [
    ([], "no command to measure"),
    (["-e"], "'-e' needs a value"),
    ([" "], "the command is empty"),
    (["echo 'a"], "a quote is not closed"),
])
def test_bad_commands(words, cause):
    assert_refused(steady("stat", *words), 125, cause)


def patched(offset, replacement):
    return TRUE[:offset] + replacement + TRUE[offset + len(replacement):]


@needs_engine
@pytest.mark.parametrize("contents, cause", [
    (TRUE[:40], "truncated"),
    (TRUE[:200], "truncated"),
    (TRUE[:5000], "truncated"),
    (patched(4, b"\x01"), "32-bit"),
    (patched(18, b"\xb7\x00"), "x86-64"),  # AArch64
    (b"\x00\x01\x02\x03 not a program", ""),
], ids=["header", "program-headers", "segments", "32-bit", "foreign", "junk"])
def test_programs_that_cannot_run(contents, cause, tmp_path):
    program = tmp_path / "program"
    program.write_bytes(contents)
    program.chmod(0o755)
    done = steady("stat", "--", "./program", cwd=tmp_path)
    assert_refused(done, 126, cause)
    assert "./program" in done.stderr


@needs_engine
def test_a_32_bit_child_is_refused_but_ldd_may_try_its_loader(tmp_path):
    for name in ("program", "ld-linux.so.2"):
        (tmp_path / name).write_bytes(patched(4, b"\x01"))
        (tmp_path / name).chmod(0o755)
    assert_refused(steady("stat", "--", "bash", "-c", "./program", cwd=tmp_path), 125, "32-bit")
    done = steady("stat", "--", "bash", "-c", "./ld-linux.so.2; echo $?", cwd=tmp_path)
    assert done.stdout == "126\n" and "32-bit" in done.stderr


@needs_engine
def test_programs_that_are_missing_or_forbidden(tmp_path):
    (tmp_path / "plain").write_bytes(TRUE)
    assert_refused(steady("stat", "--", "no-such-program"), 127, "'no-such-program': not found")
    assert_refused(steady("stat", "--", tmp_path / "gone"), 127, "gone")
    assert_refused(steady("stat", "--", tmp_path / "plain"), 126, "Permission denied")
    assert_refused(steady("stat", "--", "plain", env={"PATH": tmp_path}), 126, "Permission denied")
    assert_refused(steady("stat", "--", tmp_path), 126, str(tmp_path))


@needs_engine
def test_a_missing_interpreter_is_named(tmp_path):
    script = tmp_path / "script"
    script.write_text("#!/nonexistent/python\n")
    script.chmod(0o755)
    done = steady("stat", "--", script)
    assert done.returncode in (126, 127)
    assert_refused(done, done.returncode, "/nonexistent/python")


@needs_engine
def test_a_missing_engine_is_named(tmp_path):
    os.mkdir(tmp_path / "bin")
    alone = shutil.copy(STEADY, tmp_path / "bin")
    assert_refused(run(alone, "stat", "--", "true"), 125, "cannot start the engine")


@needs_engine
@needs("qemu-x86_64")
def test_a_host_without_the_cpus_features(tmp_path):
    """An installation whose engine runs on an emulated processor that has no AVX2."""
    engine = STEADY.parent.parent / "libexec/steady/steady-engine"
    stand_in = tmp_path / "libexec/steady/steady-engine"
    for directory in (tmp_path / "bin", stand_in.parent):
        directory.mkdir(parents=True)
    stand_in.write_text(
        f"#!/bin/sh\nexec {shutil.which('qemu-x86_64')} -cpu Nehalem,+xsave '{engine}' \"$@\"\n"
    )
    stand_in.chmod(0o755)
    done = run(shutil.copy(STEADY, tmp_path / "bin"), "stat", "--", "true")
    assert_refused(done, 125, "--cpu")
