"""--function, steady.h and Valgrind's client requests."""

import pytest

from harness import ROOT, measure, needs, needs_engine, run, steady
from probing import EVERY_EVENT, INCLUDE, assemble, stacks

pytestmark = needs_engine

UNIT = 100000  # the instructions of WORK(1), beside which all else is small
PRELUDE = """
    #include <pthread.h>
    #include <stdio.h>
    #include <steady.h>
    #include <sys/wait.h>
    #include <unistd.h>
    #if __has_include(<valgrind/callgrind.h>)
    #include <valgrind/callgrind.h>
    #endif
    #define CACHEGRIND(n) VALGRIND_DO_CLIENT_REQUEST_STMT(0x43470000 + (n), 0, 0, 0, 0, 0)
    __attribute__((noinline)) void *work(void *units)
    {
        long left = (long)units * 50000;
        __asm__ volatile("1: dec %0; jnz 1b" : "+r"(left));
        return NULL;
    }
    #define WORK(units) work((void *)units##L);
    void in_thread(void)
    {
        pthread_t thread;
        pthread_create(&thread, NULL, work, (void *)100);
        pthread_join(thread, NULL);
    }
"""


@pytest.fixture
def marked(build_c):
    return lambda body: build_c(f"{PRELUDE} int main(void) {{ {body} }}", INCLUDE, "-static")


