"""The heap events, page faults and peak memory."""

import json
import re
import subprocess
import sys

import pytest

from harness import ROOT, compile_program, measure, needs, needs_engine, run, steady
from probing import EVERY_EVENT, INCLUDE, PROGRAMS, assemble, stacks

pytestmark = needs_engine

HEAP = ("heap-allocations", "heap-bytes", "heap-peak")
HEAP_FLAGS = ["-e", ",".join(HEAP)]
PAGE = 4096


def figures(counts):
    return tuple(counts[event] for event in HEAP)


def by_region(measured):
    return {region["name"]: region["counts"] for region in measured.result["runs"][0]["regions"]}


def library(name):
    path = run("gcc", f"-print-file-name={name}").stdout.strip()
    if path == name:
        pytest.skip(f"needs {name}")
    return path


@pytest.mark.parametrize("flags, allocator", [
    ([], None),
    *(pytest.param(flags, allocator, marks=pytest.mark.slow) for flags, allocator in [
        (["-O0"], None), (["-static"], None), (["-static-pie"], None), (["-s", "-fno-plt"], None),
        ([], "libjemalloc.so"), (["-static"], "libjemalloc.a"), ([], "libjemalloc_pic.a"),
        (["-s"], "libjemalloc_pic.a"), ([], "libmimalloc.so"), ([], "libtcmalloc_minimal.so.4"),
    ]),
], ids=str)
def test_every_way_to_allocate(tmp_path, flags, allocator):
    linked = ["-Wl,--no-as-needed", library(allocator)] if allocator else []
    program = compile_program(PROGRAMS / "allocates.cpp", tmp_path / "a", INCLUDE, *flags, *linked,
                              compiler="g++")
    measured = measure(program, flags=HEAP_FLAGS)
    assert figures(by_region(measured)["all"]) == (16, 20326, 15000) and not measured.caveats
    assert measured.counts["heap-peak"] >= (1 << 20) + 15000
    chosen = measure(program, flags=[*HEAP_FLAGS, "--region=all"], debug="single,flush")
    assert figures(chosen.counts) == (16, 20326, 15000)


OWN_INTERFACE = """
    #include <steady.h>
    #include <%s>
    int main(void) { %s; steady_region_begin("all"); %s steady_region_end("all"); }
"""


@pytest.mark.slow
@pytest.mark.parametrize("allocator, header, setup, body", [
    ("libjemalloc.so", "jemalloc/jemalloc.h", "", """
        void *a = mallocx(100, 0), *b = mallocx(200, MALLOCX_ZERO);
        sdallocx(a, 100, 0); dallocx(rallocx(b, 400, 0), 0);"""),
    ("libmimalloc.so", "mimalloc.h", "mi_heap_t *heap = mi_heap_new()", """
        void *a = mi_zalloc_small(100), *b = mi_heap_calloc(heap, 2, 100);
        mi_free_size(a, 100); mi_free(mi_reallocn(b, 4, 100));"""),
], ids=["jemalloc", "mimalloc"])
def test_an_allocators_own_interface(build_c, allocator, header, setup, body):
    program = build_c(OWN_INTERFACE % (header, setup, body), INCLUDE, library(allocator))
    assert figures(by_region(measure(program, flags=HEAP_FLAGS))["all"]) == (3, 700, 400)


@needs("valgrind")
@pytest.mark.parametrize("source, compiler", [
    ("heap_threads.c", "gcc"), ("heap_containers.cpp", "g++"),
])
def test_threads_agree_with_dhat(tmp_path, source, compiler):
    program = compile_program(ROOT / "bench/programs" / source, tmp_path / "a", compiler=compiler)
    report = run("valgrind", "--tool=dhat", f"--dhat-out-file={tmp_path}/out", program).stderr
    found = re.search(r"(?s)Total: +(\S+) bytes in (\S+) blocks.*At t-gmax: +(\S+) bytes", report)
    total_bytes, blocks, peak = (int(number.replace(",", "")) for number in found.groups())
    counts = measure(program, flags=HEAP_FLAGS).counts
    assert figures(counts) == pytest.approx((blocks, total_bytes, peak), rel=0.005)


@pytest.mark.slow
def test_asking_changes_no_other_count(tmp_path):
    program = compile_program(ROOT / "bench/programs/heap_threads.c", tmp_path / "a")
    memory = f"{','.join(HEAP)},page-faults,peak-memory"
    alone = measure(program, flags=["-e", memory]).counts
    for others in ("instructions,cs,duration_time", EVERY_EVENT, "cycles"):
        plain = measure(program, flags=["-e", others]).counts
        assert measure(program, flags=["-e", f"{others},{memory}"]).counts == {**plain, **alone}


PHASES = """
    #include <stdlib.h>
    #include <sys/wait.h>
    #include <unistd.h>
    void *volatile kept;
    __attribute__((noipa)) void many(void) { for (int i = 100; i--;) free(kept = malloc(10)); }
    __attribute__((noipa)) void large(void) { kept = malloc(5000); }
    int main(void)
    {
        many(); large();
        if (fork()) wait(NULL); else large();
    }
"""


def test_heap_in_a_profile_and_a_function(build_c):
    program = build_c(PHASES)
    assert figures(measure(program, flags=HEAP_FLAGS).counts) == (102, 11000, 10000)
    inside = measure(program, flags=[*HEAP_FLAGS, "--function=many"])
    assert figures(inside.counts) == (100, 1000, 10)
    for flags in ([], ["--flat"]):
        profile = stacks(program, flags=["-e", "heap-bytes", *flags])
        costs = {stack[-1]: cost for stack, cost in profile.items()}
        assert costs == {"many": 1000, "large": 10000}
    lines = steady("profile", "--lines", "--top=1", "-e", "heap-allocations", "--", program).stderr
    assert "program.c:6  many" in lines
    peaks = steady("profile", "-e", "heap-peak", "--", program).stderr
    assert re.search(r"15,000 +heap-peak +# added up over processes", peaks)


