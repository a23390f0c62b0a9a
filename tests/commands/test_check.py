"""steady check: suites, baselines and shards."""

import shutil

import pytest
import yaml

from comparing import build, judged, refusal
from harness import ROOT, STEADY, TESTS, environment, needs, needs_engine, run, steady

pytestmark = needs_engine

SUITE = """\
seeds: 2
benchmarks:
  - name: work
    command: ./planted
  - name: echo
    command: echo 'two words'
    fail-above: 1%
"""


class Project:
    def __init__(self, directory):
        self.directory = directory
        self.suite = directory / "steady.yaml"
        self.baseline = directory / "steady.baseline.yaml"

    def check(self, *words, status=0):
        """The comparisons, by name."""
        return {item["name"]: item
                for item in judged("check", *words, status=status, cwd=self.directory)}

    def verdicts(self, *words, status=0):
        return {name: item["verdict"] for name, item in self.check(*words, status=status).items()}

    def refusal(self, *words):
        return refusal("check", *words, cwd=self.directory)

    def plant(self, extra):
        build(self.directory, "planted", f"-DEXTRA={extra}")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("original"))
    project.suite.write_text(SUITE)
    project.plant(0)
    assert project.verdicts("--update") == {"work": "added", "echo": "added"}
    return project


@pytest.fixture
def project(original, tmp_path):
    """A checkout, elsewhere, of a project with a baseline."""
    return Project(shutil.copytree(original.directory, tmp_path / "other checkout"))


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_counts_do_not_depend_on_the_checkout(project):
    before = project.baseline.read_bytes()
    for item in judged("check", project.suite, "--fail-above", 0, cwd="/", env={"EXTRA": "1"}):
        assert item["events"][0]["a"] == item["events"][0]["b"]
    for jobs in (1, 2):
        project.check("--update", "-j", jobs)
        assert project.baseline.read_bytes() == before


@pytest.mark.parametrize("flags", [[], ["-j", 4]])
def test_a_benchmark_that_writes_never_runs_beside_itself(project, flags):
    project.suite.write_text(
        "benchmarks: [{name: a, write: ., command: mkdir lock && ./planted && rmdir lock}]")
    assert steady("check", "--update", *flags, cwd=project.directory).returncode == 0


def test_a_regression_fails_above_its_limit_and_is_named(project):
    project.plant(1000)
    assert project.verdicts() == {"work": "slower", "echo": "no difference"}
    done = steady("check", "--fail-above", 0.05, cwd=project.directory)
    assert done.returncode == 1 and "planted_work" in done.stdout
    assert done.stdout.splitlines()[-1].startswith("FAILED: 1 above the limit. 2 benchmarks")
    project.plant(15000)
    assert project.check(status=1)["work"]["functions"][0]["name"] == "planted_work"
    project.check("--update")
    assert project.verdicts()["work"] == "no difference"


def test_added_removed_and_failed(project):
    before = project.baseline.read_bytes()
    edit(project.suite, "name: echo", "name: say")
    assert project.verdicts(status=2) == {
        "work": "no difference", "say": "added", "echo": "removed"}
    project.check("--allow", "added,removed")
    edit(project.suite, "./planted", "ls absent")
    failed = project.check("--update", status=125)["work"]
    assert failed["verdict"] == "failed" and "No such file" in failed["failure"]
    assert project.baseline.read_bytes() == before
    assert len(list(project.directory.iterdir())) == 3


def test_a_filter_updates_only_its_benchmarks(project):
    before = yaml.safe_load(project.baseline.read_text())["benchmarks"]
    project.plant(1000)
    assert project.verdicts("--update", "--filter", "w*") == {"work": "slower"}
    after = yaml.safe_load(project.baseline.read_text())["benchmarks"]
    assert after[0] == before[0] and after[1]["counts"] != before[1]["counts"]
    assert "no benchmark's name matches" in project.refusal("--filter", "z*")


def test_settings_reach_the_run(project):
    (project.directory / "text").write_text("needle\n")
    project.suite.write_text("""\
seeds: 1
env: {A: 1, B: 1}
benchmarks:
  - {name: env, env: [B=2], command: 'test $A$B = 12'}
  - {name: input, input: text, command: grep -q needle}
  - {name: prepare, prepare: touch made, command: rm made}
  - {name: build, build: 'touch built{seed}', command: 'ls built{seed}', seed: 3}
  - &part {name: function, function: usual_work, command: ./planted, events: 'branches, syscalls'}
  - {<<: *part, name: merged, events: [syscalls]}
  - {name: only, only: planted, command: ls; ./planted, portable: no}
""")
    results = project.check("--update", "-j", 3)
    branches, syscalls = (event["b"]["value"] for event in results["function"]["events"])
    assert branches >= 1000000 and syscalls == 0
    assert [event["name"] for event in results["merged"]["events"]] == ["syscalls"]
    assert (project.directory / "built3").exists()
    assert set(project.verdicts().values()) == {"no difference"}


