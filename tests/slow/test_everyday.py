"""Everyday programs do what they do natively, with one count and no caveat."""

import os
import shutil

import pytest

from harness import measure, needs_engine, run

SOURCES = {
    "hello.c": '#include <stdio.h>\nint main(void) { return printf("%.3f\\n", 1 / 3.0) < 0; }\n',
    "hello.rs": """
        use std::collections::HashSet;
        fn main() {
            let workers: Vec<_> = (0..3u64).map(|n| std::thread::spawn(move || n * n)).collect();
            let squares: HashSet<_> = workers.into_iter().map(|w| w.join().unwrap()).collect();
            println!("{}", squares.iter().sum::<u64>());
        }""",
    "throw.cpp": """
        #include <cstdio>
        #include <stdexcept>
        struct Noisy { ~Noisy() { std::puts("unwound"); } };
        void fall(int n) { Noisy noisy; if (n) fall(n - 1); else throw std::range_error("deep"); }
        int main() { try { fall(3); } catch (const std::exception &e) { std::puts(e.what()); } }
        """,
    "product.py": "import numpy\nones = numpy.ones((300, 300))\nprint((ones @ ones).sum())\n",
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.10)\nproject(hello C)\n"
                      "add_executable(hello hello.c)\n",
}

# What must succeed for the test to run, and the script that is measured.
PROGRAMS = {
    "git": (
        "git --version",
        "git init -q -b main . && git add . && git -c user.name=a -c user.email=a@b commit -qm one"
        " && echo >>hello.c && git status --short && git gc -q && git rev-parse HEAD^{tree}",
    ),
    "tar": (
        "tar --version",
        "tar czf all.tgz hello.* && mkdir out && tar xzf all.tgz -C out --warning=no-timestamp"
        " && cksum out/*",
    ),
    "cmake-ninja": (
        "cmake --version && ninja --version",
        "cmake -S . -B out -G Ninja >/dev/null && ninja -C out >/dev/null && out/hello",
    ),
    "rustc": ("rustc --version", "rustc hello.rs && ./hello"),
    "musl-static": ("musl-gcc --version", "musl-gcc -static hello.c -o hello && ./hello"),
    "c++-exceptions": ("g++ --version", "g++ throw.cpp -o throw && ./throw"),
    "numpy": ("/usr/bin/python3 -c 'import numpy'", "/usr/bin/python3 product.py"),
}


def fresh_project(directory):
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    for name, text in SOURCES.items():
        (directory / name).write_text(text)
    for path in directory.iterdir():
        os.utime(path, (1e9, 1e9))
    return directory


@needs_engine
@pytest.mark.parametrize("name", PROGRAMS)
def test_runs_and_repeats(name, tmp_path):
    probe, script = PROGRAMS[name]
    if run("sh", "-c", probe).returncode != 0:
        pytest.skip(f"{name} is not installed")
    native = run("sh", "-c", script, cwd=fresh_project(tmp_path / "native"))
    assert native.returncode == 0, native.stderr
    first, second = (
        measure("sh", "-c", script, flags=["--portable"], cwd=fresh_project(tmp_path / folder))
        for folder in ("one", "another")
    )
    assert (first.status, first.stdout, first.stderr) == (0, native.stdout, native.stderr)
    assert (first.caveats, first.counts) == ([], second.counts)
