"""The .deb and the tarball work wherever they are unpacked."""

import gzip
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from comparing import build
from harness import BUILD, needs_engine, run, steady

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}


@pytest.fixture(scope="module")
def installed():
    """The package's /usr. Not under pytest's directory, which other users cannot enter."""
    with tempfile.TemporaryDirectory(prefix="steady package ") as name:
        run("cpack", "-B", name, cwd=BUILD, check=True)
        run("dpkg-deb", "--extract", *Path(name).glob("*.deb"), name, check=True)
        os.chmod(name, 0o755)
        yield Path(name) / "usr"


@needs_engine
def test_it_counts_as_an_ordinary_user(installed):
    (installed / "link").symlink_to("bin/steady")
    for program in ("bin/steady", "link"):
        done = run(installed / program, "stat", "-r2", "echo a | tr a b", cwd="/", **NOBODY)
        assert (done.returncode, done.stdout) == (0, "b\nb\n"), done.stderr
        assert "Repeatable: all 2 runs agreed" in done.stderr


@needs_engine
def test_it_saves_to_a_stream_that_another_user_opened(installed):
    done = run(installed / "bin/steady", "stat", "--save", "/dev/stdout", "true", cwd="/", **NOBODY)
    assert '"format": "steady-result"' in done.stdout, done.stderr


@needs_engine
def test_an_unreadable_program_is_named(installed):
    program = installed / "secret"
    program.write_bytes(Path("/bin/true").read_bytes())
    program.chmod(0o111)
    done = run(installed / "bin/steady", "stat", "--", program, cwd="/", **NOBODY)
    assert done.returncode == 126 and "Permission denied" in done.stderr


def test_every_command_starts_and_is_in_the_manual(installed):
    pages = [gzip.decompress(page.read_bytes()) for page in installed.glob("share/man/*/*.gz")]
    manual = b"".join(pages).decode().replace("\\-", "-")
    commands = re.findall(r"^  ([a-z]+) ", steady("--help").stdout, re.M)
    assert {"stat", "time", "compare", "check", "profile", "trace", "verify"} <= set(commands)
    for command in commands:
        done = run(installed / "bin/steady", command, "--help")
        flags = re.findall(r"^  (?:-., |    )(--[\w-]+)", done.stdout, re.M)
        assert f"steady {command}" in done.stdout and f"\\fB{command}\\fR" in manual
        assert flags or command == "mark"
        assert [flag for flag in flags if flag not in manual] == []


@pytest.mark.parametrize("typed, offered", [
    ("st", "stat"), ("stat --per-p", "--per-process"), ("stat -e sysc", "syscalls"),
    ("stat --cpu h", "host"), ("stat -- dpkg-de", "dpkg-deb"),
])
def test_bash_completes(typed, offered, installed):
    script = '. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _steady; echo "${COMPREPLY[0]}"'
    completion = installed / "share/bash-completion/completions/steady"
    done = run("bash", "-c", script, completion, installed / "bin/steady", *typed.split())
    assert done.stdout == f"{offered}\n"


@pytest.fixture(scope="module")
def tarball():
    run("ninja", "-C", BUILD, "pack-tarball", check=True)
    return max(BUILD.glob("steady-*.tar.gz"), key=os.path.getmtime)


@needs_engine
def test_the_tarball_runs_with_nothing_but_glibc_2_34(tarball, tmp_path):
    glibc = BUILD / "oldest-glibc/x86_64-conda-linux-gnu/sysroot/lib64"
    if not glibc.exists() or run("unshare", "--mount", "true").returncode:
        pytest.skip("needs glibc 2.34, and the right to make a mount namespace")
    for name in ("lib64", "proc", "dev", "tmp", "opt"):
        (tmp_path / name).mkdir()
    for name in ("ld-linux-x86-64.so.2", "libc.so.6", "libm.so.6"):
        shutil.copy(glibc / name, tmp_path / "lib64")
    run("tar", "-xf", tarball, "--strip-components=1", "-C", tmp_path / "opt", check=True)
    build(tmp_path, "planted", "-static", name="a")
    build(tmp_path, "planted", "-static", "-DEXTRA=50000", name="b")

    def inside(*words):
        script = 'mount --rbind /proc proc && mount --rbind /dev dev && exec chroot . "$@"'
        return run("unshare", "--mount", "sh", "-c", script, "sh", *words, cwd=tmp_path)

    assert "version 2.34" in inside("/lib64/libc.so.6").stdout
    done = inside("/opt/bin/steady", "compare", "--fail-above=1", "/a", "/b")
    assert done.returncode == 1 and "planted_work" in done.stdout, done.stderr
    for words in (["stat"], ["time", "--runs=2"], ["trace", "-o", "/t.champsim.xz"]):
        done = inside("/opt/bin/steady", *words, "--", "/opt/bin/steady-timeit", "--help")
        assert done.returncode == 0, done.stderr
