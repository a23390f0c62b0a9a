"""steady compare, and steady link."""

import json
import os
import shutil
import signal
import subprocess
import time

import pytest

from comparing import build, compare, refusal
from harness import STEADY, TESTS, environment, needs_engine, run, steady


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """Two programs, of which the second does 0.1% more."""
    directory = tmp_path_factory.mktemp("planted")
    return (build(directory, "planted", name="a"),
            build(directory, "planted", "-DEXTRA=1000", name="b"))


@needs_engine
class TestExact:
    def test_a_planted_regression_fails_and_is_named(self, planted):
        done = steady("compare", "--fail-above", "0.05", *planted)
        assert done.returncode == 1
        assert "planted_work" in done.stdout and "usual_work" not in done.stdout
        assert done.stdout.splitlines()[-1].startswith("B is slower than A: +0.09")
        assert "\x1b" not in done.stdout and done.stderr == ""

    def test_the_limit_and_the_direction_decide(self, planted):
        slower = compare("--fail-above", "0.2%", *planted)
        assert (slower["verdict"], slower["over_limit"]) == ("slower", False)
        assert slower["differences"] == ["program", "arguments"]
        event, (function,) = slower["events"][0], slower["functions"]
        assert function["b"] - function["a"] == pytest.approx(
            event["b"]["value"] - event["a"]["value"], abs=20
        )
        assert compare("--fail-above", 0, *reversed(planted))["verdict"] == "faster"

    def test_a_threaded_program_equals_itself(self, tmp_path):
        program = build(tmp_path, "spinning")
        result = compare("--fail-above", "0", program, program)
        assert result["verdict"] == "no difference" and result["warnings"] == []
        for event in result["events"]:
            assert event["a"]["spread"] > 0.001 and event["low"] == event["high"] == 0

    def test_a_relinked_address_hash_is_not_slower(self, tmp_path):
        build(tmp_path, "address_hash", name="a")
        build(tmp_path, "address_hash", "-DUNUSED", name="b")
        result = compare("--fail-above", 1, "--portable", "./a", "./b", cwd=tmp_path)
        event = result["events"][0]
        assert result["verdict"] == "moved"
        assert len(event["seeds"]) == 48
        assert any(b > a * 1.02 for a, b in zip(event["a"]["samples"], event["b"]["samples"]))

    def test_jobs_change_nothing(self, tmp_path):
        a = build(tmp_path, "address_hash", name="a")
        words = ("--seed", 7, "--max-seeds", 12, a, build(tmp_path, "spinning"))
        alone = compare(*words)
        assert alone == compare("-j", 4, *words)
        assert alone["events"][0]["seeds"][:2] == [7, 8]

    def test_the_first_failure_is_reported_whichever_ends_first(self):
        late = "i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done; exit 3"
        alone, together = (steady("compare", "-j", jobs, late, "exit 4") for jobs in (1, 4))
        assert "status 3" in alone.stderr and together.stderr == alone.stderr

    def test_work_sized_by_the_clock_is_noticed(self, tmp_path):
        program = build(tmp_path, "clocked")
        (warning,) = compare("--seeds", 2, f"{program} fixed", program)["warnings"]
        assert warning.startswith("B: the program sizes its work by the clock")

    def test_each_side_is_built_for_each_seed(self, tmp_path):
        result = compare(
            "--seeds", 2, "--seed", 5, "--build", "echo a{seed} >> log", "--build",
            "echo b{seed} >> log", "--prepare", "printf . >> runs", "true", "true", cwd=tmp_path,
        )
        assert result["sample"] == "layout"
        assert (tmp_path / "log").read_text().split() == ["a5", "b5", "a5", "b5", "a6", "b6"]
        assert (tmp_path / "runs").read_text() == "." * 6

    def test_every_run_gets_the_same_input(self):
        result = compare("--seeds", 2, "grep -q needle", "grep -q needle", input="hay\nneedle\n")
        assert result["verdict"] == "no difference"

    def test_a_cache_made_by_the_first_run_is_no_difference(self, tmp_path, planted):
        command = f"test -e cache || {{ {planted[0]}; : > cache; }}"
        event = compare("--seeds", 2, command, command, cwd=tmp_path)["events"][0]
        assert event["a"]["samples"] == event["b"]["samples"]

    def test_runs_that_do_not_repeat_are_noticed(self, tmp_path):
        result = compare("--seeds", 2, "--write", ".", "true", "seq 100 >> log; wc -w log",
                         cwd=tmp_path)
        assert any("gave another count" in warning for warning in result["warnings"])

    def test_an_interrupt_leaves_no_report(self, tmp_path):
        words = ["compare", "--write", ".", "--html", "r.html", "true",
                 ": > started; while :; do :; done"]
        with subprocess.Popen([STEADY, *words], cwd=tmp_path, env=environment(),
                              stdin=subprocess.DEVNULL) as process:
            deadline = time.monotonic() + 60
            while not (tmp_path / "started").exists() and time.monotonic() < deadline:
                time.sleep(0.02)
            process.terminate()
            assert process.wait(60) == -signal.SIGTERM
        assert [path.name for path in tmp_path.iterdir()] == ["started"]


