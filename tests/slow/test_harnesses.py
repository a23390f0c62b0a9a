"""Real harnesses, unchanged."""

import json
import re
import shutil
from pathlib import Path

import pytest

from comparing import judged, refusal
from harness import BUILD, STEADY, TESTS, needs, needs_engine, run, steady

pytestmark = needs_engine
INSTALLED = BUILD / "harnesses"
PYTEST = "/usr/bin/python3 -m pytest -p no:xdist steps.py"
CATCH2_MAIN = ("[ -f main.o ] || g++ -w -DCATCH_CONFIG_MAIN -DCATCH_CONFIG_ENABLE_BENCHMARKING "
               "-x c++ -c /usr/include/catch2/catch.hpp -o main.o")
CATCH2_3 = INSTALLED / "catch2"
VITEST = INSTALLED / "vitest/node_modules"
VITEST_5 = INSTALLED / "vitest5/node_modules"
TINYBENCH = INSTALLED / "tinybench/node_modules"
CODSPEED = INSTALLED / "codspeed/bin/pytest"

# The folder (before any @), what it needs, its setup, its command, and the fourth benchmark.
HARNESSES = {
    "google": ("/usr/include/benchmark/benchmark.h", "g++ -O1 bench.cpp -lbenchmark -o bench",
               "./bench", "steps/3"),
    "go": ("/usr/bin/go", "true", "go test", "BenchmarkSteps/3"),
    "pytest": ("/usr/lib/python3/dist-packages/pytest_benchmark", "true", PYTEST,
               "steps.py::test_steps[3]"),
    "catch2": ("/usr/include/catch2/catch.hpp",
               f"{CATCH2_MAIN}; g++ -O1 bench.cpp main.o -o bench", "./bench",
               "a <few> steps > 3"),
    "catch2@3": (CATCH2_3 / "lib", f"g++ -O1 -I{CATCH2_3}/include bench.cpp -L{CATCH2_3}/lib "
                 f"-Wl,-rpath,{CATCH2_3}/lib -lCatch2Main -lCatch2 -o bench", "./bench",
                 "a <few> steps > 3"),
    "criterion": (INSTALLED / "crates", "true", "cargo bench --offline", "steps/3"),
    "vitest": (VITEST, f"ln -sfn {VITEST} node_modules", "node_modules/.bin/vitest bench",
               "steps.bench.js > steps > 3"),
    "vitest5": (VITEST_5, f"ln -sfn {VITEST_5} node_modules",
                f"{INSTALLED}/node/bin/node node_modules/vitest/vitest.mjs bench",
                "steps.bench.js > steps > 3"),
}


class Project:
    def __init__(self, tmp_path, name, **keys):
        needed, self.setup, self.command, self.fourth = HARNESSES[name]
        if not Path(needed).exists():
            pytest.skip(f"needs {name}, which ./dev test installs")
        # With their old times, cargo would keep the program that an earlier test built.
        shutil.copytree(TESTS / "slow/harnesses", tmp_path / "top", copy_function=shutil.copy)
        self.directory = tmp_path / "top" / name.partition("@")[0]
        (tmp_path / "cargo").mkdir()
        (tmp_path / "cargo/config.toml").write_text(
            '[source.crates-io]\nreplace-with = "debian"\n'
            f'[source.debian]\ndirectory = "{INSTALLED}/crates"\n')
        self.options = {"cwd": self.directory, "timeout": 900, "env": {
            "CARGO_HOME": tmp_path / "cargo", "CARGO_TARGET_DIR": INSTALLED / "target",
            "PATH": f"{Path(shutil.which('cargo') or '/usr/bin/cargo').parent}:/usr/bin:/bin"}}
        self.write_suite(**keys)

    def write_suite(self, **keys):
        entry = {"name": "all", "command": self.command, "harness": "auto", "seeds": 1, **keys}
        (self.directory / "steady.yaml").write_text(
            json.dumps({"setup": self.setup, "benchmarks": [entry]}))

    def add_work(self, per_thousand):
        for path in [self.directory.parent / "work.h", *self.directory.glob("steps*")]:
            path.write_text(re.sub(r"(?i)(extra(: u64)? =?) ?\d+", rf"\1 {per_thousand}",
                                   path.read_text(), count=1))

    def check(self, *words, status=0):
        return {row["name"]: row for row in judged("check", *words, status=status, **self.options)}

    def top_functions(self, name):
        done = steady("profile", "--flat", "--top", 3, "--benchmark", name, self.command,
                      **self.options)
        assert done.returncode == 0, done.stderr
        return done.stderr.rpartition("function")[2]


def failing(rows):
    return [name for name, row in rows.items() if not row["passed"]]


@pytest.mark.parametrize("name", HARNESSES)
def test_more_work_fails_one_benchmark_and_a_rebuild_none(tmp_path, name):
    project = Project(tmp_path, name)
    assert len(project.check("--update")) == 10
    project.add_work(0)
    # vitest reads the new mtime of the source, which moves its collector a little.
    assert max(abs(row["events"][1]["change"]) for row in project.check().values()) <= (
        0.001 if "vitest" in name else 0)
    project.add_work(40)
    rows = project.check(status=1)
    assert failing(rows) == [f"all/{project.fourth}"]
    assert 0.03 < rows[f"all/{project.fourth}"]["events"][1]["change"] < 0.05
    hot = {"google": "steps", "go": "BenchmarkSteps", "pytest": "PyEval", "catch": "Benchmark",
           "criterion": "Bencher", "vitest": "steps.bench.js"}[name.rstrip("@235")]
    assert hot in project.top_functions(project.fourth)


