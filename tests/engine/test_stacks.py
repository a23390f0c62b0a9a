"""Call stacks and --function, where a program switches stacks, binds lazily or inlines."""

import re
import subprocess

import pytest

from harness import STEADY, compile_program, measure, needs, needs_engine, run, steady
from probing import PROGRAMS, stacks

pytestmark = needs_engine

SPIN = 2002


def inside(name, *command, flags=()):
    """With `-o -`, a profiled program's output goes where its errors do."""
    flags = [*flags, "--function", name]
    return measure(*command, flags=flags, stderr=subprocess.STDOUT).instructions


def under(profile, name, leaf):
    return sum(cost for stack, cost in profile.items() if name in stack and leaf in stack)


@pytest.fixture(scope="module")
def switches(tmp_path_factory):
    output = tmp_path_factory.mktemp("switches") / "switches"
    return compile_program(PROGRAMS / "switches.c", output, "-O2", "-U_FORTIFY_SOURCE")


@pytest.mark.parametrize("words", ["context", "assembly", "jump", "context in-frame",
                                   "assembly in-frame", "jump in-frame"])
def test_each_coroutine_has_its_own_stack(switches, words):
    command = (switches, *words.split())
    profile = stacks(*command)
    spins = {name: under(profile, name, "spin") / SPIN for name in ("heavy", "light", "schedule")}
    assert spins == {"heavy": 30, "light": 10, "schedule": 1}
    assert profile.paths("main", "spin") == {"main;schedule;spin"}
    for name in ("heavy", "schedule"):
        assert inside(name, *command) == profile.inclusive(name)


@needs("go")
@pytest.mark.parametrize("link, cores", [
    ("-ldflags=", 4), ("-ldflags=-s", 1), ("-buildmode=pie", 2),
])
def test_each_goroutine_has_its_own_stack(tmp_path, link, cores):
    program, flags = tmp_path / "a", [f"--cores={cores}"]
    run("go", "build", link, "-o", program, PROGRAMS / "goroutines.go", check=True)
    profile = stacks(program, flags=flags)
    expected = {"sends": 30, "receives": 10, "spins": 700, "grows": 2, "descend": 1, "survives": 3,
                "fails": 1, "main": 1}
    leaf = profile.own("main.leaf") / 746
    for name, calls in expected.items():
        own = sum(cost for stack, cost in profile.items()
                  if f"main.{name}" in stack and stack[-1] == "main.leaf")
        assert own == pytest.approx(calls * leaf, abs=100), name
    for name in ("main.sends", "main.spins", "main.grows", "main.survives"):
        assert inside(name, program, flags=flags) == profile.inclusive(name), name


SORTS = """
    #include <stdlib.h>
    int numbers[5000];
    int order(const void *one, const void *other) { return *(int *)one - *(int *)other; }
    int main(void) { qsort(numbers, 5000, sizeof *numbers, order); }
"""


def test_the_lazy_binder_gets_only_its_own_cost(build_c):
    lazy = stacks(build_c(SORTS, "-Wl,-z,lazy"))
    eager = stacks(build_c(SORTS, "-Wl,-z,now"))
    assert lazy.paths("main", "order") == eager.paths("main", "order")
    assert 0 < lazy.inclusive("main") - eager.inclusive("main") < 5000 < eager.own("order")


INLINED = """
    volatile unsigned sink;
    __attribute__((noinline)) void note(unsigned x) { sink = x; }
    static inline __attribute__((always_inline)) void hash(void)
    {
        for (int k = 0; k < 99; k++) sink = sink * 31 + 7;
        note(sink);
    }
    static inline __attribute__((always_inline)) void twice(void) { hash(); hash(); }
    int main(void) { for (int i = 0; i < 100; i++) { twice(); hash(); } }
"""


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", []),
    *(pytest.param(*row, marks=pytest.mark.slow) for row in [
        ("gcc", ["-gdwarf-4"]), ("gcc", ["-flto"]), ("gcc", ["-gsplit-dwarf"]), ("clang", []),
    ]),
], ids=str)
def test_inlined_calls_are_frames(tmp_path, compiler, flags):
    if run("sh", "-c", f"command -v {compiler}").returncode:
        pytest.skip(f"needs {compiler}")
    (tmp_path / "a.c").write_text(INLINED)
    program = compile_program(tmp_path / "a.c", tmp_path / "a", "-O2", *flags, compiler=compiler)
    profile, plain = stacks(program), stacks(program, flags=["--no-inline"])
    assert profile.paths("main", "note") == {"main;hash;note", "main;twice;hash;note"}
    assert profile.own("hash") > 0.95 * plain.own("main") and not plain.inclusive("hash")
    assert profile.inclusive("main") == plain.inclusive("main")
    assert stacks(program, flags=["--flat"]).own("hash") == profile.own("hash")
    assert stacks(program, debug="single,flush") == profile
    for name in ("hash", "twice"):
        assert inside(name, program) == profile.inclusive(name)
    assert re.search(r"inlined +a.c:9 +twice", steady("profile", "--callers=hash", program).stderr)