@pytest.mark.parametrize("mode", [pytest.param((), marks=needs_engine), ("--native",)])
@pytest.mark.parametrize("words, status, message", [
    (("true", "false"), 125, "B failed with status 1"),
    (("sh -c 'kill -9 $$'", "true"), 125, "A failed with status 137"),
    (("true", "no-such-program"), 127, "no-such-program"),
    (("--timeout", "200ms", "while :; do :; done", "while :; do :; done"), 124, "timed out"),
    (("--build", "echo oops; false", "true", "true"), 125, "echo oops; false\noops"),
    (("--input", "absent", "true", "true"), 125, "'absent': No such file"),
])
def test_a_failure_is_an_error_and_never_a_win(mode, words, status, message):
    assert message in refusal("compare", *mode, *words, status=status)


@pytest.mark.parametrize("words, message", [
    (("true",), "there must be two commands"),
    (("-e", "ref-cycles", "true", "true"), "'ref-cycles' has no exact count"),
    (("--native", "--portable", "true", "true"), "--portable is for exact counts"),
    (("--pin", "0", "true", "true"), "--pin goes with --native"),
    (("--fail-above", "much", "true", "true"), "needs a percentage"),
    (("--html", "absent/r.html", "true", "true"), "cannot write 'absent/r.html'"),
    (("a.json", "true"), "give two commands or two results"),
    (("a.json", "b.json"), "cannot read 'a.json'"),
    (("--seeds", "3", "a.json", "b.json"), "--seeds is for measuring"),
])
def test_bad_usage(words, message):
    assert message in refusal("compare", *words)


@pytest.mark.slow
class TestNative:
    def test_a_real_change_is_found_and_fails(self):
        result = compare("--native", "--fail-above", 10, "true", "sleep 0.2", status=1)
        assert result["verdict"] == "slower"
        assert [event["verdict"] for event in result["events"]] == ["slower", None, None]

    def test_order_is_balanced(self, tmp_path):
        result = compare("--native", "--runs", 12, "-w", 0, "printf a >> log", "printf b >> log",
                         cwd=tmp_path)
        log = (tmp_path / "log").read_text()
        assert {log[at:at + 4] for at in range(0, 24, 4)} == {"abba", "baab"}
        assert result["events"][0]["seeds"] == list(range(12))

    def test_layouts_are_the_samples(self, tmp_path):
        """Both builds write one file, so each side must run while its own is there."""
        result = compare(
            "--native", "--seeds", 3, "--runs", 2, "--build", "echo a{seed} > built", "--build",
            "echo b{seed} > built", "grep a{seed} built >> log", "grep b{seed} built >> log",
            cwd=tmp_path,
        )
        assert (result["sample"], len(result["events"][0]["a"]["samples"])) == ("layout", 3)
        assert len((tmp_path / "log").read_text().split()) == 3 * 2 * (1 + 2)

    def test_another_event_can_be_judged(self):
        hungry = "dd if=/dev/zero of=/dev/null bs=20M count=1"
        event = compare("--native", "-e", "peak-memory", "true", hungry)["events"][0]
        assert (event["name"], event["verdict"]) == ("peak-memory", "slower")


def save(path, counts, kind="exact", seeds=None, status=0, **more):
    name = "instructions" if kind == "exact" else "duration_time"
    runs = [{"seed": seed, "exit_status": status, "counts": {name: count}}
            for seed, count in zip(seeds or range(len(counts)), counts)]
    path.write_text(json.dumps({
        "format": "steady-result", "version": 1, "kind": kind, "model": 1, "command": path.stem,
        "events": [{"name": name}], "runs": runs, "caveats": [], **more,
    }))
    return path


