"""Real programs give their native output and one count. `./dev repeat` is the long form."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from bench import workloads
from harness import ONE_CORE, TESTS, compile_program, measure, needs_engine, run

pytestmark = needs_engine

EVERY = {
    f"{list_name}/{workload.name}": workload.command
    for list_name in ("repeat", "speed") for workload in workloads.read_list(list_name)
}


def count(command, **options):
    options.setdefault("cwd", workloads.prepare())
    measured = measure(*command, text=False, **options)
    assert (measured.status, measured.caveats) == (0, []), measured.stderr
    return measured


def assert_same(first, second):
    assert (first.counts, first.stdout) == (second.counts, second.stdout)


@pytest.mark.parametrize("name", EVERY)
def test_two_runs_at_once_agree_with_each_other_and_with_linux(name):
    native = run(*EVERY[name], cwd=workloads.prepare(), env=workloads.native_ports(), text=False)
    assert native.returncode == 0, native.stderr
    with ThreadPoolExecutor() as pool:
        free, pinned = pool.map(lambda prefix: count(EVERY[name], prefix=prefix), [[], ONE_CORE])
    assert workloads.stable_part(free.stdout) == workloads.stable_part(native.stdout)
    assert_same(free, pinned)


def test_another_seed_gives_another_schedule_that_repeats():
    first, other, again = (count(EVERY["repeat/locks"], flags=["--seed", seed]) for seed in "011")
    assert first.counts != other.counts
    assert_same(other, again)


@pytest.mark.parametrize("name", ["pipeline", "locks", "openmp", "go", "python-threads"])
def test_translation_does_not_move_threads(name):
    command = EVERY[f"repeat/{name}"]
    assert_same(count(command), count(command, debug="single,flush"))


def test_go_collects_garbage_beside_a_tight_loop(tmp_path):
    (tmp_path / "gc.go").write_text("""
        package main
        import "runtime"
        func main() {
            go func() { for {} }()
            for i := 0; i < 5; i++ { runtime.Gosched(); runtime.GC() }
        }
    """)
    cache = {"GOCACHE": tmp_path / "cache", "GOPATH": tmp_path / "path", "GO111MODULE": "off"}
    run("go", "build", "gc.go", cwd=tmp_path, env=cache, check=True)
    assert_same(count([tmp_path / "gc"]), count([tmp_path / "gc"]))


@pytest.mark.parametrize("name", ["pipeline", "make", "python-processes"])
def test_a_portable_count_survives_a_copy(name, tmp_path):
    places = [tmp_path / "a", tmp_path / "a folder with a much longer name" / "project"]
    for place, copy in zip(places, (shutil.copy2, shutil.copy)):  # the second has new mtimes
        shutil.copytree(workloads.prepare(), place, copy_function=copy)
    clutter = {f"VARIABLE_{number}": number * "x" for number in range(200)}
    assert_same(*(
        count(EVERY[f"repeat/{name}"], flags=["--portable"], cwd=place, env=env)
        for place, env in zip(places, ({}, clutter))
    ))


@pytest.mark.parametrize("name", ["pipeline", "go"])
def test_a_restricted_host_counts_the_same(name, tmp_path):
    restrict = compile_program(TESTS / "slow/restrict.c", tmp_path / "restrict")
    assert run(restrict, "setarch", "-R", "true").returncode != 0
    command = EVERY[f"repeat/{name}"]
    assert_same(count(command), count(command, prefix=[restrict]))


@pytest.mark.parametrize(
    "setting", ["ulimit -s unlimited", "ulimit -s 1024", "ulimit -n 256", "trap '' INT PIPE"]
)
def test_the_callers_limits_do_not_show(setting):
    prefix = ["sh", "-c", f'{setting} && exec "$@"', "sh"]
    if run(*prefix, "true").returncode != 0:
        pytest.skip(f"'{setting}' is refused here")
    plain = ["sh", "-c", 'exec "$@"', "sh"]  # a shell adds to the environment
    assert_same(*(count(EVERY["repeat/pipeline"], prefix=each) for each in (plain, prefix)))
