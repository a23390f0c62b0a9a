"""By default a run's writes are its own: it sees them as on Linux, and the disk never does."""

import os
import random
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from harness import STEADY, environment, measure, needs, needs_engine, run, snapshot, steady

pytestmark = needs_engine
PYTHON = "/usr/bin/python3"
OPERATIONS = (Path(__file__).parent / "random_file_operations.py").read_text()
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


def populate(directory, choose, depth=0):
    directory.mkdir()
    files = []
    for name in choose.sample("abcdef", 5):
        path, kind = directory / name, choose.randrange(8)
        if kind < 4 - 2 * depth:
            populate(path, choose, depth + 1)
        elif kind == 4:
            path.symlink_to(choose.choice("abcdef"))
        elif kind == 5 and files:
            os.link(files[0], path)
        else:
            path.write_bytes(choose.randbytes(choose.choice([0, 10, 200000])))
            os.utime(path, (1000, 1000))
            files.append(path)


@pytest.fixture
def open_directory():
    """One that every user can reach."""
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        yield Path(directory)


@pytest.mark.parametrize("seed", range(int(os.environ.get("STEADY_TEST_SEEDS", 4))))
def test_random_operations_give_what_linux_gives(seed, open_directory):
    prefix = AS_NOBODY if seed % 2 and os.geteuid() == 0 else []
    native, private = open_directory / "native", open_directory / "private"
    for directory in (native, private):
        populate(directory, random.Random(seed))
        if prefix:
            run("chown", "-Rh", "65534:65534", directory)
    before = snapshot(private)
    command = [*prefix, PYTHON, "-ISc", OPERATIONS, seed]
    expected, measured = run(*command, cwd=native), measure(*command, cwd=private)
    assert (expected.returncode, measured.status, measured.caveats) == (0, 0, []), measured.stderr
    for theirs, ours in zip(expected.stdout.splitlines(), measured.stdout.splitlines()):
        assert ours == theirs
    assert snapshot(private) == before != snapshot(native)


def assert_repeats_and_changes_nothing(directory, *command, runs=2):
    before = snapshot(directory)
    first, *others = (measure(*command, cwd=directory) for _ in range(runs))
    assert (first.status, first.caveats) == (0, []), first.stderr
    assert all((other.counts, other.stdout) == (first.counts, first.stdout) for other in others)
    assert snapshot(directory) == before
    return first.stdout


def test_a_script_that_appends_to_its_input(tmp_path):
    (tmp_path / "input").write_text("one\n")
    script = "echo two >>input; cat input; rm input"
    assert assert_repeats_and_changes_nothing(tmp_path, "sh", "-c", script, runs=5) == "one\ntwo\n"


@needs("make")
def test_make_in_a_clean_tree(tmp_path):
    (tmp_path / "a.c").write_text('#include <stdio.h>\nint main(void) { puts("made"); }')
    (tmp_path / "Makefile").write_text("run: a\n\t./a\n")
    assert assert_repeats_and_changes_nothing(tmp_path, "make", "-s") == "made\n"


def test_git_gc_destroys_nothing(tmp_path):
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com"]
    for words in ("init", "commit --allow-empty -m a", "commit --allow-empty -m b", "reset HEAD~"):
        assert run(*git, *words.split(), cwd=tmp_path).returncode == 0
    assert_repeats_and_changes_nothing(tmp_path, "git", "gc", "-q")


def test_a_module_that_the_run_writes_is_the_one_that_runs(tmp_path):
    script = f'echo "N = $0" >config.py; {PYTHON} -Sc "import config; print(config.N)"'
    shown = [measure("sh", "-c", script, number, cwd=tmp_path).stdout for number in (100, 900)]
    assert shown == ["100\n", "900\n"]


def test_a_program_that_the_run_made_can_be_run(tmp_path):
    done = measure("sh", "-c", "cp /bin/echo new && mv new newer && ./newer hi", cwd=tmp_path)
    assert (done.stdout, os.listdir(tmp_path)) == ("hi\n", [])


def test_the_report_names_what_was_discarded(tmp_path):
    report = steady("stat", "touch first second third", cwd=tmp_path).stderr
    assert "Changes to 3 files were discarded (first and more); --write . keeps them." in report
    assert "discarded" not in steady("stat", "touch brief; rm brief", cwd=tmp_path).stderr


