import pytest

EXTRA = 0


def work(steps):
    total = 1
    for i in range(steps):
        total = (total * 3 + i) & 0xFFFF
    return total


@pytest.mark.parametrize("which", range(10))
def test_steps(benchmark, which):
    benchmark(work, 1000 * (which + 1) + (4 * EXTRA if which == 3 else 0))
