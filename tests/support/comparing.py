"""What the tests of compare and check share."""

import json

from harness import TESTS, compile_program, steady


def build(directory, source, *flags, name=None):
    return compile_program(
        TESTS / "commands/compared" / f"{source}.c", directory / (name or source), *flags)


def judged(*words, status=0, **options):
    """Runs compare or check, and gives the comparisons in its JSON report."""
    done = steady(*words, "--export-json", "-", **options)
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)["comparisons"]


def compare(*words, **options):
    return judged("compare", *words, **options)[0]


def refusal(*words, status=125, **options):
    done = steady(*words, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr
