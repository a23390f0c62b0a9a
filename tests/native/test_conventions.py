"""What users of hyperfine, perf and LNT take for granted."""

import json
import subprocess

import pytest

from comparing import compare, refusal
from harness import STEADY, environment, needs_engine, steady
from native_tools import timed, wait_until


def exported(*words, **options):
    done = steady("time", "-r", 1, "--export-json", "-", *words, **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["results"]


def test_an_export_goes_through_a_dangling_link(tmp_path):
    (tmp_path / "results").mkdir()
    (tmp_path / "latest").symlink_to("results/today")
    steady("time", "-r", 1, "--export-csv", "latest", "true", cwd=tmp_path)
    assert (tmp_path / "latest").is_symlink() and "true" in (tmp_path / "results/today").read_text()


def test_finished_runs_outlive_a_kill(tmp_path):
    words = [STEADY, "time", "-r", "999", "--export-json", "out", "--save", "saved", "sleep 0.1"]
    with subprocess.Popen(words, cwd=tmp_path, env=environment()) as process:
        wait_until((tmp_path / "out").exists)
        process.kill()
    assert len(json.loads((tmp_path / "out").read_text())["results"][0]["times"]) > 1
    assert json.loads((tmp_path / "saved").read_text())["caveats"][0]["kind"] == "incomplete"


def test_min_benchmarking_time():
    assert 3 <= len(timed("-m", 2, "--min-benchmarking-time", 0.2, "sleep 0.02")[1]["runs"]) <= 10


@pytest.mark.parametrize("words", [["time", "true"], ["time", "-p", "{}", "true"],
                                   ["compare", "--native", "true"]])
def test_a_failure_shows_the_end_of_its_errors(words):
    failing = "seq 9999 >&2; printf 'no %s' model >&2; exit 3"
    done = steady(*(word.format(failing) for word in words), *[failing] * ("{}" not in words))
    assert done.returncode and "no model" in done.stderr and "5000" not in done.stderr


@pytest.mark.parametrize("operator", ["< big", "| wc", ">out", "2>&1", "&& true"])
def test_without_a_shell_an_operator_is_refused(operator):
    assert "without a shell" in refusal("time", "-N", f"echo {operator}")


def test_a_quoted_operator_is_an_argument_and_hooks_keep_their_shell(tmp_path):
    exported("-N", "-p", "echo >made", "test '<' = \\<", cwd=tmp_path)
    assert (tmp_path / "made").exists()


def test_all_commands_get_a_shell_or_none():
    assert steady("time", "-r", 1, "true", "true;").stdout.count("shell") >= 2
    assert "shell" not in steady("time", "-r", 1, "true", "echo").stdout


@needs_engine
def test_a_semicolon_is_no_regression():
    compare("--seeds", 1, "-e", "instructions", "--fail-above", 1, "/bin/true", "/bin/true;")


def test_hyperfine_2():
    assert len(exported("-S", "true | true", "true")) == len(exported("-S", "-w1", "true", ":"))
    assert exported("-S", "bash", "[[ 1 ]]")[0]["command"] == "[[ 1 ]]"
    result, = exported(
        "-L", "n", "7", "--env", "SIZE={n}", "-u", "ms", "--metrics", "time_wall_clock:us,time_cpu",
        '[ "$SIZE" = 7 ]')
    assert result["measurements"][0]["time_wall_clock"] == {
        "value": result["times"][0], "unit": "second"}
    assert result["summary"]["memory_peak_resident"]["max"] == result["memory_usage_byte"][0]


@needs_engine
def test_exports_keep_small_counts_and_distinct_names(tmp_path):
    steady("compare", "--seeds", 1, "-e", "instructions,duration_time", "--machine", "mine",
           "--export-lnt", "lnt", "--export-github", "github", "--export-bencher-v1", "bencher",
           "true", "echo", cwd=tmp_path)
    lnt, github, bencher = (
        json.loads((tmp_path / name).read_text()) for name in ("lnt", "github", "bencher"))
    assert lnt["machine"]["name"] == "mine"
    assert min(test["execution_time"][0] for test in lnt["tests"]) > 10_000
    assert len({series["name"] for series in github}) == 4
    assert bencher["true"][0]["measures"]["instructions"]["value"] == github[0]["value"]
