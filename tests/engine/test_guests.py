"""Each program in guests/ runs natively, then twice under steady. Linux is the oracle."""

import re
import shutil

import pytest

from harness import ROOT, TESTS, compile_program, directive, measure, needs_engine, run

GUESTS = TESTS / "engine/guests"
SKIPPED = 77


@pytest.fixture(
    scope="module",
    params=sorted(GUESTS.glob("*/*.c")),
    ids=lambda source: f"{source.parent.name}/{source.stem}",
)
def guest(request, tmp_path_factory):
    """The source, the program, and its native run."""
    directory = tmp_path_factory.mktemp(request.param.stem)
    program = compile_program(request.param, directory / request.param.stem)
    native = run(program, cwd=empty_directory(program))
    if native.returncode == SKIPPED:
        pytest.skip(native.stderr.strip())
    return request.param, program, native


def empty_directory(program):
    directory = program.parent / "work.d"
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    # A directory's mtime is an input.
    run("touch", "-d", "2020-01-01", directory, program.parent)
    return directory


@needs_engine
def test_natively(guest):
    _, _, native = guest
    assert native.returncode == 0, native.stderr


@needs_engine
def test_under_steady(guest):
    source, program, native = guest
    first, second = (
        measure(
            program, flags=directive(source, "options"), debug=debug,
            cwd=empty_directory(program), env={"STEADY_GUEST": "1"},
        )
        for debug in (None, "single,flush")
    )
    for measured in (first, second):
        assert (measured.status, measured.stderr) == (0, native.stderr)
        assert measured.stdout == native.stdout
        assert measured.caveats == sorted(directive(source, "caveats"))
    if not first.caveats:
        assert first.counts == second.counts


def test_every_call_that_takes_a_pointer_is_given_bad_ones():
    def text_of(paths):
        return "".join(path.read_text() for path in paths)

    rows = (ROOT / "src/engine/linux/syscalls.def").read_text()
    taking = set(re.findall(r"^[A-Z]+\((\w+), \([^)]*(?:POINTER|PATH|_OUT)", rows, re.M))
    tried = re.findall(r"(?:CALL\((?:E\w+, )?|SYS_)(\w+)", text_of(GUESTS.glob("pointer/*.c")))
    assert len(taking) > 150 and taking - set(tried) == set()