def test_a_noisy_benchmark_gets_more_seeds_and_passes_after_a_relink(project):
    project.suite.write_text("benchmarks: [{name: hash, command: ./address_hash}]")
    build(project.directory, "address_hash")
    assert len(project.check("--update")["hash"]["events"][0]["b"]["samples"]) == 48
    assert len(project.check()["hash"]["events"][0]["seeds"]) == 6
    build(project.directory, "address_hash", "-DUNUSED")
    assert project.verdicts()["hash"] == "moved"


def test_changed_settings_are_named(project):
    words = ("--cpu", "v2", "--env", "X=1", "-e", "instructions,syscalls", "--filter", "work")
    work = project.check(*words, status=2)["work"]
    assert work["differences"] == ["cpu (v3, then v2)", "env:X"]
    assert "its 'cpu' changed" in work["advice"][0]
    work = project.check(*words, "--allow", "redefined", status=2)["work"]
    assert "the baseline has no 'syscalls'" in work["advice"][-1]


@pytest.mark.parametrize("retyped", [
    SUITE.replace("\n", "\r\n").encode("utf-8-sig"),
    SUITE.encode("utf-16"),
    ("# A comment\n---\n" + SUITE.replace("1%", "1  # percent") + "---\n").encode(),
    SUITE.replace("echo 'two words'", "[echo, two words]").replace("1%", "'1 %'").encode(),
    SUITE.replace("echo 'two", ">\n      echo\n      'two").encode(),
])
def test_suites_as_people_type_them(project, retyped):
    expected = project.check("--filter", "echo")
    project.suite.write_bytes(retyped)
    project.baseline.write_text(project.baseline.read_text(), "utf-8-sig", newline="\r\n")
    assert project.check("--filter", "echo") == expected


@pytest.mark.parametrize("old, new, message", [
    ("fail-above", "fail_above", "line 7: unknown key 'fail_above'"),
    ("name: echo", "name: work", "line 5: the name 'work' is repeated from line 3"),
    ("fail-above: 1%", "command: x", "line 7: the key 'command' is repeated"),
    ("1%", "1,5%", "line 7: fail-above needs a percentage"),
    ("1%", "", "line 7: 'fail-above' has no value"),
    ("fail-above: 1%", "events: ref-cycles", "line 7: 'ref-cycles' has no exact count"),
    ("fail-above: 1%", "timeout: 30", "line 7: timeout needs a unit"),
    ("fail-above: 1%", "cpu: v9", "line 7: --cpu takes"),
    ("    command: ./planted\n", "", "line 3: 'work' has no command"),
    ("words'", "words", "line 6: a quote is not closed"),
    ("    command: ./", "\tcommand: ./", "line 4: found a tab"),
    ("  - name: work", "\t- name: work", "use spaces, not tabs"),
    ("two", "tw\udce9", "line 6: invalid trailing UTF-8"),
    (SUITE, "", "line 1: the file is empty"),
    (SUITE, "- name: a", "line 1: a suite starts with 'benchmarks:'"),
    (SUITE, "benchmarks: [&a {<<: *a}]", "'<<' goes more than 8 deep"),
    pytest.param(SUITE, "[" * 500000, "nested more than 16 deep", id="deep"),
    pytest.param("seeds", "#" * 2**20 + "\nseeds", "a suite is at most 1 MiB", id="large"),
])
def test_a_bad_suite_is_named_with_its_line(project, old, new, message):
    project.suite.write_text(SUITE.replace(old, new), errors="surrogateescape")
    assert message in project.refusal()


@pytest.mark.parametrize("old, new, message", [
    ("instructions: [", "instructions: [x", "line 10: a count should be a whole number"),
    ("  first-seed", "<<<<<<< HEAD\n  first-seed", "line 8"),
    ("name: work", "name: echo", "the name 'echo' is repeated"),
    ("complete: true\n", "", "the file is cut short"),
    ("version: 1", "version: 2", "line 3: its format is version 2, which needs a newer steady"),
    ("model: 2", "model: 0", "run 'steady check --update' on a commit that passed"),
])
def test_an_unusable_baseline_says_why_and_can_be_rewritten(project, old, new, message):
    before = project.baseline.read_bytes()
    edit(project.baseline, old, new)
    assert message in project.refusal()
    assert message in project.refusal("--update", "--filter", "work")
    project.check("--update")
    assert project.baseline.read_bytes() == before


def test_other_files_are_not_taken_for_baselines(project):
    assert "format: steady-baseline" in project.refusal("--update", "--baseline", "steady.yaml")
    assert project.suite.read_text() == SUITE
    assert "'steady check --update' writes it" in project.refusal("--baseline", "absent")