def regions(measured):
    """Entries and units of WORK, by name."""
    return {
        region["name"]: (region["entries"], region["counts"]["instructions"] // UNIT)
        for region in measured.result["runs"][0].get("regions", [])
    }


NAMED = """
    WORK(1) steady_region_begin("outer"); WORK(2)
    for (int i = 0; i < 3; i++) {
        steady_region_begin("inner"); WORK(4) steady_region_end("inner");
    }
    steady_region_begin("outer"); in_thread(); steady_region_end("outer"); WORK(8)
    steady_region_end("outer"); WORK(16)
"""


@pytest.mark.parametrize("body, expected", [
    (NAMED, {"outer": (1, 22), "inner": (3, 12)}),
    ("WORK(1) steady_start(); WORK(2) in_thread(); steady_stop(); WORK(4)", {"marked": (1, 102)}),
    ("steady_start(); WORK(1) if (fork()) wait(NULL); WORK(2) steady_stop();", {"marked": (1, 5)}),
    ("WORK(1) CACHEGRIND(0); WORK(2) CACHEGRIND(1); WORK(4)", {"marked": (1, 2)}),
    ("WORK(1) CALLGRIND_TOGGLE_COLLECT; WORK(2) in_thread(); CALLGRIND_TOGGLE_COLLECT; WORK(4)",
     {"marked": (1, 2)}),
    ('WORK(1) CALLGRIND_DUMP_STATS; WORK(2) CALLGRIND_ZERO_STATS; WORK(4)'
     'CALLGRIND_DUMP_STATS_AT("b"); WORK(8) CALLGRIND_ZERO_STATS; WORK(16)',
     {"dump 1": (1, 1), "b": (1, 4), "dump 3": (1, 16)}),
    ('CALLGRIND_ZERO_STATS; WORK(1) CALLGRIND_START_INSTRUMENTATION; WORK(2)'
     'CALLGRIND_STOP_INSTRUMENTATION; WORK(4) CALLGRIND_DUMP_STATS_AT("a");',
     {"marked": (1, 2), "a": (1, 2)}),
], ids=["named", "process", "fork", "cachegrind", "toggle", "dumps", "harness"])
@needs("valgrind")
def test_regions_are_reported_beside_the_total(marked, body, expected):
    program = marked(body)
    assert run(program).returncode == 0
    plain, probed = measure(program), measure(program, flags=["-e", EVERY_EVENT], debug="single")
    assert regions(plain) == expected
    for one, other in zip(*(m.result["runs"][0]["regions"] for m in (plain, probed))):
        assert one["counts"]["instructions"] == other["counts"]["instructions"]
    assert plain.instructions == probed.instructions


STARTS_ITSELF = """
    if (getenv("CHILD")) { WORK(2) in_thread(); return 0; }
    WORK(1) steady_region_begin("job"); WORK(4) start(); steady_region_end("job"); WORK(8)
"""
START = """
    #include <stdlib.h>
    __attribute__((noipa)) void start(void)
    {
        if (!fork()) execle("/proc/self/exe", "child", NULL, (char *[]){"CHILD=1", NULL});
        wait(NULL);
    }
"""


def test_a_started_program_is_part_of_what_started_it(build_c):
    program = build_c(f"{PRELUDE}{START} int main(void) {{ {STARTS_ITSELF} }}", INCLUDE, "-static")
    assert regions(measure(program)) == {"job": (1, 106)}
    assert measure(program, flags=["--region=job"]).instructions // UNIT == 106
    assert measure(program, flags=["--function=start"]).instructions // UNIT == 102
    assert regions(measure(program, flags=["-i"])) == {"job": (1, 4)}


def test_chosen_region_is_the_total_of_every_command(marked):
    program = marked(NAMED)
    events = ["-e", EVERY_EVENT]
    inner = measure(program, flags=events).result["runs"][0]["regions"][1]["counts"]
    assert measure(program, flags=[*events, "--region=inner"]).counts == inner
    assert measure(program, flags=["--region=inner"]).instructions == inner["instructions"]
    assert sum(stacks(program, flags=["--region=inner"]).values()) == inner["instructions"]
    assert "3  inner" in steady("stat", "--", program).stderr


@pytest.mark.parametrize("flags, units", [
    (["--instr-atstart=no"], 2), (["--instr-atstart=no", "--collect-atstart=no"], 4),
    (["--collect-atstart=yes"], 3),
])
@needs("valgrind")
def test_switches_start_as_in_callgrind(marked, flags, units):
    program = marked("""
        WORK(1) CALLGRIND_START_INSTRUMENTATION; WORK(2) CALLGRIND_TOGGLE_COLLECT; WORK(4)
        CALLGRIND_STOP_INSTRUMENTATION; WORK(8)""")
    assert measure(program, flags=flags).instructions // UNIT == units


@needs("valgrind")
def test_program_reads_its_count(marked):
    program = marked("""
        uint64_t a = steady_instructions(); WORK(1) uint64_t b = steady_instructions(); WORK(3)
        printf("%d %d %lu %lu", steady_is_present(), (int)RUNNING_ON_VALGRIND, a,
               steady_instructions() - b - (b - a));""")
    assert run(program).stdout == "0 0 0 0"
    present, valgrind, first, difference = map(int, measure(program).stdout.split())
    assert (present, valgrind) == (1, 0) and first > 0 and abs(difference - 2 * UNIT) < 10
    for flags in (["--function=work"], ["-e", EVERY_EVENT]):
        assert measure(program, flags=flags).stdout == f"1 0 {first} {difference}"
    assert measure(program, flags=["--running-on-valgrind"]).stdout.startswith("1 1 ")


@pytest.mark.parametrize("language", ["gcc -xc -std=c89", "g++ -xc++", "gcc -xc -masm=intel -O2"])
def test_header_is_portable(language):
    done = run(*language.split(), "-Wall", "-Wextra", "-pedantic", "-Werror", "-c", "-o/dev/null",
               f"-include{ROOT / 'include/steady.h'}", "-",
               input="int main(void) { steady_start(); return 0; }")
    assert done.returncode == 0, done.stderr


FUNCTIONS = """
    call recursive; call outer; mov ecx, 3; call recursive; call emulated; call escapes
    resume: nop; jmp end
    .type outer, @function; outer: call leaf; nop; jmp leaf
    .type leaf, @function; leaf: nop; ret
    .type recursive, @function; recursive: jrcxz 1f; dec ecx; call recursive; 1: ret
    .type emulated, @function; emulated: rdtsc; mov eax, 39; syscall; ret
    .type escapes, @function; escapes: call 1f; 1: add rsp, 16; lea rax, [resume]; jmp rax
    .type unused, @function; unused: ret
    end:
"""


@pytest.mark.parametrize("name, instructions", [
    ("leaf", 4), ("outer", 7), ("recursive", 2 + 14), ("emulated", 4), ("escapes", 4), ("em*d", 4),
])
@pytest.mark.parametrize("debug", [None, "single,flush"])
def test_function(tmp_path, name, instructions, debug):
    counts = measure(assemble(tmp_path, FUNCTIONS), flags=["--function", name], debug=debug).counts
    assert (counts["instructions"], counts["syscalls"]) == (instructions, name.startswith("em"))


def test_function_in_a_library_loaded_later(build_c):
    library = build_c("int twice(int n) { return 2 * n; }", "-shared", "-fPIC", name="twice")
    program = build_c("""
        #include <dlfcn.h>
        int main(int argc, char **argv)
        {
            int (*twice)(int) = dlsym(dlopen(argv[argc - 1], RTLD_NOW), "twice");
            return twice(twice(twice(0)));
        }""")
    flags = ["--function=twice"]
    expected = stacks(program, library).own("twice")
    assert measure("sh", "-c", f"{program} {library}; :", flags=flags).instructions == expected > 0


@pytest.mark.parametrize("flag, complaint", [
    ("--function=unused", "'unused' was never entered"),
    ("--function=absent", "has a function 'absent'"),
    ("--region=absent", "'absent' was never entered"),
    ("--instr-atstart=no", "'marked' was never entered"),
])
@pytest.mark.parametrize("command", ["stat", "profile", "trace"])
def test_never_entered_is_an_error(tmp_path, command, flag, complaint):
    program = assemble(tmp_path, FUNCTIONS)
    done = steady(command, flag, "-o", tmp_path / "out", "--", program)
    assert done.returncode == 125 and complaint in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("body, complaint", [
    ('steady_region_end("a");', "had not begun"),
    ("steady_region_begin((char *)1);", "bad pointer"),
    ('char name[999]; sprintf(name, "%900d", 1); steady_region_begin(name);', "more than 255"),
])
def test_misused_region(marked, body, complaint):
    done = steady("stat", "--", marked(body))
    assert done.returncode == 125 and complaint in done.stderr
