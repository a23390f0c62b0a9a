"""Tools that reach into other processes run under steady, or are refused by name."""

import shutil

import pytest

from harness import STEADY, needs_engine, run, steady

pytestmark = needs_engine


@pytest.mark.parametrize("command", [
    ["strace", "true"], ["gdb", "-nx", "-batch", "-ex", "run", "/bin/true"],
], ids=lambda command: command[0])
def test_a_tracer_is_refused(command):
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    done = steady("stat", "--", *command)
    assert done.returncode == 125 and f"'{command[0]}' calls ptrace" in done.stderr


@pytest.mark.parametrize("flag, name", [
    ("address", "AddressSanitizer"), ("thread", "ThreadSanitizer"),
])
@pytest.mark.parametrize("linking", ["shared", "static"])
def test_a_sanitizer_with_shadow_memory_is_refused(flag, name, linking, build_c):
    static = [f"-static-lib{flag[0]}san"] if linking == "static" else []
    program = build_c("int main(void) { return 0; }", f"-fsanitize={flag}", *static)
    done = steady("stat", "--", program)
    assert done.returncode == 125 and name in done.stderr, done.stderr


def test_the_undefined_behaviour_sanitizer_runs(build_c):
    program = build_c(
        "int main(int count, char **words) { return !words + (1 << (count + 40)) * 0; }",
        "-O0", "-fsanitize=undefined")
    done = steady("verify", "--", program)
    assert done.returncode == 0 and done.stderr.count("shift exponent 41") == 2, done.stderr


def test_steady_under_steady_is_refused():
    done = steady("stat", "--", STEADY, "stat", "--", "true")
    assert done.returncode == 125 and "steady cannot count itself" in done.stderr, done.stderr


def test_steady_can_time_steady():
    assert run(STEADY, "time", "--runs", 2, f"{STEADY} stat -- true").returncode == 0