@needs("go")
def test_go_shows_no_heap(tmp_path):
    (tmp_path / "a.go").write_text("package main\nvar x []int\nfunc main() { x = make([]int, 99) }")
    run("go", "build", "-ldflags=-s", "-o", "a", "a.go", cwd=tmp_path, check=True)
    measured = measure("sh", "-c", f"{tmp_path}/a; true", flags=[*HEAP_FLAGS, "-e", "peak-memory"])
    assert figures(measured.counts) == ("not counted",) * 3 and measured.caveats == ["own-heap"]
    assert measured.counts["peak-memory"] > 0
    for words in (["profile", "--", "./a"], ["compare", "./a", "./a"]):
        done = steady(words[0], "-e", "heap-bytes", *words[1:], cwd=tmp_path)
        assert done.returncode == 125 and "Go keeps its own heap" in done.stderr


def test_stripped_static_program_shows_no_heap(build_c):
    report = steady("stat", *HEAP_FLAGS, "--", build_c(PHASES, "-static", "-s")).stderr
    assert report.count("<not counted>") == 3 and "allocator has no symbols" in report
    assert " Repeatable" in report


@pytest.mark.slow
def test_python_says_what_is_left_out():
    command = (sys.executable, "-S", "-c", "[str(i) for i in range(20000)]")
    pooled = measure(*command, flags=HEAP_FLAGS)
    whole = measure(*command, flags=[*HEAP_FLAGS, "--env=PYTHONMALLOC=malloc"])
    assert (pooled.caveats, whole.caveats) == (["own-heap"], [])
    assert whole.counts["heap-allocations"] > pooled.counts["heap-allocations"] + 20000
    assert "PYTHONMALLOC" in steady("stat", "-x,", *HEAP_FLAGS, "--", *command).stderr


def toucher(tmp_path, pages):
    return assemble(tmp_path, f"""
        lea rdi, [data]; mov ecx, {pages}; push rax
        1: call touch; add rdi, {PAGE}; loop 1b; jmp 1f
        .type touch, @function; touch: mov [rdi], al; ret; .size touch, . - touch
        1:""")


def test_each_page_is_one_fault(tmp_path):
    events = ["-e", "page-faults,peak-memory"]
    few = measure(toucher(tmp_path, 10), flags=events).counts
    program = toucher(tmp_path, 1010)
    assert measure(program, flags=events).counts == {
        "page-faults": few["page-faults"] + 1000, "peak-memory": few["peak-memory"] + 1000 * PAGE}
    inside = measure(program, flags=[*events, "--function=touch"]).counts
    assert inside == {"page-faults": 1010, "peak-memory": 1010 * PAGE}
    assert stacks(program, flags=["-e", "page-faults"]).own("touch") == 1010
    window = measure(program, flags=[*events, "--skip=9", "--count=50"]).counts
    assert window["page-faults"] == 10


MAPPINGS = """
    #include <steady.h>
    #include <string.h>
    #include <sys/mman.h>
    static void use(const char *region, size_t pages)
    {
        steady_region_begin(region);
        char *memory = mmap(0, pages * 4096, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        munmap(memset(memory, 1, pages * 4096), pages * 4096);
        steady_region_end(region);
    }
    int main(void) { use("first", 1); use("large", 500); use("small", 100); use("small", 100); }
"""


def test_a_region_has_its_own_peak(build_c):
    measured = measure(build_c(MAPPINGS, INCLUDE), flags=["-e", "page-faults,peak-memory"])
    regions = by_region(measured)
    assert regions["large"] == {"page-faults": 500, "peak-memory": 500 * PAGE}
    assert regions["small"] == {"page-faults": 200, "peak-memory": 100 * PAGE}
    assert 500 * PAGE < measured.counts["peak-memory"] < 700 * PAGE


def test_units_line_up():
    report = steady("stat", "-e", "instructions,peak-memory,task-clock", "--", "true").stderr
    names = re.finditer(r"^(.* )(?:instructions|peak-memory|task-clock)$", report, re.MULTILINE)
    assert [len(match[1]) for match in names] == [25] * 3


@pytest.mark.slow
def test_a_gate_on_the_heap_names_the_line(tmp_path, build_c):
    (tmp_path / "steady.yaml").write_text(
        "benchmarks: [{name: a, command: ./program, event: 'heap-bytes,heap-peak', seeds: 1}]")
    build_c(PHASES)
    assert steady("check", "--update", cwd=tmp_path).returncode == 0
    assert steady("check", cwd=tmp_path).returncode == 0
    (tmp_path / "program").rename(tmp_path / "old")
    build_c(PHASES.replace("malloc(10)", "malloc(90)"))
    done = steady("check", cwd=tmp_path, stderr=subprocess.STDOUT)
    assert done.returncode == 1 and "many itself costs more" in done.stdout
    assert re.search(r"heap-bytes +11,000 +19,000 .* MORE", done.stdout)
    done = steady("compare", "-e", "heap-bytes", "--export-json=-", "./old", "./program",
                  cwd=tmp_path)
    cause, = json.loads(done.stdout)["comparisons"][0]["causes"]
    assert (cause["function"], cause["place"], cause["b"]) == ("many", "program.c:6", 9000)
