"""`steady stat`: its flags, reports and files."""

import json
import os
import re
import shlex
import subprocess

import pytest

from harness import STEADY, measure, needs_engine, run, run_on_terminal, steady

pytestmark = needs_engine

TREE = ["sh", "-c", "echo a | cat; /bin/true; :"]


def stat(*words, **options):
    return steady("stat", *words, **options)


def csv_rows(done):
    return [line.split(",") for line in done.stderr.splitlines()]


def test_the_three_layouts_give_one_count():
    count = measure("true").instructions
    text = stat("--", "true").stderr
    assert text.startswith("\n Performance counter stats for 'true':\n\n")
    assert f"\n{count:>18,}      instructions\n" in text
    assert re.search(r"\n +\d+\.\d{9} seconds time elapsed\n", text)
    assert "\n Repeatable: " in text and "\033" not in text

    rows = csv_rows(stat("-x,", "--", "true"))
    assert [row[2] for row in rows] == ["instructions", "syscalls", "context-switches"]
    assert rows[0][0] == str(count) and {len(row) for row in rows} == {7}

    line = json.loads(stat("-j", "-e", "instructions:u", "--", "true").stderr)
    assert (line["counter-value"], line["event"]) == (f"{count}.000000", "instructions:u")


def test_what_only_hardware_counts_is_not_supported():
    events = "ref-cycles,{instructions,cs}:u,instructions:k,r01c0,cpu/event=0xc0,umask=0/"
    done = stat("-x;", "-e", events, "--", "true")
    supported = [not line.startswith("<not supported>;") for line in done.stderr.splitlines()]
    assert (done.returncode, supported) == (0, [False, True, True, False, False, False])
    assert "steady time -e ref-cycles\n" in stat("-e", "ref-cycles", "--", "true").stderr


@pytest.mark.parametrize(
    "script, status", [("exit 0", 0), ("exit 3", 3), ("exit 125", 125), ("kill -TERM $$", 143)]
)
def test_the_status_is_the_programs(script, status):
    measured = measure("sh", "-c", script)
    assert (measured.status, measured.result["runs"][0]["exit_status"]) == (status, status)


def test_a_command_is_words_or_one_string():
    assert stat("--quiet", "echo", "-n", "$HOME").stdout == "$HOME"
    assert stat("--quiet", "printf '%s|' 'a b' c").stdout == "a b|c|"
    assert stat("--quiet", "-N", "echo a '|' rev").stdout == "a | rev\n"
    assert stat("--quiet", "-S", "bash", "echo {a,b}").stdout == "a b\n"
    piped = stat("echo ab | tr a c")
    assert piped.stdout == "cb\n" and "ran under a shell" in piped.stderr
    assert stat("--", "echo a").returncode == 127


def test_sleeping_takes_no_time_and_repeats():
    done = stat("-r", "20", "--", "sleep", "1000")
    assert "(20 runs):" in done.stderr and "Repeatable: all 20 runs agreed" in done.stderr
    assert re.search(r" 1000\.\d{9} seconds on the virtual clock", done.stderr)


def test_runs_that_differ_are_called_so(tmp_path):
    grow = ["--write", ".", "--", "sh", "-c",
            "echo line >>log; while read -r line; do :; done <log"]
    assert "Not repeatable: the 3 runs differ" in stat("-r3", *grow, cwd=tmp_path).stderr
    assert "steady: Not repeatable" in stat("-r3", "-x,", *grow, cwd=tmp_path).stderr
    reset = stat("-r3", "--pre", "rm log", "--post", "echo done", *grow, cwd=tmp_path)
    assert "all 3 runs agreed" in reset.stderr and reset.stdout == 3 * "done\n"


@pytest.mark.parametrize("flag", ["--per-process", "--per-thread"])
def test_rows_add_up(flag):
    rows = csv_rows(stat("-x,", "-e", "instructions", flag, "--", *TREE))
    assert sum(int(row[1]) for row in rows) == measure(*TREE).instructions
    assert {row[0].rsplit("-", 1)[0] for row in rows} == {"sh", "cat", "true"}


