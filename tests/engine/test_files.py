"""What a run sees of files and standard streams."""

import os
import pty
import shutil
import subprocess
import tempfile
import termios
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import measure, needs_engine, run, steady

pytestmark = needs_engine
PYTHON = "/usr/bin/python3"
PORTABLE = "/portable/up3/up2/up1/steady-cwd"


def shell(script, **options):
    return measure("sh", "-c", script, **options)


@pytest.fixture(params=["/tmp", "/dev/shm"])
def temporary_name(request):
    """A name directly in a temporary directory; all that start with it are removed afterwards."""
    path = Path(request.param) / f"test-{uuid.uuid4().hex}"
    yield path
    run("rm", "-rf", *path.parent.glob(f"{path.name}*"))


def hold_open(pool, script):
    """Starts a run that prints a line, then waits. Returns it, and what lets it go on."""
    input_read, input_write = os.pipe()
    output_read, output_write = os.pipe()
    future = pool.submit(shell, script, stdin=input_read, stdout=output_write)
    future.add_done_callback(lambda _: (os.close(input_read), os.close(output_write)))
    assert os.read(output_read, 100)
    return future, lambda: (os.close(input_write), future.result(), os.close(output_read))


def test_two_runs_at_once_keep_one_name_apart(temporary_name):
    script = f"mkdir {temporary_name} && echo made && cat && rmdir {temporary_name}"
    with ThreadPoolExecutor() as pool:
        runs = [hold_open(pool, script) for _ in range(2)]
        listed = shell(f"ls -a {temporary_name.parent}").stdout
        for _, let_go in runs:
            let_go()
    first, second = (future.result() for future, _ in runs)
    assert (first.status, second.status, first.counts) == (0, 0, second.counts)
    assert temporary_name.name not in listed and ".steady-" not in listed


def test_replacing_a_file_in_tmp_is_no_caveat(temporary_name, tmp_path):
    temporary_name.touch()
    run("tar", "cPf", tmp_path / "archive", temporary_name)
    done = measure("tar", "xPf", tmp_path / "archive")
    assert (done.status, done.caveats) == (0, [])


def test_listing_what_others_keep_in_tmp_is_a_caveat(temporary_name):
    temporary_name.touch()
    listed = shell(f"echo {temporary_name}*")
    assert (listed.stdout, listed.caveats) == (f"{temporary_name}\n", ["shared-directory"])


def test_listing_a_directory_below_tmp_is_no_caveat(temporary_name):
    assert shell(f"mkdir {temporary_name} && ls {temporary_name}").caveats == []


def test_a_changed_directory_shows_the_virtual_time(tmp_path):
    (tmp_path / "old").mkdir()
    shown = shell(": >old/new; stat -c '%y\n%z' old", cwd=tmp_path)
    assert [line[:4] for line in shown.stdout.splitlines()] == ["2035"] * 2


def make_project(directory, names):
    (directory / "data").mkdir(parents=True)
    for name in names:
        (directory / "data" / name).write_text(name * 100)
    (directory / "helper.py").write_text("import os\nHERE = os.path.realpath(__file__)\n")
    (directory / "main.py").write_text(
        "import helper, os\n"
        "print(helper.HERE, os.getcwd(), os.path.realpath('..'))\n"
        "for entry in os.scandir('data'):\n"
        "    print(entry.name, entry.inode(), tuple(entry.stat()))\n"
    )
    shutil.copy("/usr/bin/readlink", directory)
    for path in directory.rglob("*"):
        if path.is_file():
            os.utime(path, (1e9, 1e9))


@pytest.mark.parametrize(
    "command",
    [[PYTHON, "main.py"], ["./readlink", "/proc/self/exe"], ["bash", "-c", "ls -liR; pwd -P"]],
    ids=["python", "own-program", "ls"],
)
def test_a_portable_copy_counts_the_same(tmp_path, command):
    short, long = tmp_path / "a", tmp_path / ("a much longer name " * 5) / "and" / "deeper"
    make_project(short, "abcdef")
    make_project(long, "fbdeca")
    variables = {f"EXTRA_{number}": number for number in range(200)}
    first = measure(*command, flags=["--portable"], cwd=short)
    with open(tmp_path / "output", "w") as output:
        second = measure(*command, flags=["--portable"], cwd=long, env=variables, stdout=output)
    assert PORTABLE in first.stdout and first.stdout == (tmp_path / "output").read_text()
    assert (first.status, first.caveats, first.counts) == (0, [], second.counts)