TEMPLATES = """
    #define KEPT __attribute__((noipa))
    volatile long sink;
    namespace n {
    template <class T> KEPT void work(T k) { while (k--) sink = k; }
    template <class T> struct box { KEPT bool operator<(T k) { work(k); return sink; } };
    namespace { inline __attribute__((always_inline)) void hidden() { work(7); sink = 0; } }
    }
    int main() { n::work<unsigned>(1000); n::box<long>() < 1000; n::hidden(); }
"""


def test_a_template_goes_by_its_plain_name(tmp_path):
    (tmp_path / "a.cc").write_text(TEMPLATES)
    program = compile_program(tmp_path / "a.cc", tmp_path / "a", compiler="g++")
    profile = stacks(program)
    instances = {name for stack in profile for name in stack if "n::work<" in name}
    assert len(instances) == 3
    assert inside("n::work", program) == sum(map(profile.inclusive, instances))
    operator = profile.inclusive("n::box<long>::operator<(long)")
    assert inside("n::box::operator<", program) == operator
    hidden = "n::(anonymous namespace)::hidden"
    assert inside(hidden, program) == profile.inclusive(hidden) > 0


TWINS = """
    long often(long n) { long sum = 0; while (n--) sum = sum * 3 + n; return sum; }
    long rare(long) __attribute__((alias("often")));
    long (*volatile calls[])(long) = {rare, often};
    int main(void) { return calls[0](10) + calls[1](1000) == 1; }
"""


def test_functions_that_share_code_are_named_together(build_c):
    program = build_c(TWINS)
    for name, other in (("rare", "often"), ("often", "rare")):
        caveat, = measure(program, flags=["--function", name]).result["caveats"]
        assert caveat["kind"] == "shared-code" and f"same code as '{other}'" in caveat["text"]
    assert stacks(program).own("rare (or often)") > 1000
    assert not measure(program, flags=["--function=main"]).caveats


def test_lines_compressed_by_zstd(build_c):
    program = build_c(INLINED)
    plain = steady("profile", "--lines", "--top=3", "--", program).stderr
    if run("objcopy", "--compress-debug-sections=zstd", program).returncode:
        pytest.skip("needs binutils 2.40")
    packed = steady("profile", "--lines", "--top=1", "--", program).stderr
    assert "program.c:6  hash" in plain and "program.c:6  hash" in packed


def evaluator(kinds):
    """Functions that call each other at random, and so make new stacks without end."""
    names = [f"kind{i}" for i in range(kinds)]
    return "\n".join([
        "#include <stdlib.h>", "static unsigned long state = 1;",
        f"static long (*table[{kinds}])(int);",
        "#define EVALUATE(d) (state = state * 6364136223846793005 + 1,"
        f" (d) ? table[(state >> 33) % {kinds}](d) : 1)",
        *(f"static long {name}(int d) {{ long a = EVALUATE(d - 1); return a * {2 * i + 3}"
          " + EVALUATE(d - 1); }" for i, name in enumerate(names)),
        f"static long (*table[{kinds}])(int) = {{{', '.join(names)}}};",
        "int main(int argc, char **argv)",
        "{ volatile long sum = 0; for (long n = atol(argv[argc - 1]); n--;) sum += EVALUATE(10); }",
    ])


@needs("/usr/bin/time")
def test_memory_follows_the_graph_and_inclusive_costs_stay_exact(build_c):
    program = build_c(evaluator(40))

    def profile(rounds):
        done = run("/usr/bin/time", "-f%M", STEADY, "profile", "--top=0", "--", program, rounds,
                   stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        return done.stdout, int(done.stdout.split()[-1])

    (_, short_kib), (report, long_kib) = profile(400), profile(4000)
    assert long_kib < 1.5 * short_kib and "outer callers were left out" in report
    for name in ("main", "kind7"):
        shown = re.search(rf"% +([\d,]+) +\S+% +[\d,]+  {name}  ", report)[1]
        assert int(shown.replace(",", "")) == inside(name, program, 4000)
