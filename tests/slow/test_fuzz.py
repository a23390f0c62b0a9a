"""A short, seeded run of each fuzzer, under AddressSanitizer and UBSan."""

import shutil

import pytest

from harness import BUILD, TESTS, run


@pytest.mark.skipif(not shutil.which("clang"), reason="libFuzzer needs clang")
@pytest.mark.parametrize("name", sorted(path.stem for path in TESTS.glob("fuzz/*.c")))
def test_fuzzer_finds_nothing(name, tmp_path):
    done = run(TESTS / "fuzz/run", BUILD, name, "-seed=1", "-runs=5000", cwd=tmp_path, timeout=900)
    assert done.returncode == 0, done.stderr[-5000:]
    assert "Done 5000 runs" in done.stderr