def test_the_file_system_does_not_show(tmp_path):
    script = (
        "truncate -s 1M sparse && cp -a data sparse data2 && ln sparse data2/link && rm data/c"
        " && du -s . && stat -f -c '%T %a' . && find . -printf '%p %i %n %s %b %A@ %C@ %T@\\n'"
    )
    with tempfile.TemporaryDirectory(dir="/dev/shm") as in_memory:
        projects = [tmp_path / "project", Path(in_memory) / "project"]
        for project in projects:
            make_project(project, "abcdef")
            (project / "data2").mkdir()
        first, second = (shell(script, flags=["--portable"], cwd=project) for project in projects)
    assert (first.status, first.stdout, first.counts) == (0, second.stdout, second.counts)


def test_a_portable_run_sees_that_a_source_was_edited(tmp_path):
    for name, time in (("built", 1e9), ("edited", 1e9 + 1), ("unedited", 1e9 - 1)):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (time, time))
    newer = shell("find -type f -newer built", flags=["--portable"], cwd=tmp_path)
    assert newer.stdout == "./edited\n"


def test_a_portable_directory_keeps_its_real_parents(tmp_path):
    (tmp_path / "build").mkdir()
    (tmp_path / "source").write_text("text\n")
    script = f'cat ../source "${{PWD%/*}}/source"; cd -P ../build; pwd; cd -P {tmp_path}/build; pwd'
    shown = shell(script, flags=["--portable"], cwd=tmp_path / "build")
    assert shown.stdout.split() == ["text", "text", PORTABLE, PORTABLE]


def test_the_pace_of_a_pipe_does_not_show():
    def count(script):
        with subprocess.Popen(["sh", "-c", script], stdout=subprocess.PIPE) as writer:
            return measure("cat", stdin=writer.stdout)

    fast, slow = count("printf abc"), count("printf a; sleep .2; printf b; sleep .2; printf c")
    assert (slow.stdout, slow.counts) == ("abc", fast.counts)


def test_a_fifo_reaches_a_process_outside(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    outside = os.open(tmp_path / "fifo", os.O_RDWR | os.O_NONBLOCK)
    os.write(outside, b"ping")
    done = shell("head -c4 fifo; printf pong >fifo", cwd=tmp_path)
    assert (done.stdout, os.read(outside, 9)) == ("ping", b"pong")
    os.close(outside)


def test_what_earlier_runs_wrote_to_an_output_does_not_show(tmp_path):
    program = "import os; print(os.lseek(1, 0, os.SEEK_CUR), os.fstat(1).st_size)"
    with open(tmp_path / "log", "w") as log:
        done = steady("stat", "-r2", "--", PYTHON, "-Ic", program, stdout=log)
    assert (tmp_path / "log").read_text() == "0 0\n" * 2 and "all 2 runs agreed" in done.stderr


def test_a_program_still_knows_its_own_output_file(tmp_path):
    with open(tmp_path / "found", "w") as output:
        done = measure("grep", "-r", "", ".", cwd=tmp_path, stdout=output)
    assert "input file is also the output" in done.stderr


def test_a_reader_that_leaves_is_a_caveat():
    reading, writing = os.pipe()
    os.close(reading)
    done = measure("yes", stdout=writing)
    os.close(writing)
    assert (done.status, done.caveats) == (141, ["closed-output"])


def test_a_full_disk_is_a_caveat():
    # Under --portable, the host's own device takes the output.
    with open("/dev/full", "w") as full:
        done = measure("echo", flags=["--portable"], stdout=full)
    assert (done.status, done.caveats) == (1, ["host-limit"])


@pytest.fixture
def terminal():
    master, slave = pty.openpty()
    yield master, slave
    os.close(master)
    os.close(slave)


def test_a_terminal_has_a_fixed_size_and_gets_its_modes_back(terminal):
    before = termios.tcgetattr(terminal[1])
    done = shell("stty size; tty; stty raw -echo; stty -a", stdin=terminal[1])
    assert done.stdout.startswith("24 80\n/dev/console\n") and "-icanon" in done.stdout
    assert done.caveats == [] and termios.tcgetattr(terminal[1]) == before


def test_typed_input_is_a_caveat(terminal):
    os.write(terminal[0], b"typed\n")
    done = measure("head", "-n1", stdin=terminal[1])
    assert (done.stdout, done.caveats) == ("typed\n", ["terminal-input"])


def test_every_synthetic_file_can_be_read_and_repeats():
    script = "find /proc/ /sys -type f ! -name environ ! -name '*maps' -exec cat {} + | cksum"
    first, second = shell(script), shell(script)
    assert (first.caveats, first.stdout, first.counts) == ([], second.stdout, second.counts)