def test_our_own_output_files_are_hidden(tmp_path):
    words = ["stat", "-o", "report", "--save", "result", "--", "ls", "-A"]
    assert [steady(*words, cwd=tmp_path).stdout for _ in range(2)] == ["", ""]
    assert sorted(os.listdir(tmp_path)) == ["report", "result"]


def test_appending_to_a_huge_file_copies_none_of_it(tmp_path):
    with open(tmp_path / "huge", "wb") as huge:
        for position in range(0, 10**10, 10**9):
            huge.seek(position)
            huge.write(b"x" * 2**20)
        huge.truncate(10**10)
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    with start("echo line >>huge; tail -c 5 huge; cat", tmp_path, scratch) as process:
        assert process.stdout.readline() == b"line\n"
        held = sum(path.stat().st_blocks * 512 for path in scratch.rglob("*") if path.is_file())
    assert 0 < held < 2**20 and (tmp_path / "huge").stat().st_size == 10**10


def start(script, directory, scratch):
    return subprocess.Popen(
        [STEADY, "stat", "--", "sh", "-c", script], cwd=directory, env=environment(TMPDIR=scratch),
        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def test_a_kill_at_any_moment_changes_nothing_and_the_next_run_tidies_up(tmp_path):
    work, scratch = tmp_path / "work", tmp_path / "scratch"
    populate(work, random.Random(0))
    scratch.mkdir()
    before, choose = snapshot(work), random.Random(0)
    script = "echo >made; echo; while :; do mkdir new; mv ? new; cp -a new/? .; rm -r new; done"
    for _ in range(int(os.environ.get("STEADY_TEST_KILLS", 5))):
        with start(script, work, scratch) as process:
            process.stdout.readline()
            time.sleep(choose.uniform(0, 0.1))
            os.killpg(process.pid, signal.SIGKILL)
            process.stdout.read()
        assert snapshot(work) == before
    assert any(path.is_file() for path in scratch.rglob("*"))
    measure("sh", "-c", "echo >new", cwd=work, env={"TMPDIR": scratch})
    assert not any(path.is_file() for path in scratch.rglob("*"))


def in_own_mounts(script, directory):
    """Runs a script, in which $S is steady, with mounts that nothing else sees."""
    if run("unshare", "--mount", "true").returncode:
        pytest.skip("needs a mount namespace")
    return run("unshare", "--mount", "sh", "-c", script, cwd=directory, env={"S": STEADY})


def test_a_full_disk_is_a_clear_error(tmp_path):
    (tmp_path / "small").mkdir()
    done = in_own_mounts(
        "mount -t tmpfs -o size=1m none small &&"
        " TMPDIR=$PWD/small $S stat -- dd if=/dev/zero of=big bs=1M count=4", tmp_path,
    )
    assert done.returncode == 125 and "TMPDIR" in done.stderr and "instructions" not in done.stderr
    assert os.listdir(tmp_path) == ["small"]


def test_a_full_disk_under_a_mapping_is_a_caveat(tmp_path, build_c):
    program = build_c("""
        #include <fcntl.h>
        #include <string.h>
        #include <sys/mman.h>
        #include <unistd.h>
        int main(void) {
            int fd = open("small/file", O_RDWR | O_CREAT, 0644);
            return ftruncate(fd, 1 << 22) ||
                   !memset(mmap(0, 1 << 22, 3, MAP_SHARED, fd, 0), 1, 1 << 22);
        }""")
    (tmp_path / "small").mkdir()
    mount = "mount -t tmpfs -o size=1m none small"
    done = in_own_mounts(f"{mount} && $S stat --write small {program}", tmp_path)
    assert "Not repeatable: the host could not store" in done.stderr


def test_the_working_directory_can_be_replaced(tmp_path):
    (tmp_path / "kept").touch()
    done = measure("sh", "-c", "rm -r $PWD && mkdir $PWD && ls $PWD", cwd=tmp_path)
    assert (done.status, done.stdout, os.listdir(tmp_path)) == (0, "", ["kept"])
