"""steady check --against, and steady history."""

import signal
import subprocess
import time

import pytest

from harness import STEADY, environment, needs_engine
from repositories import SUITE, Repository

pytestmark = needs_engine


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path)


def test_two_percent_fails_and_an_unrelated_commit_passes(repository):
    repository.commit("Plant", {"flags": "-DEXTRA=20600"})
    before = repository.snapshot()
    (work,) = repository.against("HEAD~1", status=1)
    assert work["events"][0]["change"] == pytest.approx(0.02, abs=0.001)
    assert work["functions"][0]["name"] == "planted_work"
    assert repository.snapshot() == before and repository.leftovers() == []
    repository.commit("Explain", {"README": "Words"})
    count, time = repository.against("HEAD~1", "--strict")[0]["events"]
    assert (count["a"], time["a"]) == (count["b"], time["b"])


def test_a_cache_inside_the_checkout_stays_out_of_git(repository):
    repository.against("HEAD", "--strict", env={"XDG_CACHE_HOME": repository.path / "cache"})
    assert repository.git("status", "--short") == ""


def test_edits_count_and_a_git_hook_keeps_its_index(repository):
    repository.write({"flags": "-include new.h", "new.h": "#define EXTRA 50000"})
    before = repository.snapshot()
    hook = {"GIT_DIR": repository.path / ".git", "GIT_INDEX_FILE": repository.path / ".git/index"}
    assert repository.against("HEAD", status=1, env=hook)[0]["verdict"] == "slower"
    assert repository.snapshot() == before