def test_vitest_has_both_figures_from_one_run(tmp_path):
    project = Project(tmp_path, "vitest")

    def figures(*words):
        done = steady("bench", "--setup", project.setup, "--export-json=-", *words,
                      **project.options)
        rows = json.loads(done.stdout)["comparisons"]
        return {event["name"]: event["b"]["value"] for event in rows[-1]["events"]}

    both = figures(project.command)
    assert figures("--clock", "instructions", project.command) == {
        "instruction_time": pytest.approx(both["instruction_time"], rel=0.001)}
    # A step of the loop is a chain of two to four cycles, of half a nanosecond each.
    assert 100_000 <= both["duration_time"] < 220_000 < both["instruction_time"]
    # This pool has a copy of tinybench of its own, so nothing is marked.
    assert list(figures(f"{project.command} --pool vmForks")) == ["instruction_time"]


@needs("git")
def test_rows_are_benchmarks_like_any_other(tmp_path):
    project = Project(tmp_path, "google", clock="instructions")
    options = project.options
    for command in ("init -q", "add .", "commit -qm one"):
        run("git", "-c", "user.name=A", "-c", "user.email=a@example.com", *command.split(),
            cwd=project.directory.parent)
    project.check("--update")
    assert list(project.check("--filter", "all/steps/[12]")) == ["all/steps/1", "all/steps/2"]
    assert "no benchmark" in refusal("check", "--filter", "all/none", **options)

    project.add_work(40)
    project.check("--shard", "1/1", "--save", "shard.yaml", status=1)
    assert failing(project.check("--merge", "shard.yaml", status=1)) == ["all/steps/3"]
    run("git", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qam", "two",
        cwd=project.directory)
    options["env"]["XDG_CACHE_HOME"] = tmp_path / "cache"
    history = json.loads(steady("history", "HEAD~..", "--export-json", "-", **options).stdout)
    assert [move["benchmark"] for move in history["moves"]] == ["all/steps/3"]

    project.setup = "true"
    project.write_suite(clock="instructions", env={"BENCHMARK_FILTER": "steps/[0-8]"})
    assert project.check("--allow", "redefined", status=1)["all/steps/9"]["verdict"] == "removed"

    # As a plain command it never passes.
    plain = "./bench --benchmark_min_time=0.001"
    assert "google-benchmark" in steady(
        "compare", "--seeds", 1, "--fail-above", 1, plain, plain, **options).stdout
    project.write_suite(harness="none", command=plain)
    project.check("--update")
    assert project.check(status=2)["all"]["doubts"] == ["unclear"]


def test_what_is_no_harness_is_named():
    done = steady("bench", "--", "true")
    assert done.returncode == 125 and "no harness is recognised" in done.stdout
    done = steady("bench", "--harness", "google-benchmark", "echo nothing here")
    assert done.returncode == 125 and re.search("reported no benchmark.*\n.*here", done.stdout)


@pytest.mark.skipif(not CODSPEED.exists(), reason="needs pytest-codspeed, from conda-forge")
def test_codspeed_reports_a_doubling_as_one(tmp_path):
    project = Project(tmp_path, "pytest", command=f"{CODSPEED} --codspeed steps.py")
    with open(project.directory / "steps.py", "a") as source:
        source.write(f"\n\ndef test_{'long' * 80}(benchmark):\n    benchmark(work, 10)\n")
    assert len(project.check("--update")) == 11
    project.add_work(1000)
    rows = project.check(status=1)
    change = rows["all/steps.py::test_steps[3]"]["events"][0]["change"]
    assert failing(rows) == ["all/steps.py::test_steps[3]"] and 0.95 < change < 1.05


@needs("git")
@pytest.mark.skipif(not TINYBENCH.exists(), reason="needs CodSpeed's plug-in for tinybench")
def test_codspeed_counts_no_other_thread_of_node(tmp_path):
    shutil.copy(TESTS / "slow/harnesses/tinybench/steps.mjs", tmp_path)
    (tmp_path / "node_modules").symlink_to(TINYBENCH)
    run("git", "init", "-q", cwd=tmp_path)
    done = steady("bench", "--harness", "codspeed", "--export-json=-", "node steps.mjs",
                  cwd=tmp_path)
    counts = {row["name"]: row["events"][0]["b"]["value"]
              for row in json.loads(done.stdout)["comparisons"]}
    assert counts["steps.mjs::4000"] / counts["steps.mjs::2000"] == pytest.approx(2, rel=0.05)


@needs("go")
def test_bench_saves_and_judges(tmp_path):
    project = Project(tmp_path, "go")
    words = ["--seeds", 1, "--clock", "instructions", "go test -bench Steps/[03] -benchmem"]
    assert run(STEADY, "bench", "--save", "old", *words, **project.options).returncode == 0
    project.add_work(40)
    done = steady("bench", "--baseline", "old", *words, **project.options)
    assert done.returncode == 1 and "allocations" in done.stdout
    assert "steady profile --benchmark BenchmarkSteps/3" in done.stdout
