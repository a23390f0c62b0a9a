"""What a check must not pass, and what it must not fail."""

import json
import subprocess

import pytest
import yaml

from comparing import build, compare, judged, refusal
from harness import STEADY, environment, needs_engine, run, steady

pytestmark = needs_engine

LOOP = "volatile long s; static void spin(long n) { for (long i = 0; i < n; i++) s += i; }\n"


class Gate:
    def __init__(self, directory):
        self.directory = directory

    def suite(self, **benchmark):
        suite = {"benchmarks": [{"name": "a", "command": "./a", **benchmark}]}
        (self.directory / "steady.yaml").write_text(json.dumps(suite))

    def build(self, body, *flags, more="", output="a"):
        text = f"#include <stdio.h>\n#include <time.h>\n{LOOP}{more}\nint main() {{ {body}; }}"
        run("cc", "-O1", "-xc", "-", *flags, "-o", output, input=text, cwd=self.directory,
            check=True)

    def check(self, *words, status=0, **options):
        return judged("check", *words, status=status, cwd=self.directory, **options)[0]


@pytest.fixture
def gate(tmp_path):
    gate = Gate(tmp_path)
    gate.suite()
    return gate


@pytest.mark.parametrize("printed, status", [
    ('"%ld", s', 2), ('"took %ld us", clock()', 0), ('"%ld in %ld us", s, clock()', 2),
    ('"at %p", &s', 0), ('s < 1e9 ? "gave up" : "done"', 2),
])
def test_another_answer_is_flagged_but_not_another_time(gate, printed, status):
    gate.build(f"spin(1000000); printf({printed})")
    gate.check("--update")
    gate.build(f"spin(10); printf({printed})")
    result = gate.check(status=status)
    assert result["verdict"] == ("changed" if status else "faster")
    assert "--update" in result["advice"][0]
    assert gate.check("--allow", "output")["verdict"] == "faster"


@pytest.mark.parametrize("change", [
    {"command": "./a 1"}, {"env": {"A": 1}}, {"cores": 2}, {"function": "main"},
    {"input": "a"}, {"prepare": "true"},
])
def test_a_redefined_benchmark_gets_no_verdict(gate, change):
    gate.build("spin(1000)")
    gate.check("--update")
    gate.suite(**change)
    result = gate.check(status=2)
    assert (result["verdict"], result["doubts"]) == ("changed", ["redefined"])


def test_every_event_is_compared_limited_and_explained(gate):
    body = "for (long i = 0; i < 200000; i++) s += big[i * stride % sizeof big]"
    gate.build(body, more="volatile char big[1 << 24]; volatile long stride = 1;")
    gate.suite(events="instructions,estimated-cycles")
    gate.check("--update")
    assert gate.check("-e", "branches", status=2)["verdict"] == "added"
    gate.build(body, more="volatile char big[1 << 24]; volatile long stride = 4096;")
    result = gate.check(status=1)
    assert (result["verdict"], result["functions_event"]) == ("slower", "estimated-cycles")
    assert result["functions"][0]["name"] == "main"
    gate.suite(events="instructions,estimated-cycles", **{"fail-above": {"estimated-cycles": 1e5}})
    assert [event["limit"] for event in gate.check()["events"]] == [0.01, 1000]
    gate.check("--fail-above", 1, status=1)
    assert "unknown event" in refusal("check", "--fail-above", "cyclez=1", cwd=gate.directory)


def test_strict_mode_fails_a_gain_too(gate):
    gate.build("spin(100000)")
    gate.check("--update")
    gate.check("--strict")
    gate.build("spin(99999)")
    gate.check()
    assert gate.check("--strict", status=1)["verdict"] == "faster"


def test_a_new_spread_outruns_the_baselines_seeds(gate):
    gate.build("spin(100000)")
    gate.check("--update")
    gate.build("spin(100000 + (1000 << (unsigned long)&s * 0x9e3779b97f4a7c15 % 11))")
    assert gate.check("--seeds", 3, status=2)["verdict"] == "unclear"
    assert len(gate.check("--max-seeds", 200, status=1)["events"][0]["b"]["samples"]) > 6


def test_the_library_path_is_kept_and_the_library_named(gate, tmp_path):
    (tmp_path / "installed").mkdir()
    for output in ("libw.so", "installed/libw.so"):
        gate.build("spin(1000)", "-Dmain=work", "-shared", "-fPIC", output=output)
    gate.build("work()", "-L.", "-lw", f"-Wl,-rpath,{tmp_path}/installed", more="int work();")
    path = {"LD_LIBRARY_PATH": tmp_path}
    gate.check("--update", env=path)
    gate.build("spin(100000)", "-Dmain=work", "-shared", "-fPIC", output="libw.so")
    assert gate.check(status=1, env=path)["differences"] == ["file:libw.so"]
    assert gate.check(status=2)["doubts"] == ["redefined"]


