"""The processor model gives known answers, points the right way, repeats and changes nothing."""

import re
from pathlib import Path

import pytest

from harness import ONE_CORE, compile_program, measure, needs_engine, steady
from probing import INCLUDE, assemble, written

pytestmark = needs_engine

WAYS = Path(__file__).parent / "cycles/ways.c"
TURNS = 20_000


@pytest.fixture(scope="module")
def ways(tmp_path_factory):
    return compile_program(WAYS, tmp_path_factory.mktemp("ways") / "ways", "-static", INCLUDE)


def modelled(*command, flags=(), events="instructions,cycles", **options):
    measured = measure(*command, flags=["-e", events, *flags], **options)
    assert (measured.status, measured.caveats) == (0, []), measured.stderr
    return measured


def parts(measured):
    return measured.result["runs"][0]["cycle_parts"]


@pytest.mark.parametrize("body, least, most", [
    ("imul rax, rax;" * 4, 12, 12.2),
    ("imul rax, rax; imul rbx, rbx; imul rdx, rdx; imul rsi, rsi", 4, 4.2),
    ("add rax, rbx;" * 16, 16, 16.2),
    ("add rax, 1; add rbx, 1; add rdx, 1; add rsi, 1;" * 4, 4, 4.5),
    ("xor eax, eax; imul rax, rax;" * 4, 4, 4.2),
    ("mov rdi, [rdi];" * 2, 8, 10),
    ("add qword ptr [rdi + 8], 1", 4, 7),
    ("lock add qword ptr [rdi + 8], 1", 12, 25),
    ("addsd xmm0, xmm1; addsd xmm0, xmm1", 6, 8),
], ids=lambda value: value[:24] if isinstance(value, str) else "")
def test_a_loop_takes_what_bounds_it(tmp_path, body, least, most):
    program = assemble(tmp_path, f"""
        lea rdi, data; mov [rdi], rdi; mov ecx, {TURNS}
        1: {body}
        dec ecx; jnz 1b
    """)
    assert least <= modelled(program, events="cycles:u").counts["cycles:u"] / TURNS <= most


@pytest.mark.parametrize("job, causes", [
    ("walk", "L2 L3 memory TLB"), ("atomics", "dependences"), ("branches", "branches"),
    ("writes", "kernel"), ("sharing", "sharing"),
])
def test_the_slow_way_costs_more_for_its_own_reason(ways, job, causes):
    fast, slow = (modelled(ways, job, way) for way in "01")
    gain = slow.counts["cycles"] - fast.counts["cycles"]
    assert gain > 0.3 * fast.counts["cycles"]
    assert sum(parts(slow)[cause] - parts(fast)[cause] for cause in causes.split()) > 0.6 * gain


def test_the_parts_add_up(ways):
    measured = modelled(ways, "walk", "1", events="cycles,cycles:u,cycles:k,cycles-kernel")
    counts = measured.counts
    assert counts["cycles"] == counts["cycles:u"] + counts["cycles:k"]
    assert counts["cycles"] == sum(parts(measured).values())
    assert counts["cycles:k"] == counts["cycles-kernel"] > 0
    report = steady("stat", "-e", "cycles", "--", ways, "walk", "1").stderr
    assert re.search(rf"{counts['cycles:k']:,} +[\d.]+% +the kernel", report)


@pytest.mark.parametrize("job", ["mix", "sharing"])
@pytest.mark.parametrize("clock", ["instructions", "cycles"])
def test_cycles_owe_nothing_to_the_translator_or_the_host(ways, job, clock):
    def count(events="", **options):
        return modelled(ways, job, "1", flags=["--clock", clock],
                        events="instructions,cycles,duration_time" + events, **options).counts

    usual = count()
    assert count(debug="paired,flush", prefix=ONE_CORE) == usual
    assert count(",branches").items() >= usual.items()


@pytest.mark.parametrize("job", ["mix", "threads"])
def test_asking_for_cycles_changes_no_other_count(ways, job):
    events = "instructions,syscalls,context-switches,duration_time,task-clock"
    plain = modelled(ways, job, "0", events=events).counts
    assert modelled(ways, job, "0", events=events + ",cycles").counts.items() >= plain.items()


def test_samples_stand_for_the_whole(ways):
    whole = modelled(ways, "mix", "1", flags=["--no-sampling"]).counts
    sampled = [modelled(ways, "mix", "1", flags=["--seed", seed]).counts for seed in "01"]
    assert whole["instructions"] > 50_000_000
    assert sampled[0]["cycles"] != sampled[1]["cycles"]
    for counts in sampled:
        assert counts["cycles"] == pytest.approx(whole["cycles"], rel=0.03)


def test_under_the_cycle_clock_a_program_times_itself_as_the_model_does(ways):
    def own_time(way, clock):
        measured = modelled(ways, "own_time", way, flags=["--clock", clock])
        return int(measured.stdout), measured.result["runs"][0]["regions"][0]["counts"]

    for way in "01":
        printed, region = own_time(way, "cycles")
        assert printed == pytest.approx(region["cycles"] / 2, rel=0.01)
        printed, region = own_time(way, "instructions")
        assert printed == pytest.approx(region["instructions"] / 2, rel=0.01)


def test_a_profile_has_all_cycles_at_the_right_functions(ways):
    text = written("profile", ways, "mix", "1", flags=["-e", "cycles", "--format=folded"]).decode()
    costs = dict.fromkeys(["walk", "atomics", "branches"], 0)
    total = 0
    for stack, cost in (line.rsplit(" ", 1) for line in text.splitlines()):
        total += int(cost)
        if stack.rsplit(";")[-1] in costs:
            costs[stack.rsplit(";")[-1]] += int(cost)
    assert total == modelled(ways, "mix", "1").counts["cycles"]
    for name, cost in costs.items():
        alone = modelled(ways, "mix", "1", flags=["--function", name]).counts["cycles"]
        assert cost == pytest.approx(alone, rel=0.15)


def test_each_page_that_is_touched_is_a_fault_and_has_a_price(ways):
    few, many = (modelled(ways, "pages", count, events="page-faults,peak-memory,cycles:k").counts
                 for count in ("1000", "3000"))
    assert many["page-faults"] - few["page-faults"] == 2000
    assert many["peak-memory"] - few["peak-memory"] == 2000 * 4096
    assert 1000 < (many["cycles:k"] - few["cycles:k"]) / 2000 < 5000