def test_threads_have_rows_of_their_own(build_c):
    program = build_c("""
        #include <pthread.h>
        static void *work(void *name) { pthread_setname_np(pthread_self(), name); return 0; }
        int main(void) { pthread_t t; pthread_create(&t, 0, work, "helper"); pthread_join(t, 0); }
    """)
    assert "program (helper)\n" in stat("--per-thread", "--", program).stderr
    assert len(csv_rows(stat("-x,", "-e", "cs", "--per-thread", "--", program))) == 2
    assert len(csv_rows(stat("-x,", "-e", "cs", "--per-process", "--", program))) == 1


def test_only_and_no_inherit_pick_rows():
    rows = measure(*TREE, flags=["--per-process"]).result["runs"][0]["threads"]

    def total(key, value):
        return sum(row["counts"]["instructions"] for row in rows if row[key] == value)

    assert measure(*TREE, flags=["--only", "cat"]).instructions == total("program", "cat")
    assert measure(*TREE, flags=["-i"]).instructions == total("pid", rows[0]["pid"])
    missed = stat("--only", "nginx", "--", *TREE)
    assert missed.returncode == 125 and "no process ran 'nginx'" in missed.stderr
    emptied = stat("-i", "--only", "cat", "--", *TREE)
    assert emptied.returncode == 125 and "-i leaves nothing" in emptied.stderr


def test_the_report_goes_where_it_is_sent(tmp_path):
    report = tmp_path / "report"
    for flags in ([], ["--append"]):
        assert stat("-x,", "-o", report, *flags, "--", "true").stderr == ""
    assert report.read_text().count("# started on ") == 2
    assert report.read_text().count(",instructions,") == 2
    assert ",instructions," in stat("-x,", "--log-fd", "1", "--", "true").stdout
    full = stat("-o", "/dev/full", "--", "true")
    assert full.returncode == 125 and "No space left" in full.stderr


def test_the_program_does_not_see_unfinished_files(tmp_path):
    assert stat("-o", "report", "--save", "saved", "--", "ls", "-A", cwd=tmp_path).stdout == ""
    assert sorted(os.listdir(tmp_path)) == ["report", "saved"]


def test_a_failed_run_keeps_the_old_files(tmp_path):
    for name in ("report", "saved"):
        (tmp_path / name).write_text("old")
    stat("-o", "report", "--save", "saved", "--", "./missing", cwd=tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old", "old"]


def test_a_saved_result_has_fingerprints_and_no_values():
    first, second = (
        measure("true", flags=["--seed", "5"], env={"TOKEN": token}).result
        for token in ("first-secret", "second-secret")
    )
    assert (first["format"], first["version"], first["model"]) == ("steady-result", 1, 2)
    assert first["runs"][0]["seed"] == 5 and "secret" not in json.dumps(first)
    changed = [name for name, value in first["inputs"].items() if second["inputs"][name] != value]
    assert changed == ["env:TOKEN"]


def test_arguments_need_not_be_utf8():
    assert measure("true", os.fsdecode(b"\xff")).result["command"] == "true '?'"


def test_the_environment_is_sorted_and_has_no_accidents():
    added = {"B": "2", "A": "1", "_": "x", "SHLVL": "3", "OLDPWD": "/", "STEADY_DEBUG": "single"}
    lines = measure("env", flags=["--env", "B=3"], env=added).stdout.splitlines()
    assert [line.split("=")[0] for line in lines] == ["A", "B", "HOME", "LANG", "PATH"]
    assert "B=3" in lines

    flags = ["--portable", "--env", "A", "--env", "UNSET"]
    portable = measure("env", flags=flags, env=added).stdout.splitlines()
    names = [line.split("=")[0] for line in portable]
    assert names == ["A", "HOME", "LANG", "PATH", "PYTHONDONTWRITEBYTECODE", "TZ"]


def test_the_machine_follows_its_options():
    assert measure("nproc").stdout == "4\n"
    assert measure("nproc", flags=["--cores", "7"]).stdout == "7\n"
    assert measure("date", "-uI").stdout == "2035-01-01\n"
    assert measure("date", "-uI", flags=["--epoch", "2031-02-03"]).stdout == "2031-02-03\n"
    noise = ["od", "-N8", "-An", "-x", "/dev/urandom"]
    outputs = [measure(*noise, flags=["--seed", seed]).stdout for seed in "112"]
    assert outputs[0] == outputs[1] != outputs[2]


def test_the_cpu_is_the_one_asked_for(build_c):
    program = build_c('int main(void) { return !!__builtin_cpu_supports("avx2"); }')
    assert measure(program).status == 1
    assert measure(program, flags=["--cpu", "v2"]).status == 0


def test_every_run_reads_the_whole_pipe():
    done = stat("-r3", "--", "wc", "-c", input=300_000 * "x")
    assert done.stdout == 3 * "300000\n" and "all 3 runs agreed" in done.stderr


def test_every_run_reads_a_file_from_where_it_stood(tmp_path):
    (tmp_path / "input").write_text("skipped\nread\n")
    with open(tmp_path / "input", "rb", buffering=0) as file:
        file.seek(8)
        assert stat("-r2", "--", "cat", stdin=file).stdout == 2 * "read\n"


def test_an_idle_or_endless_pipe_holds_nothing_up():
    idle, writer = os.pipe()
    with open(idle), open(writer, "w"):
        assert "all 2 runs agreed" in stat("-r2", "--", "true", stdin=idle).stderr
    endless = run("sh", "-c", f"yes | {shlex.quote(str(STEADY))} stat -r3 -- head -n 1")
    assert endless.stdout == 3 * "y\n" and "all 3 runs agreed" in endless.stderr


def test_the_producers_pace_does_not_show():
    slow = ["sh", "-c", "for i in 1 2 3; do echo $i; sleep 0.1; done"]
    with subprocess.Popen(slow, stdout=subprocess.PIPE) as producer:
        paced = measure("cat", stdin=producer.stdout)
    assert (paced.counts, paced.caveats) == (measure("cat", input="1\n2\n3\n").counts, [])


def test_closed_streams_stay_closed():
    done = run("sh", "-c", '"$0" stat -r2 -- cat <&-', STEADY)
    assert done.returncode == 1 and "Bad file descriptor" in done.stderr


def test_a_terminal_gets_colour_and_progress():
    _, shown = run_on_terminal(STEADY, "stat", "--timeout", "2s", "while :; do :; done")
    assert re.search(r"\d instructions, 1 s", shown) and "\033[33mNot repeatable" in shown
    _, plain = run_on_terminal(STEADY, "stat", "true", env={"NO_COLOR": "1"})
    assert " Repeatable: " in plain and not re.search("\033\\[\\d+m", plain)


def test_typed_input_is_a_caveat():
    status, shown = run_on_terminal(STEADY, "stat", "--", "head", "-n1", typed="hello\n")
    assert status == 0 and "Not repeatable" in shown


def test_counting_loads_few_libraries():
    """Each one is paid for on every start."""
    needed = re.findall(r"NEEDED +(\w+)", run("objdump", "-p", STEADY).stdout)
    assert sorted(needed) == ["libc", "libjansson"]


@pytest.mark.parametrize("hook", ["--pre", "--post"])
def test_a_hook_that_fails_is_fatal(hook):
    done = steady("stat", hook, "exit 3", "--", "true")
    assert done.returncode == 125 and hook in done.stderr and "Repeatable" not in done.stderr


def test_a_script_with_no_first_line_is_run_by_the_shell(tmp_path):
    (tmp_path / "script").write_text("echo $1")
    (tmp_path / "script").chmod(0o755)
    assert steady("stat", "--", "./script", "word", cwd=tmp_path).stdout == "word\n"


def test_a_limit_on_file_sizes_only_shortens_the_rows(build_c):
    program = build_c("""
        #include <pthread.h>
        static void *idle(void *argument) { return argument; }
        int main(void)
        {
            for (pthread_t thread, count = 0; count < 20000; count++)
                pthread_create(&thread, NULL, idle, NULL), pthread_join(thread, NULL);
        }""")
    limited = measure(program, flags=["--per-thread"], prefix=["prlimit", f"--fsize={10 << 20}"])
    assert limited.counts == measure(program).counts
    assert limited.result["runs"][0]["threads"][-1]["program"] == "(all later threads)"
    refused = run("prlimit", f"--fsize={1 << 20}", STEADY, "stat", "--", program)
    assert refused.returncode == 125 and "(ulimit -f) must be at least" in refused.stderr
