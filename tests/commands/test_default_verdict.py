"""With no events named, compare and check hear both modelled time and instructions."""

import pytest

from comparing import compare, judged
from harness import TESTS, compile_program, needs, needs_engine, steady
from probing import INCLUDE, assemble

pytestmark = needs_engine


@pytest.fixture(scope="module")
def ways(tmp_path_factory):
    return compile_program(TESTS / "engine/cycles/ways.c", tmp_path_factory.mktemp("ways") / "ways",
                           "-static", INCLUDE)


def loop(directory, name, multiplications, additions):
    """Its time is that of a chain of multiplications, beside which additions are free."""
    (directory / name).mkdir()
    return assemble(directory / name, f"""
        mov ecx, 4000
        1: {"imul rax, rax;" * multiplications} {"add rbx, 1;" * additions}
        dec ecx; jnz 1b
    """)


def quickly(*words, **options):
    return compare("--seeds", 2, *words, **options)


@pytest.mark.parametrize("job, cause", [
    ("walk", "cache"), ("atomics", "dependences"), ("writes", "the kernel"),
    ("branches", "mispredicted"), ("sleep", "waiting"),
    pytest.param("sharing", "bounce", marks=pytest.mark.slow),
    pytest.param("threads", "side by side", marks=pytest.mark.slow),
])
def test_the_slow_way_fails_and_the_report_says_why(ways, job, cause):
    judge = compare if job == "sharing" else quickly  # schedules spread it too far for two seeds
    slower = judge("--fail-above", 5, f"{ways} {job} 0", f"{ways} {job} 1", status=1)
    assert (slower["verdict"], slower["decided_by"]) == ("slower", "duration_time")
    assert cause in slower["reason"]


def test_a_gain_of_time_outweighs_more_instructions(tmp_path):
    a, b = loop(tmp_path, "a", 100, 0), loop(tmp_path, "b", 80, 60)
    result = quickly("--fail-above", 1, a, b)
    assert result["verdict"] == "faster" and "does not show" in result["reason"]
    assert result["events"][0]["change"] > 0.3
    assert quickly("--fail-above", "instructions=1", a, b, status=1)["verdict"] == "slower"
    assert quickly("--fail-above", 1, "-e", "instructions", a, b, status=1)["reason"] is None


def test_within_the_margin_instructions_decide(tmp_path):
    result = quickly("--fail-above", 0.5, loop(tmp_path, "a", 100, 0), loop(tmp_path, "b", 100, 1),
                     status=1)
    assert result["decided_by"] == "instructions" and "within its margin of 3%" in result["reason"]


def test_a_small_move_of_time_alone_is_no_difference(tmp_path):
    result = quickly("--fail-above", 0.5, loop(tmp_path, "a", 100, 2), loop(tmp_path, "b", 102, 0))
    assert result["verdict"] == "no difference" and 0.01 < result["events"][1]["change"] < 0.03


def test_a_disagreement_within_the_margin_is_unclear(tmp_path):
    a, b = loop(tmp_path, "a", 100, 0), loop(tmp_path, "b", 98, 20)
    result = quickly("--fail-above", 5, a, b, status=2)
    assert result["verdict"] == "unclear" and "--native" in result["reason"]
    assert quickly("--fail-above", 50, a, b)["passed"]


def test_a_function_goes_by_its_cycles(ways):
    result = quickly("--function", "atomics", f"{ways} atomics 0", f"{ways} atomics 1")
    assert (result["verdict"], result["decided_by"]) == ("slower", "cycles")


def test_a_baseline_and_saved_results_hear_time_too(ways, tmp_path):
    (tmp_path / "steady.yaml").write_text(
        "seeds: 2\nbenchmarks:\n  - name: job\n    command: ./job\n")

    def write_job(way):
        (tmp_path / "job").write_text(f"#!/bin/sh\nexec {ways} atomics {way}\n")
        (tmp_path / "job").chmod(0o755)
        done = steady("stat", "-e", "instructions,cycles", "--save", f"{way}.json", "./job",
                      cwd=tmp_path)
        assert done.returncode == 0

    write_job(0)
    assert steady("check", "--update", cwd=tmp_path).returncode == 0
    write_job(1)
    (result,) = judged("check", cwd=tmp_path, status=1)
    assert result["decided_by"] == "duration_time" and "dependences" in result["reason"]
    (result,) = judged("check", "-e", "instructions", cwd=tmp_path, status=1)
    assert (result["decided_by"], result["doubts"]) == ("instructions", [])
    assert compare("0.json", "1.json", cwd=tmp_path)["decided_by"] == "cycles"


@needs("ld.lld")
@pytest.mark.slow
def test_relinks_and_environments_give_no_verdict(tmp_path):
    for seed in range(4):
        done = steady("link", "--seed", seed, "--", "gcc", "-O2", "-fuse-ld=lld", "-o",
                      tmp_path / str(seed), TESTS / "commands/compared/planted.c")
        assert done.returncode == 0, done.stderr
        result = compare("--fail-above", 0.05, "env X= ./0", f"env X={'x' * 100 * seed} ./{seed}",
                         cwd=tmp_path)
        assert result["verdict"] in ("no difference", "moved")
