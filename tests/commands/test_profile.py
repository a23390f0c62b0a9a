"""steady profile."""

import re
import shutil
import subprocess

import pytest

from harness import STEADY, compile_program, environment, measure, needs, needs_engine, run, steady
from probing import EVERY_EVENT, PROGRAMS, assemble, stacks, written

pytestmark = needs_engine

SPIN = 2002
# With `-o -`, the program's output goes where its errors do.
LIKE_PROFILED = {"stderr": subprocess.STDOUT}


@pytest.fixture(scope="module")
def control(tmp_path_factory):
    output = tmp_path_factory.mktemp("control") / "control"
    return compile_program(PROGRAMS / "control.cpp", output, "-O2", "-fno-ipa-icf", compiler="g++")


@pytest.fixture(scope="module")
def control_stacks(control):
    return stacks(control)


def test_total_equals_the_count(control, control_stacks):
    total = measure(control, **LIKE_PROFILED).instructions
    assert sum(control_stacks.values()) == total
    flat = stacks(control, flags=["--flat"])
    assert sum(flat.values()) == total
    assert all(control_stacks.own(name) == cost for (name,), cost in flat.items())
    assert stacks(control, debug="single,flush") == control_stacks


def test_stacks_follow_every_way_out_of_a_function(control_stacks):
    paths = control_stacks.paths("main", "spin")
    assert {re.sub(r"raises;.*\[signal\]", "raises;[signal]", path) for path in paths} == {
        "main;ping;pong;ping;spin", "main;tail_caller;tail_callee;spin",
        "main;jumps;jumper;spin", "main;jumps;spin",
        "main;catches;thrower;spin", "main;catches;catches.cold;spin",
        "main;raises;[signal];handler;spin", "main;raises;spin",
        "main;forks;spin", "main;shapes::box<int>::area(int);spin",
    }
    assert control_stacks.paths("worker", "spin") == {"worker;spin"}
    assert control_stacks.own("spin") == 13 * SPIN


@pytest.mark.parametrize("name", [
    "ping", "pong", "tail_caller", "jumper", "thrower", "catches", "handler", "raises", "worker",
    "forks", "shapes::box<int>::area(int)",
])
def test_inclusive_cost_equals_the_count_inside(control, control_stacks, name):
    inside = measure(control, flags=["--function", name], **LIKE_PROFILED).instructions
    assert inside == control_stacks.inclusive(name) > SPIN


def annotate(path, *options):
    """The rows of callgrind_annotate's tables, by name."""
    done = run("callgrind_annotate", "--threshold=100", "--auto=no", "--show-percs=no",
               *options, path)
    assert (done.returncode, done.stderr) == (0, "")
    return {
        re.sub(r"^\S*?:| \[/.*", "", name): [int(n.replace(",", "")) for n in numbers.split()]
        for numbers, name in re.findall(r"^((?: *[\d,]+ )+) *(\S.*)$", done.stdout, re.MULTILINE)
    }


@needs("callgrind_annotate")
def test_callgrind_annotate_shows_the_same(tmp_path, control, control_stacks):
    path, events = tmp_path / "callgrind.out", ["-e", EVERY_EVENT]
    path.write_bytes(written("profile", control, flags=["--format=callgrind", *events]))
    counts = measure(control, flags=events, **LIKE_PROFILED).counts
    own, inclusive = annotate(path), annotate(path, "--inclusive=yes")
    assert own["PROGRAM TOTALS"] == list(counts.values())
    for name in ("main", "ping", "pong", "tail_caller", "jumper", "handler", "forks"):
        assert own[name][0] == control_stacks.own(name), name
        assert inclusive[name][0] == control_stacks.inclusive(name), name
    inside = measure(control, flags=[*events, "--function=raises"], **LIKE_PROFILED).counts
    assert inclusive["raises"] == list(inside.values())


def test_lines_and_calls(tmp_path):
    program = assemble(tmp_path, """mov ebx, 7
        1: call leaf
        dec ebx; jnz 1b; mov eax, 60; syscall
        .type leaf, @function; leaf: nop; nop; ret""")
    report = steady("profile", "--lines", "--", program).stderr
    rows = re.findall(r"^ +(\d+) +\S+% +(\d+) +\S+%  kernel.s:(\d+)", report, re.MULTILINE)
    assert rows[:3] == [("21", "21", "13"), ("16", "16", "12"), ("7", "28", "11")]
    assert re.search(r" 7  leaf  \(kernel\)", steady("profile", "--", program).stderr)