class TestSaved:
    @needs_engine
    def test_results_of_stat(self, tmp_path, planted):
        for name, program in zip("ab", planted):
            steady("stat", "-r", 2, "--save", tmp_path / name, "--", program, env={"MODE": name})
        result = compare("--fail-above", 0.05, tmp_path / "a", tmp_path / "b", status=1)
        assert result["differences"] == ["program", "arguments", "env:MODE"]
        assert "one seed" in result["warnings"][0]

    def test_model_and_cpu_are_named(self, tmp_path):
        result = compare(save(tmp_path / "a", [9], settings={"cpu": "v3"}),
                         save(tmp_path / "b", [9], settings={"cpu": "v2"}, model=2))
        assert result["differences"] == ["model (1, then 2)", "cpu (v3, then v2)"]

    def test_runs_pair_by_seed(self, tmp_path):
        a = save(tmp_path / "a", [1000000, 5000000, 9000000])
        b = save(tmp_path / "b", [9900000, 1100000, 7], seeds=[2, 0, 8])
        event = compare(a, b)["events"][0]
        assert [event["low"], event["high"]] == pytest.approx([0.1, 0.1])
        assert compare(a, save(tmp_path / "c", [7], seeds=[8]))["verdict"] == "unclear"

    def test_timings_are_not_paired(self, tmp_path):
        a = save(tmp_path / "a", range(1000, 1010), "native")
        result = compare(a, save(tmp_path / "b", range(1100, 1120), "native"))
        assert (result["verdict"], result["events"][0]["seeds"]) == ("slower", None)
        assert compare(a, save(tmp_path / "c", [5000], "native"))["verdict"] == "unclear"

    def test_unsound_results_are_refused(self, tmp_path):
        a, b = save(tmp_path / "a", [100]), tmp_path / "b"
        assert "failed with status 3" in refusal("compare", a, save(b, [1], status=3))
        unfinished = [{"kind": "unfinished", "text": ""}]
        assert "did not finish" in refusal("compare", a, save(b, [1], caveats=unfinished))
        assert "the other timings" in refusal("compare", a, save(b, [1], "native"))
        assert "no counts of 'instructions'" in refusal("compare", a, save(b, ["not counted"]))


def function_order(program):
    return [line.split()[2] for line in run("nm", "-n", program).stdout.splitlines()
            if " part_" in line]


@pytest.mark.slow
class TestLink:
    @pytest.mark.parametrize("linker", ["bfd", "lld", "mold"])
    def test_a_seed_picks_the_order(self, tmp_path, linker):
        if not shutil.which(f"ld.{linker}"):
            pytest.skip(f"needs {linker}")
        texts = [f"int part_{n}(void) {{ return {n}; }}\n" for n in range(8)]
        texts = texts if linker == "bfd" else ["".join(texts)]
        for index, text in enumerate([*texts, "int part_0(void); int main() { return part_0(); }"]):
            (tmp_path / f"{index}.c").write_text(text)
        sources = [f"{index}.c" for index in range(len(texts) + 1)]
        assert steady("link", "--", "cc", "-c", *sources, cwd=tmp_path).stderr == ""
        orders = []
        for seed in (0, 0, 1, 2):
            done = steady("link", "--seed", seed, "--", "cc", f"-fuse-ld={linker}", "-o", "out.o",
                          *(source[:-1] + "o" for source in sources), "-lm", cwd=tmp_path)
            assert (done.returncode, done.stderr) == (0, "")
            assert run(tmp_path / "out.o").returncode == 0
            orders.append(tuple(function_order(tmp_path / "out.o")))
        assert orders[0] == orders[1] and len(set(orders)) == 3 and len(orders[0]) == 8

    def test_no_object_crosses_a_library(self):
        for seed in range(8):
            done = steady("link", "--seed", seed, "echo", "crt1.o", "a.o", "b.o", "x.a", "c.o")
            assert done.stdout in ("crt1.o a.o b.o x.a c.o\n", "crt1.o b.o a.o x.a c.o\n")

    def test_nothing_to_reorder_is_said(self, tmp_path):
        source = TESTS / "commands/compared/planted.c"
        done = steady("link", "--", "cc", "-fuse-ld=bfd", source, "-o", tmp_path / "a")
        assert done.returncode == 0 and "add -fuse-ld=lld" in done.stderr

    def test_the_status_is_the_commands(self):
        assert "absent.c" in refusal("link", "--", "cc", "-c", "absent.c", status=1)
        assert "no-such-cc" in refusal("link", "--", "no-such-cc", status=127)


@needs_engine
def test_an_input_pipe_outlasts_a_hook():
    line = '"$0" compare --seeds 1 --input <(seq 7) -p true --show-output "wc -l" "wc -l"'
    assert set(run("bash", "-c", line, STEADY).stderr.split()) == {"7"}


def test_native_runs_refuse_an_input_pipe():
    for words in (["time", "cat"], ["compare", "--native", "cat", "cat"]):
        assert "only the first run" in refusal(*words, "--input", "/dev/stdin", input="text")


@needs_engine
def test_saved_runs_that_differ_are_named(tmp_path):
    steady("stat", "-r2", "--write", ".", "--save", "a.json", "[ -e flag ] || touch flag",
           cwd=tmp_path)
    assert "the saved runs differ" in compare("a.json", "a.json", cwd=tmp_path)["warnings"][0]


@needs_engine
def test_files_are_written_though_the_reader_has_left(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    steady("compare", "--seeds=1", "--export-json", tmp_path / "out", "true", "true", stdout=writer)
    os.close(writer)
    assert json.loads((tmp_path / "out").read_text())["comparisons"]
