"""Each program in guests/ runs natively, then twice under steady. Linux is the oracle."""

import shutil

import pytest

from harness import TESTS, compile_program, directive, measure, needs_engine, run

GUESTS = TESTS / "guests"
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
