"""src/stats against SciPy, on seeded samples."""

import ctypes
from collections import Counter

import numpy
import pytest
import scipy.stats
from pytest import approx

from harness import ROOT, run

DOUBLE, SIZE = ctypes.c_double, ctypes.c_size_t
VALUES = numpy.ctypeslib.ndpointer(numpy.float64, flags="C")


def doubles(names):
    return [(name, DOUBLE) for name in names.split()]


class Interval(ctypes.Structure):
    _fields_ = doubles("low high")


class Summary(ctypes.Structure):
    _fields_ = [
        ("count", SIZE), *doubles("median mad mean stddev min max"), ("median_interval", Interval),
    ]


class Trend(ctypes.Structure):
    _fields_ = doubles("correlation p_value change")


class Modes(ctypes.Structure):
    _fields_ = doubles("low high high_share")


SIGNATURES = {
    "summarise": (Summary, VALUES, SIZE),
    "quantile": (DOUBLE, VALUES, SIZE, DOUBLE),
    "mean_interval": (Interval, VALUES, SIZE, DOUBLE),
    "median_ratio_interval": (Interval, ctypes.POINTER(Summary), ctypes.POINTER(Summary)),
    "student_two_tails": (DOUBLE, DOUBLE, DOUBLE),
    "student_quantile": (DOUBLE, DOUBLE, DOUBLE),
    "is_outlier": (ctypes.c_bool, ctypes.POINTER(Summary), DOUBLE),
    "trend": (Trend, VALUES, SIZE),
    "two_modes": (ctypes.c_bool, VALUES, SIZE, ctypes.POINTER(Modes)),
    "balanced_order": (None, ctypes.c_uint64, ctypes.c_uint64, SIZE, ctypes.POINTER(SIZE)),
}


@pytest.fixture(scope="module")
def c(tmp_path_factory):
    source, path = ROOT / "src", tmp_path_factory.mktemp("stats") / "stats.so"
    done = run(
        "gcc", "-O1", "-shared", "-fPIC", "-D_GNU_SOURCE", f"-I{source}", "-o", path,
        *source.glob("stats/*.c"), source / "base/alloc.c", source / "base/error.c", "-lm",
    )
    assert done.returncode == 0, done.stderr
    library = ctypes.CDLL(str(path))
    for name, (result, *arguments) in SIGNATURES.items():
        function = getattr(library, f"stats_{name}")
        function.restype, function.argtypes = result, arguments
        setattr(library, name, function)
    return library


def samples():
    random = numpy.random.default_rng(1)
    for count in (3, 4, 5, 6, 7, 10, 31, 200, 5000):
        yield random.normal(1e9, 1e3, count)
        yield random.lognormal(14, 1, count)
        yield numpy.append(random.integers(50, 54, count - 1), 60.0)  # many ties
        yield random.normal(100, 5, count) + numpy.linspace(0, 4, count)


def test_summaries(c):
    for values in samples():
        ours = c.summarise(values, len(values))
        assert ours.median == approx(numpy.median(values), rel=1e-14)
        assert ours.mad == approx(scipy.stats.median_abs_deviation(values), rel=1e-9)
        assert ours.mean == approx(numpy.mean(values), rel=1e-14)
        assert ours.stddev == approx(scipy.stats.tstd(values), rel=1e-9)
        assert (ours.min, ours.max) == (min(values), max(values))
        for share in (0, 0.01, 0.25, 0.9, 1):
            assert c.quantile(numpy.sort(values), len(values), share) == approx(
                scipy.stats.scoreatpercentile(values, 100 * share), rel=1e-12)


def test_intervals(c):
    for values in samples():
        count, mean, ordered = len(values), numpy.mean(values), sorted(values)
        ours = c.mean_interval(values, count, 0.95)
        low, high = scipy.stats.t.interval(0.95, count - 1, 0, scipy.stats.sem(values))
        assert (ours.low - mean, ours.high - mean) == approx((low, high), rel=1e-6)

        ours = c.summarise(values, count).median_interval
        rank = int(scipy.stats.binom.ppf(0.025, count, 0.5))
        if rank == 0:
            assert numpy.isnan(ours.low) and numpy.isnan(ours.high)
        else:
            assert (ours.low, ours.high) == (ordered[rank - 1], ordered[count - rank])


def test_student_distribution(c):
    for freedom in (1, 2, 2.5, 9, 30, 1000, 100000):
        for t in (0, 0.01, 1, -2, 5, 30):
            assert c.student_two_tails(t, freedom) == approx(
                2 * scipy.stats.t.sf(abs(t), freedom), rel=1e-7, abs=0)
        for share in (0.0005, 0.025, 0.6, 0.975, 0.99995):
            assert c.student_quantile(share, freedom) == approx(
                scipy.stats.t.ppf(share, freedom), rel=1e-6)


def test_trend_is_spearmans(c):
    for values in samples():
        ours = c.trend(values, len(values))
        correlation, p_value = scipy.stats.spearmanr(range(len(values)), values)
        assert ours.correlation == approx(correlation, abs=1e-12)
        assert ours.p_value == approx(p_value, rel=1e-6)


def test_one_value_has_no_spread(c):
    summary = c.summarise(numpy.array([7.0]), 1)
    assert summary.median == summary.mean == 7
    assert numpy.isnan(summary.stddev)


@pytest.mark.parametrize("count", [6, 10, 50, 400])
def test_ratio_interval_covers_the_truth(c, count):
    random, covered = numpy.random.default_rng(count), 0
    for _ in range(1000):
        slow = c.summarise(1.5 * random.lognormal(0, 0.3, count), count)
        fast = c.summarise(random.lognormal(0, 0.1, count), count)
        interval = c.median_ratio_interval(slow, fast)
        covered += interval.low <= 1.5 <= interval.high
    assert covered >= 935


def test_two_modes_are_found_and_rarely_imagined(c):
    random, modes = numpy.random.default_rng(2), Modes()
    for count in (20, 60, 1000):
        for draw in (random.normal, random.lognormal, random.uniform):
            alarms = sum(c.two_modes(10 + draw(size=count), count, modes) for _ in range(200))
            assert alarms <= 10, (count, draw)
        values = random.normal(100, 1, count)
        values[::3] += 20
        values[1] = 1000
        assert c.two_modes(values, count, modes)
        assert (modes.low, modes.high) == approx((100, 120), abs=2)
        assert modes.high_share == approx(1 / 3, abs=0.08)


def test_outliers_are_far_in_both_senses(c):
    noisy = c.summarise(numpy.random.default_rng(3).normal(100, 1, 500), 500)
    assert c.is_outlier(noisy, 115) and not c.is_outlier(noisy, 105)
    constant = c.summarise(numpy.full(9, 100.0), 9)
    assert c.is_outlier(constant, 103) and not c.is_outlier(constant, 101)


@pytest.mark.parametrize("count", range(1, 8))
def test_order_is_balanced(c, count):
    def order(seed, turn):
        places = (SIZE * count)()
        c.balanced_order(seed, turn, count, places)
        return tuple(places)

    for block in range(3):
        rounds = [order(5, block * count + turn) for turn in range(count)]
        for line in (*rounds, *zip(*rounds)):
            assert sorted(line) == list(range(count))
        if count % 2 == 0:
            pairs = Counter(pair for line in rounds for pair in zip(line, line[1:]))
            assert set(pairs.values()) == {1}
    assert count == 1 or len({order(seed, 0) for seed in range(20)}) > 1