HOT = """
    __attribute__((noinline)) static void hot(void) { for (volatile int i = 0; i < 99999; i++); }
    int main(void) { hot(); }"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.slow
def test_separate_debug_file(tmp_path, compiler):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    (tmp_path / "hot.c").write_text(HOT)
    program = compile_program(tmp_path / "hot.c", tmp_path / "hot", compiler=compiler)
    address = int(re.search(r"(\w+) t hot", run("nm", program).stdout)[1], 16)
    cost = stacks(program).own("hot")
    run("objcopy", "--only-keep-debug", program, "symbols", cwd=tmp_path, check=True)
    run("strip", program, check=True)
    assert stacks(program).own(f"hot+{address:#x}") == cost
    run("objcopy", "--add-gnu-debuglink=symbols", program, cwd=tmp_path, check=True)
    assert "hot.c:2  hot  (hot)" in steady("profile", "--lines", "--top=1", "--", program).stderr


def test_program_that_is_deleted_during_the_run(build_c):
    program = build_c(HOT)
    assert stacks("sh", "-c", f"{program}; rm {program}").own("hot") > 99999


@needs("rustc")
def test_rust_names(tmp_path):
    (tmp_path / "a.rs").write_text(
        'mod inner { pub fn greet() { println!("hi"); } } fn main() { inner::greet() }')
    run("rustc", "a.rs", cwd=tmp_path, check=True)
    cost = stacks(tmp_path / "a").inclusive("a::inner::greet")
    flags = ["--function=a::inner::greet"]
    assert measure(tmp_path / "a", flags=flags, **LIKE_PROFILED).instructions == cost > 0


NASTY = """</script><script>window.broken = "&amp;"</script><img src=x onerror='broken=1'>"""


@pytest.fixture
def jit(build_c):
    """Compiles a loop and its caller, and names them as its arguments say."""
    return build_c(r"""
        #include <stdio.h>
        #include <string.h>
        #include <sys/mman.h>
        #include <unistd.h>
        int main(int argc, char **argv)
        {
            char path[64], *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            memcpy(code, "\xe8\x01\0\0\0\xc3" "\xb8\0\0\1\0\xff\xc8\x75\xfc\xc3", 16);
            ((void (*)(void))code)();
            sprintf(path, "/tmp/perf-%d.map", getpid());
            if (argc == 3)
                fprintf(fopen(path, "w"), "junk\n%lx 10 old\n%lx 6 %s\n%lx a %s\n",
                        (long)code, (long)code, argv[1], (long)code + 6, argv[2]);
            fflush(NULL);
            dprintf(1, "named\n");
            getchar();
        }""")


LOOP = 2 * 65536 + 2


def test_names_from_a_perf_map(jit):
    named = stacks(jit, "JS:outer a.js:1", "Lpkg;::inner")
    assert named.paths("main", "Lpkg:::inner") == {"main;JS:outer a.js:1;Lpkg:::inner"}
    assert (named.own("JS:outer a.js:1"), named.own("Lpkg:::inner")) == (2, LOOP)
    assert stacks(jit).own("[unnamed code]") == 2 + LOOP


def test_runs_side_by_side_have_their_own_perf_maps(jit):
    with subprocess.Popen(
        [STEADY, "profile", "--top=1", "--", jit, "outer", "first"], env=environment(), text=True,
        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
    ) as waiting:
        assert waiting.stdout.readline() == "named\n"
        assert stacks(jit, "outer", "second").own("second") == LOOP
        assert "  first  " in waiting.communicate()[1]


def test_page_in_a_browser(tmp_path, jit, browser):
    page = tmp_path / "profile.html"
    assert steady("profile", "-o", page, "--", jit, "outer", NASTY).returncode == 0
    browser.get(page.as_uri())

    def frame(name):
        frames = browser.find_elements("class name", "flame-frame")
        return next((f for f in frames if f.get_attribute("textContent") == name), None)

    def part(name):
        return browser.find_element("class name", f"flame-{name}")

    whole = frame("all").size["width"]
    assert frame(NASTY).size["width"] < 0.9 * whole and frame("_dl_start")
    frame(NASTY).click()
    assert frame(NASTY).size["width"] == whole and not frame("_dl_start")
    assert f"{LOOP:,} instructions" in part("detail").text and NASTY in part("detail").text
    part("reset").click()
    part("search").send_keys("<SCRIPT>")
    assert [f.text[:9] for f in browser.find_elements("class name", "found")] == [NASTY[:9]]
    row = browser.find_element("css selector", "tbody tr").text
    assert NASTY in row and part("found").text.split()[0] in row
    assert browser.execute_script("return [window.broken, document.images.length]") == [None, 0]
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert browser.get_log("browser") == []


def test_status_and_only(build_c):
    program = build_c(HOT)
    command = ("sh", "-c", f"{program}; exit 3")
    profile = stacks(*command, flags=["--only", program], status=3)
    counted = measure(*command, flags=["--only", program], **LIKE_PROFILED)
    assert sum(profile.values()) == counted.instructions


@pytest.mark.parametrize("flags, complaint", [
    (["-e", "ref-cycles"], "cannot profile 'ref-cycles'"), (["-e", "cs"], "cannot profile 'cs'"),
    (["--format=svg"], "--format"), (["--flat", "--inclusive"], "--flat"),
    (["-o", "/nonexistent/a.html"], "cannot write"), (["-o", "/dev/full"], "No space left"),
])
def test_errors(flags, complaint):
    done = steady("profile", *flags, "--", "true")
    assert done.returncode == 125 and complaint in done.stderr
