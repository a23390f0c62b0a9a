"""Runs the cmocka programs built from unit/."""

import pytest

from harness import BUILD, TESTS, run


@pytest.mark.parametrize("name", sorted(path.stem for path in TESTS.glob("unit/test_*.c")))
def test_unit(name, tmp_path):
    done = run(BUILD / "unit" / name, cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
