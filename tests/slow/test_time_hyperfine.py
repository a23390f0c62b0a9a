"""hyperfine is the oracle for the command lines that `steady time` takes, and for its exports."""

import csv
import json
import re
import shlex
import statistics

import pytest

from harness import STEADY, run, steady

TABLES = ("markdown", "asciidoc", "orgmode")
FORMATS = ("json", "csv", *TABLES)

# hyperfine refuses to write a table if a time, less its shell's start, comes to 0.
COMMAND_LINES = [
    "-N -r 3 true",
    "-N --runs=1 true",
    "-N -w2 -M 3 true 'echo a'",
    "-N --warmup 1 --min-runs 2 --max-runs 2 --style basic --time-unit second true",
    "--shell=none -r 2 -- 'sleep 0' 'echo a'",
    "true -r 2 'echo a' -Ni -n first",
    "-N -r 2 --ignore-failure false --command-name one true -n two",
    "-N -r 2 -P n 1 3 'echo {n}' 'echo {n}{n} {m}'",
    "-N -r 2 --parameter-scan n 0.30 0.7 --parameter-step-size 0.2 'echo {n}'",
    "-N -r 2 -P n 1 10 -D 4 -n 'size {n}' 'echo {n}'",
    r"""-N -r 2 -L a 'x\,1,y|z,,{b}' --parameter-list b O1,O2 'echo "{a}" {b}'""",
    "-N -r 2 -L f a,b -s 'touch {f}' -p 'test -e {f}' -c 'rm {f}' 'cat {f}'",
    "-N -r 2 --prepare 'touch a' --prepare 'touch b' 'rm a' 'rm b'",
    "-N -r 2 --output pipe 'seq 1000'",
    "-N -r 2 --output=./file --style none 'seq 1000'",
    "-N -r 2 --show-output -u millisecond 'echo a'",
    "-r 2 'sleep 0.1 && X=1 env | grep -q X=1'",
    "-r 2 -S 'bash --norc' '[[ a == a ]] && sleep 0.1'",
]


def exports(directory, *words):
    directory.mkdir()
    flags = [word for name in FORMATS for word in (f"--export-{name}", name)]
    done = run(*words[:-1], *flags, *shlex.split(words[-1]), cwd=directory)
    assert done.returncode == 0, done.stderr
    return {name: (directory / name).read_text() for name in FORMATS}


def without_figures(table):
    """Since version 1.18 hyperfine, like steady, gives short times in microseconds."""
    return re.sub(r"\d+\.\d+( ± \d+\.\d+)?", "N", table).replace("µs", "ms").split()


@pytest.mark.parametrize("line", COMMAND_LINES)
def test_command_line_gives_hyperfines_exports(tmp_path, line):
    ours = exports(tmp_path / "ours", STEADY, "time", line)
    theirs = exports(tmp_path / "theirs", "hyperfine", line)

    pairs = zip(*(json.loads(side["json"])["results"] for side in (ours, theirs)), strict=True)
    for our, their in pairs:
        assert [key for key in our if key in their] == list(their)
        assert set(our) - set(their) <= {"memory_usage_byte", "name", "measurements", "summary"}
        for key, value in their.items():
            assert type(our[key]) is type(value)
            assert our[key] == value or key not in ("command", "exit_codes", "parameters")

    our_rows, their_rows = (list(csv.reader(side["csv"].splitlines())) for side in (ours, theirs))
    assert our_rows[0] == their_rows[0]
    assert [row[:1] + row[8:] for row in our_rows] == [row[:1] + row[8:] for row in their_rows]
    for name in TABLES:
        assert without_figures(ours[name]) == without_figures(theirs[name])


def test_figures_follow_from_the_times(tmp_path):
    files = exports(tmp_path / "ours", STEADY, "time", "-r 5 -u millisecond 'sleep 0.01' true")
    results = json.loads(files["json"])["results"]
    for result, row in zip(results, csv.DictReader(files["csv"].splitlines()), strict=True):
        for key, function in dict(
            mean=statistics.mean, stddev=statistics.stdev, median=statistics.median,
            min=min, max=max,
        ).items():
            assert result[key] == pytest.approx(function(result["times"]))
            assert float(row[key]) == pytest.approx(result[key], abs=1e-9)
        assert f"| {result['mean'] * 1e3:.1f} ± {result['stddev'] * 1e3:.1f} |" in files["markdown"]
        assert len(result["memory_usage_byte"]) == 5


def test_flags_of_later_versions():
    done = steady(
        "time", "-r", 2, "--reference", "sleep 0.5", "--reference-name", "old",
        "--sort", "mean-time", "-u", "microsecond", "--input", "null",
        "--export-markdown", "-", "true")
    heading, _, first, second = done.stdout.splitlines()
    assert "Mean [µs]" in heading
    assert re.match(r"\| `true` .* \| 0\.\d\d ± ", first)
    assert re.match(r"\| `old` .* \| 1.00 \|", second)
    report = steady("time", "-r", 2, "--reference", "sleep 0.5", "true").stdout
    assert re.search(r"sleep 0.5 ran\n +[\d.]+ times slower than true", report)


def test_users_text_stays_text(tmp_path):
    names = ["=1+1", "-2+cmd|'x'!A0", 'a,"b"\nc', "`a` | <b>", "\033[2J", "-O2"]
    line = " ".join(f"--command-name={shlex.quote(name)} true" for name in names)
    files = exports(tmp_path / "ours", STEADY, "time", f"-r 1 {line}")
    assert [result["command"] for result in json.loads(files["json"])["results"]] == names
    cells = [row[0] for row in csv.reader(files["csv"].splitlines(keepends=True))]
    assert cells[1:4] == ["'=1+1", "'-2+cmd|'x'!A0", names[2]] and cells[-1] == "-O2"
    assert len(files["markdown"].splitlines()) == 2 + len(names)
    assert r"| `` `a` \| <b> `` |" in files["markdown"]
    assert "\033" not in steady("time", "-r", 1, "-n", names[4], "true").stdout