def test_the_projects_file_is_named_among_many(gate, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    for n in range(70):
        (elsewhere / str(n)).write_text("text")
    gate.suite(command=f"cat {elsewhere}/* data | sort >/dev/null", seeds=1)
    (gate.directory / "data").write_text("line\n")
    gate.check("--update")
    (gate.directory / "data").write_text("line\n" * 10000)
    assert gate.check(status=1)["differences"] == ["file:data"]


def test_make_rebuilds_an_edited_source(gate):
    gate.suite(command="make -s", seeds=1)
    (gate.directory / "Makefile").write_text("run: b\n\t./b\nb: b.c\n\tcc -O1 -o b b.c\n")
    (gate.directory / "b.c").write_text(LOOP + "int main() { spin(1000); }")
    run("make", cwd=gate.directory, check=True)
    gate.check("--update")
    (gate.directory / "b.c").write_text(LOOP + "int main() { spin(10000000); }")
    assert gate.check(status=1)["verdict"] == "slower"


def test_two_commands_do_not_see_that_their_output_is_unwanted(tmp_path):
    (tmp_path / "numbers").write_text("".join(f"{n}\n" for n in range(200000)))
    result = compare("--seeds=1", "grep 1 numbers", "grep -m1 1 numbers", cwd=tmp_path)
    assert result["events"][0]["change"] < -0.9


def test_saved_results_name_the_file_that_differs(tmp_path):
    for name, lines in (("a.json", 1), ("b.json", 1000)):
        (tmp_path / "data").write_text("line\n" * lines)
        steady("stat", "--save", name, "sort data", cwd=tmp_path)
    assert compare("a.json", "b.json", cwd=tmp_path)["differences"] == ["file:data"]


def test_scratch_files_go_where_tmpdir_says(tmp_path):
    words = ("compare", "--seeds=1", "--prepare=true", "true", "true")
    assert f"in '{tmp_path}/absent'" in refusal(*words, env={"TMPDIR": tmp_path / "absent"})
    assert steady(*words, env={"TMPDIR": tmp_path}).returncode == 0


def test_a_limit_or_a_direction_is_never_idle(gate):
    gate.build('puts("rate: 5")')
    gate.suite(**{"fail-above": {"syscalls": 0}})
    assert [event["name"] for event in gate.check("--update")["events"]] == [
        "instructions", "duration_time", "syscalls"]
    gate.suite(metrics={"rate": "rate"}, **{"higher-is-better": "rat"})
    assert "'rat', which is no metric" in refusal("check", cwd=gate.directory)


def test_fewer_entries_are_not_a_gain(gate):
    part = "__attribute__((noinline)) void part(void) { spin(1000); }"
    gate.build("for (int i = 0; i < 100; i++) part()", more=part, output="old")
    gate.build("part(); spin(900000)", more=part, output="new")
    result = compare("--function", "part", "./old", "./new", cwd=gate.directory)
    assert result["verdict"] == "changed" and "entered 100 times" in result["advice"][0]


@pytest.mark.parametrize("flags", [("-no-pie",), ("-no-pie", "-fno-pie"), ("-pie",)])
def test_code_that_only_moved_gets_no_verdict(tmp_path, flags):
    build(tmp_path, "address_hash", "-fno-toplevel-reorder", *flags, name="a")
    build(tmp_path, "address_hash", "-fno-toplevel-reorder", *flags, "-DUNUSED", name="b")
    assert compare("--fail-above", 0.1, "./a", "./b", cwd=tmp_path)["verdict"] == "moved"


@pytest.mark.parametrize("flags", [("-no-pie", "-fno-pie"), ("-no-pie", "-fno-pie", "-s"), ()])
@pytest.mark.parametrize("more, body", [
    ("", "spin(N)"), ("long n = N;", "spin(n)"), ("#include <stdlib.h>", "spin(atol(TEXT))"),
    ("const long t[] = {1, 2, N}; volatile int i = 3;", "spin(t[i - 1])"),
    ("volatile double one = 1;", "spin(one * N)"),
])
def test_a_change_beside_a_move_is_still_one(gate, flags, more, body):
    """The numbers are also addresses in a program that is not position-independent."""
    for output, n, pad in (("old", 4202500, 1), ("new", 4210700, 200)):
        gate.build(body, *flags, f"-DN={n}", f'-DTEXT="{n}"', output=output,
                   more=f'{more}\nvoid unused(void) {{ asm(".skip {pad}, 0x90"); }}')
    result = compare("--fail-above", 0.1, "--seeds", 1, "./old", "./new", cwd=gate.directory,
                     status=1)
    assert result["verdict"] == "slower"


def test_metrics(gate):
    gate.suite(metrics={"nodes": r"visited (\d+)", "rate": "rate"}, **{"higher-is-better": "rate"})
    gate.build('puts("visited 7\\nvisited 1,000 nodes; rate: 0.25")')
    assert [event["b"]["value"] for event in gate.check("--update")["events"][2:]] == [1000, 0.25]
    for printed, status in [("900 nodes; rate: 10.5", 0), ("1,100 nodes; rate: 0.25", 1),
                            ("1,000 nodes; rate: 0.2", 1), ("1,000 nodes", 125),
                            ("1,000 nodes; rate: 0,25", 125)]:
        gate.build(f'puts("visited 7\\nvisited {printed}")')
        gate.check(status=status)


def test_a_matrix_and_merges(tmp_path):
    (tmp_path / "steady.yaml").write_text("""\
seeds: 1
matrix: {word: ["it's", two words]}
env: &shared {A: 1}
benchmarks:
  - &first {name: 'n{n}', matrix: {n: [1, 2]}, command: [printf, '<%s>', '{word}{n}']}
  - &second {name: env, matrix: {word: [x]}, env: {<<: *shared, B: 2}, command: 'echo "<$A$B>"'}
  - {<<: [*second, *first], name: both}
""")
    done = steady("check", "--update", "--show-output", "--export-json", "-", cwd=tmp_path)
    assert [item["name"] for item in json.loads(done.stdout)["comparisons"]] == [
        "n1/word=it's", "n2/word=it's", "n1/word=two words", "n2/word=two words", "env/word=x",
        "both/word=x"]
    assert all(text in done.stderr for text in ("<it's2>", "<two words1>", "<12>"))


def test_updates_at_once_lose_nothing(tmp_path):
    (tmp_path / "steady.yaml").write_text(
        "matrix: {n: [1, 2, 3]}\nbenchmarks: [{name: '{n}', command: seq 100000}]")
    updates = [subprocess.Popen([STEADY, "check", "--update", "--filter", name], cwd=tmp_path,
                                env=environment()) for name in "123"]
    assert [update.wait() for update in updates] == [0, 0, 0]
    assert len(yaml.safe_load((tmp_path / "steady.baseline.yaml").read_text())["benchmarks"]) == 3


def test_two_large_baselines_fit_a_comment_with_failures_first(tmp_path):
    for name, extra in (("a.yaml", 0), ("b.yaml", 1)):
        (tmp_path / name).write_text("format: steady-baseline\nversion: 1\nmodel: 1\nbenchmarks:\n"
                                     + "".join(f"""\
- {{name: benchmark {n}, command: x, first-seed: 0, functions: {{f: {10000 + extra * n}}},
   counts: {{instructions: [{10000 + extra * n}]}}}}
""" for n in range(1000)) + "complete: true\n")
    done = steady("compare", "--fail-above", 1, "a.yaml", "b.yaml", "--export-markdown", "-",
                  cwd=tmp_path)
    assert done.returncode == 1 and 30000 < len(done.stdout.encode()) < 65536
    assert done.stdout.startswith("**FAILED: 899 above the limit.")
    assert done.stdout.splitlines()[4].startswith("| `benchmark 999`")


def test_a_talkative_program_needs_no_disk():
    talk = "head -c 300000000 /dev/zero >&2"
    done = run("prlimit", "--fsize=290000000", STEADY, "compare", "--seeds=1", talk, talk)
    assert done.returncode == 0 and "Warning" not in done.stdout, done.stderr


def test_reports_are_utf_8(tmp_path):
    steady("compare", "--seeds=1", "--html=page", "--export-markdown=text", "true caf\udce9",
           "true", cwd=tmp_path)
    assert all("caf?" in (tmp_path / name).read_text("utf-8") for name in ("page", "text"))


def test_a_result_cannot_take_much_more_memory_than_its_size(tmp_path):
    (tmp_path / "r.json").write_text('{"x":[' + "{}," * 1000000 + "{}]}")
    assert "too much memory" in refusal("compare", "r.json", "r.json", cwd=tmp_path)