@pytest.mark.parametrize("key", ["setup", "prepare"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_nothing(repository, tmp_path, key, number):
    started = tmp_path / "started"
    repository.write({"steady.yaml": f"""\
{key}: touch {started}{"; sleep 600" * (key == "setup")}
benchmarks: [{{name: endless, command: 'while :; do :; done'}}]
"""})
    before = repository.snapshot()
    with subprocess.Popen([STEADY, "check", "--against", "HEAD"], cwd=repository.path,
                          env=environment(**repository.env),
                          preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
        while not started.exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(number)
        assert process.wait(60) == -number
    assert repository.snapshot() == before and repository.leftovers() == []


def test_the_build_sees_one_path_and_runs_its_own_library(repository):
    repository.commit("Use a library", {
        "main.c": "#include <stdio.h>\nint work(); int main() { puts(HERE); return work(); }",
        "steady.yaml": """\
setup: |
  cc -O1 @flags -Dmain=work -shared -fPIC planted.c -o libwork.so
  cc main.c -DHERE="\\"$PWD\\"" -L. -lwork -Wl,-rpath,"$PWD" -o program
matrix: {portable: [yes, no]}
benchmarks: [{name: work, command: program, portable: '{portable}'}]
"""})
    path = {"PATH": f"{repository.path}:{environment()['PATH']}"}
    assert len(repository.against("HEAD", "--strict", "-j2", env=path)) == 2
    repository.write({"flags": "-DEXTRA=50000"})
    for work in repository.against("HEAD", "-j2", status=1, env=path):
        assert work["differences"] == ["file:libwork.so"] and work["doubts"] == []


def test_measuring_anything_but_the_revision_does_not_pass(repository):
    repository.write({"steady.yaml": f"""\
benchmarks:
  - {{name: installed, command: 'true'}}
  - {{name: absolute, command: wc {repository.path}/flags}}
  - {{name: new, command: wc new}}
""", "new": "text"})
    assert [item["doubts"] for item in repository.against("HEAD", status=2)] == [
        ["outside"], ["outside"], ["added"]]
    repository.against("HEAD", "--allow", "outside,added")


def test_submodules_and_subdirectories(repository, tmp_path):
    (tmp_path / "inner").mkdir()
    inner = Repository(tmp_path / "inner")
    repository.git("submodule", "add", inner.path, "inner")
    (repository.path / "bench").mkdir()
    repository.commit("Add", {"bench/steady.yaml": SUITE.replace(
        "@flags planted.c", "@../inner/flags ../inner/planted.c")})
    repository.write({"inner/flags": "-DEXTRA=50000"})
    assert repository.against("HEAD", "bench/steady.yaml", status=1)[0]["verdict"] == "slower"


def test_native_timings_of_the_same_suite(repository):
    repository.write({"flags": "-DEXTRA=50000000"})
    (event, *_) = repository.against("HEAD", "--native", status=1)[0]["events"]
    assert (event["name"], event["limit"]) == ("duration_time", 0.05)
    repository.write({"flags": "-DEXTRA=0"})
    repository.report("check", "--native", "--update")
    repository.write({"flags": "-DEXTRA=50000000"})
    assert repository.report("check", "--native", status=1)["comparisons"][0]["over_limit"]


def test_a_baseline_has_its_commit_and_compiler(repository):
    repository.report("check", "--update")
    text = (repository.path / "steady.baseline.yaml").read_text()
    assert f"commit: {repository.first}" in text and "compiler: 'GCC: " in text


@pytest.mark.parametrize("words, message", [
    (("check", "--against", "absent"), "there is no commit 'absent'"),
    (("check", "--against", "HEAD", "--update"), "needs no baseline"),
    (("check", "--against", "HEAD~1"), "the working tree: the setup failed"),
    (("history", "HEAD..HEAD~1"), "there are no commits"),
    (("history", "--bisect", "HEAD~1..HEAD"), "needs counts at both ends"),
])
def test_refusals(repository, words, message):
    repository.commit("Break", {"flags": "--no-such-flag"})
    done = repository.steady(*words)
    assert done.returncode == 125 and message in done.stderr
    assert repository.leftovers() == []


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    """Thirty commits, of which the 9th and 22nd are regressions and the 15th does not build."""
    repository = Repository(tmp_path_factory.mktemp("past"))
    repository.builds = repository.cache.parent / "builds"
    repository.write({"steady.yaml": SUITE.replace("cc", f"echo >>{repository.builds}; cc")})
    repository.commits = [repository.first]
    for n in range(1, 31):
        extra = 100 * n + 20000 * (n >= 9) + 50000 * (n >= 22)
        repository.commits.append(repository.commit(
            f"<b>Change</b> {n}", {"flags": "--broken" if n == 15 else f"-DEXTRA={extra}"}))
    repository.range = f"{repository.first}..HEAD"
    return repository


def test_bisection_then_history_then_nothing(past):
    assert past.report("history", "--bisect", past.range)["first_bad"] == past.commits[9]
    assert len(past.builds.read_text()) <= 8
    history = past.report("history", past.range)
    assert [(move["commit"], move["functions"][0]["name"]) for move in history["moves"]] == [
        (past.commits[9], "planted_work"), (past.commits[22], "planted_work")]
    assert [commit["id"] for commit in history["commits"] if commit["failure"]] == [
        past.commits[15]]
    again = past.steady("history", past.range)
    assert len(past.builds.read_text()) == 31 and again.stderr == ""
    assert f"Above the limit: {past.commits[9][:10]}, {past.commits[22][:10]}." in again.stdout
    assert past.steady("history", "--bisect", "HEAD~3..").returncode == 1


def test_the_chart(past, browser, tmp_path):
    assert past.steady("history", past.range, "--html", tmp_path / "page.html").returncode == 0
    browser.get((tmp_path / "page.html").as_uri())
    assert browser.get_log("browser") == []
    found = {selector: browser.find_elements("css selector", selector)
             for selector in ("circle", "circle.rose", "line.broken", "b")}
    assert [len(elements) for elements in found.values()] == [2 * 30, 2, 2 * 1, 0]  # two events
    first, second = found["circle.rose"]
    assert first.rect["x"] < second.rect["x"] and first.rect["y"] > second.rect["y"]
    assert past.commits[9][:8] in first.get_attribute("textContent")
