"""The recipe for the LLVM test-suite, with the real cmake and lit on a stand-in for the suite."""

import json
from pathlib import Path

import pytest

from harness import BUILD, TESTS, needs_engine, run

LIT = max(Path("/usr/lib").glob("llvm-*/build/utils/lit/lit.py"), default=None)


@needs_engine
@pytest.mark.skipif(not LIT or not Path("/usr/include/benchmark").exists(),
                    reason="needs lit and Google Benchmark")
def test_runs_compiles_and_microbenchmarks_are_counted(tmp_path):
    def step(*words):
        done = run(*words, cwd=tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr

    def results():
        step("/usr/bin/python3", LIT, "-o", "results.json", ".")
        tests = json.loads((tmp_path / "results.json").read_text())["tests"]
        return {test["name"].removeprefix("test-suite :: "): test for test in tests}

    step("cmake", "-G", "Ninja", "-S", TESTS / "slow/llvm_suite", "-B", ".",
         f"-DCMAKE_PROJECT_INCLUDE={BUILD}/share/steady/llvm-test-suite/steady.cmake")
    step("ninja", "-j", 3)
    first = results()
    loop = first["loop.test"]["metrics"]
    assert set(loop) == {
        "instructions", "virtual_time", "compile_instructions", "link_instructions",
        "steady_caveats"}
    assert 5e6 < loop["instructions"] < 8e6 and loop["steady_caveats"] == 0
    assert min(loop["compile_instructions"], loop["link_instructions"]) > 1e7
    assert first["twin.test"]["metrics"]["steady_caveats"] == 1
    assert "shared-directory" in first["twin.test"]["output"]
    short, long = (first[f"micro.test:steps/{i}"]["metrics"] for i in (0, 1))
    assert long == {"virtual_time": pytest.approx(2 * short["virtual_time"], rel=0.02)}
    assert "instructions" not in first["micro.test"]["metrics"]

    # Alone, each step counts what it did beside the others.
    step("ninja", "-t", "clean", "loop")
    step("ninja", "-j", 1)
    second = results()
    for name in ("loop.test", "micro.test:steps/0"):
        assert second[name]["metrics"] == first[name]["metrics"]
