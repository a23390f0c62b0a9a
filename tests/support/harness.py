"""What the tests share: where things are, and how to run steady and build small programs."""

import contextlib
import functools
import json
import os
import platform
import re
import select
import shlex
import shutil
import stat
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TESTS = ROOT / "tests"
BUILD = Path(os.environ.get("STEADY_BUILD", ROOT / "build"))
STEADY = BUILD / "bin" / "steady"
TIMEOUT_S = int(os.environ.get("STEADY_TEST_TIMEOUT", 120))
ONE_CORE = ["taskset", "-c", min(os.sched_getaffinity(0))]

needs_engine = pytest.mark.skipif(platform.machine() != "x86_64", reason="the engine needs x86-64")


def needs(*programs):
    """Marks a test that uses programs which only the whole of `./dev test` installs."""
    missing = ", ".join(program for program in programs if not shutil.which(program))
    skip = pytest.mark.skipif(bool(missing), reason=f"needs {missing}")
    return lambda test: pytest.mark.slow(skip(test))


def run(*words, **options):
    """Runs a command to its end with its output captured as text; `env` adds to a fixed one."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("stderr", subprocess.PIPE)
    options.setdefault("timeout", TIMEOUT_S)
    if options.setdefault("text", True):
        options.setdefault("errors", "replace")
    options["env"] = environment(**(options.get("env") or {}))
    return subprocess.run([str(word) for word in words], **options)


def environment(**added):
    """A short environment that is the same for every test."""
    return {
        "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
        "HOME": os.environ.get("HOME", "/"),
        "LANG": "C.UTF-8",
        **{name: str(value) for name, value in added.items()},
    }


def steady(*words, **options):
    return run(STEADY, *words, **options)


@dataclass
class Measurement:
    """One `steady stat`: the program's output and status, and the saved result."""

    status: int
    stdout: str
    stderr: str
    result: dict

    @property
    def counts(self):
        return self.result["runs"][0]["counts"]

    @property
    def instructions(self):
        return self.counts["instructions"]

    @property
    def caveats(self):
        return sorted({caveat["kind"] for caveat in self.result["caveats"]})


@functools.cache
def results_directory():
    """Out of the measured programs' sight."""
    return tempfile.TemporaryDirectory(prefix="steady-results-")


def measure(*command, flags=(), debug=None, prefix=(), **options):
    """Runs `PREFIX steady stat FLAGS -- COMMAND`, which must give a result."""
    if debug:
        options["env"] = {**options.get("env", {}), "STEADY_DEBUG": debug}
    with tempfile.NamedTemporaryFile(dir=results_directory().name) as saved:
        done = run(
            *prefix, STEADY, "stat", "--quiet", "--save", saved.name, *flags, "--", *command,
            **options,
        )
        text = Path(saved.name).read_text()
    assert text, f"no result; status {done.returncode}: {done.stderr}"
    return Measurement(done.returncode, done.stdout, done.stderr, json.loads(text))


def directive(source, name):
    """The words after `// NAME:` in a source file."""
    lines = re.findall(rf"^// {name}: (.*)$", Path(source).read_text(), re.MULTILINE)
    return shlex.split(" ".join(lines))


def compile_program(source, output, *flags, compiler="gcc"):
    """Builds one source file, with the flags on its `// flags:` line."""
    done = run(
        compiler, "-O1", "-g", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE", "-pthread",
        f"-I{TESTS / 'engine/guests'}", source, "-o", output, *directive(source, "flags"), *flags,
    )
    assert done.returncode == 0, done.stderr
    return Path(output)


@functools.cache
def host_features():
    """The processor's flags, as Linux names them."""
    return set(re.search(r"^flags\s*:(.*)$", Path("/proc/cpuinfo").read_text(), re.M)[1].split())


def run_on_terminal(*words, typed="", env=None):
    """Runs a command with a terminal as its three streams. Gives its status, and what it showed."""
    controller, terminal = os.openpty()
    shown = b""
    with open(controller, "r+b", buffering=0) as screen, subprocess.Popen(
        [str(word) for word in words], stdin=terminal, stdout=terminal, stderr=terminal,
        env=environment(TERM="xterm", **(env or {})),
    ) as process:
        os.close(terminal)
        screen.write(typed.encode())
        with contextlib.suppress(OSError):  # Linux's way to say that the other side has closed
            while select.select([screen], [], [], TIMEOUT_S)[0]:
                shown += screen.read(4096)
            process.kill()
    return process.returncode, shown.decode()


def snapshot(directory):
    """All that a run might change below a directory."""
    def describe(path):
        status = path.lstat()
        contents = path.read_bytes() if stat.S_ISREG(status.st_mode) else None
        return (*status[:7], status.st_mtime_ns, status.st_ctime_ns, contents)

    return {path: describe(path) for path in [directory, *directory.rglob("*")]}