def test_version_1_is_read_for_ever(project):
    shutil.copy(TESTS / "samples/version-1.baseline.yaml", project.baseline)
    model = steady("--version").stdout.split()[-1].rstrip(")")
    edit(project.baseline, "model: 1", f"later-key: 1\nmodel: {model}")
    edit(project.suite, "name: work", "name: parse")
    results = project.check(status=2)
    assert results["parse"]["events"][0]["a"]["samples"] == [12102428, 12102428]
    assert results["parse"]["functions"][0] == {"name": "work", "a": 12000005, "b": 0}
    assert results["clock: 10 ms"]["verdict"] == "removed"


def test_an_older_model_opens_and_asks_for_an_update(project):
    old = TESTS / "samples/version-1.baseline.yaml"
    assert "run 'steady check --update'" in project.refusal("--baseline", old)
    assert {item["verdict"] for item in judged("compare", old, old)} == {"no difference"}
    edit(project.baseline, "name: work", "name: parse")
    results = judged("compare", "--fail-above=1", old, project.baseline, status=2)
    (parse,) = (item for item in results if item["name"] == "parse")
    assert parse["verdict"] == "changed" and "check --update" in parse["advice"][0]
    assert parse["events"][0]["a"]["samples"] == [12102428, 12102428]


def test_a_run_does_not_see_the_baseline_and_writes_only_where_it_may(project):
    project.suite.write_text("""\
seeds: 1
benchmarks:
  - {name: hidden, command: test ! -e steady.baseline.yaml}
  - {name: kept, command: touch kept, write: kept}
  - {name: lost, command: 'touch lost; false'}
""")
    results = project.check(status=125)
    assert [name for name, item in results.items() if item["failure"]] == ["lost"]
    assert "discarded (lost)" in results["lost"]["failure"]
    assert (project.directory / "kept").exists() and not (project.directory / "lost").exists()


class TestShards:
    @staticmethod
    def save(project, shard, *words, name=None):
        name = name or f"shard{shard[0]}"
        steady("check", "--shard", shard, "--save", name, *words, cwd=project.directory)
        return name

    def test_a_merged_update_is_an_update(self, project):
        before = project.baseline.read_bytes()
        project.baseline.unlink()
        names = [self.save(project, f"{index}/3", "--update") for index in (3, 1, 2)]
        assert not project.baseline.exists()
        project.check("--update", "--merge", *names)
        assert project.baseline.read_bytes() == before

    def test_a_failure_survives_the_merge(self, project):
        (project.directory / "planted").unlink()
        names = [self.save(project, f"{index}/2") for index in (1, 2)]
        assert project.check("--merge", *names, status=125) == project.check(status=125)

    def test_missing_and_mismatched_shards_are_refused(self, project):
        edit(project.suite, "echo 'two words'", "./planted again")
        one, two = self.save(project, "1/2"), self.save(project, "2/2")
        for words, message in [
            ((one,), "shard 2/2 is missing"),
            ((one, two, one), "are both shard 1/2"),
            ((one, self.save(project, "3/3")), "is one of 3 shards"),
            ((one, self.save(project, "2/2", "--cores", 2, name="x")), "'x' was made with another"),
            ((one, two, "--update"), "was made with another"),
            ((one, "steady.baseline.yaml"), "format: steady-shard"),
        ]:
            assert message in project.refusal("--merge", *words)
        project.plant(1)
        assert "different builds" in project.refusal("--merge", one, self.save(project, "2/2"))

    @pytest.mark.parametrize("words, message", [
        (("--shard", "0/2"), "must be at least 1"),
        (("--shard", "3/2"), "must be at most 2"),
        (("--shard", "1/2", "--update"), "a shard cannot update the baseline"),
        (("--merge",), "--merge needs the files"),
    ])
    def test_bad_usage(self, project, words, message):
        assert message in project.refusal(*words)


class TestExamples:
    path = {"PATH": f"{STEADY.parent}:{environment()['PATH']}"}

    @needs("parallel")
    def test_words_whole_and_through_gnu_parallel(self, tmp_path):
        project = Project(shutil.copytree(ROOT / "examples/words", tmp_path / "words",
                                          ignore=shutil.ignore_patterns("build")))
        assert run("make", cwd=project.directory).returncode == 0
        project.check("--update", "--seeds", 1)
        assert run("make", "-B", "CPPFLAGS=-DBUCKETS=512", cwd=project.directory).returncode == 0
        whole = steady("check", cwd=project.directory)
        assert whole.returncode == 1 and "table_add" in whole.stdout
        run("parallel", "steady check --shard {}/3 --save shard-{}.yaml", ":::", 1, 2, 3,
            cwd=project.directory, env={**self.path, "HOME": tmp_path})
        merged = steady("check", "--merge", *project.directory.glob("shard-*"),
                        cwd=project.directory)
        assert (merged.returncode, merged.stdout) == (1, whole.stdout)

    @needs("ld.lld")
    def test_layout_bias(self):
        done = run(ROOT / "examples/layout-bias/run", env=self.path, timeout=600)
        *single, many = done.stdout.splitlines()
        assert any("B is slower" in line or "B is faster" in line for line in single)
        assert many.startswith(("Many layouts: No difference", "Many layouts: Unclear"))
