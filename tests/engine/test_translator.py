"""Counts must equal a single-stepper's, and results the processor's, however code is translated."""

import functools
import os
from dataclasses import dataclass
from pathlib import Path

import pytest

import random_code
from harness import (
    TESTS, compile_program, directive, host_features, measure, needs_engine, run, steady,
)
from probing import check_forms_of_probes

pytestmark = needs_engine

HERE = TESTS / "engine/translator"
PROGRAMS = sorted((HERE / "programs").iterdir())
MODES = [None, "single", "single,flush", "paired", "paired,single,flush"]
# Low addresses take the translator's fast paths; those beyond 4 GB fit no 32-bit field.
ADDRESSES = {"low": "0x400000", "high": "0x140000000000"}
RANDOM_SEEDS = range(int(os.environ.get("STEADY_RANDOM_PROGRAMS", 24)))
NO_PTRACE = 77


def build(source, directory, *flags, place="low", runtime=True):
    return compile_program(
        source, directory / f"{source.stem}-{place}", *([HERE / "runtime.S"] if runtime else []),
        f"-I{HERE}", "-nostdlib", "-static", "-fPIE", "-fno-stack-protector", "-U_FORTIFY_SOURCE",
        f"-Wl,-Ttext-segment={ADDRESSES[place]},-z,noexecstack", *flags,
    )


def build_text(text, directory, **options):
    source = directory / "program.S"
    source.write_text(text)
    return build(source, directory, **options)


@dataclass
class Truth:
    """What the processor itself does with a program."""

    program: Path
    status: int
    output: bytes
    instructions: int


@pytest.fixture(scope="session")
def truth_of(tmp_path_factory):
    stepper = compile_program(HERE / "stepper.c", tmp_path_factory.mktemp("stepper") / "stepper")

    def step(program):
        count_file = program.with_suffix(".count")
        native = run(program, text=False, cwd=program.parent)
        stepped = run(stepper, count_file, program, text=False, cwd=program.parent)
        if stepped.returncode == NO_PTRACE:
            pytest.skip(stepped.stderr.decode())
        assert native.stderr == b""
        assert (stepped.stdout, stepped.stderr) == (native.stdout, b"")
        return Truth(program, stepped.returncode, native.stdout, int(count_file.read_text()))

    return step


def check(truth, flags=(), modes=MODES):
    for mode in modes:
        measured = measure(truth.program, flags=flags, debug=mode, text=False)
        assert (measured.status, measured.stderr) == (truth.status, b""), mode
        assert measured.stdout == truth.output, mode
        assert measured.instructions == truth.instructions, mode
        assert measured.caveats == []


EXIT = "mov eax, 231; xor edi, edi; syscall"
# Programs short enough to count by reading them, which tests the stepper too.
COUNTED = {
    "exit": (EXIT, 3, 0),
    "loop": (f"mov ecx, 10; loop .; {EXIT}", 14, 0),
    "rep": (f"lea rdi, [rsp - 99]; mov ecx, 50; rep stosb; rep stosb; {EXIT}", 7, 0),
    "call": (f"call 1f; {EXIT}; 1: ret", 5, 0),
    "system-call": (f"mov eax, 39; syscall; {EXIT}", 5, 0),
    "fault": ("nop; nop; mov eax, [0]", 2, 139),
    "wild-jump": ("xor eax, eax; jmp rax", 2, 139),
    "fork": (
        "mov eax, 57; syscall; mov edi, -1; xor esi, esi; xor edx, edx; xor r10d, r10d;"
        f"mov eax, 61; syscall; {EXIT}", 2 + 2 * 9, 0,
    ),
}


def build_counted(text, directory):
    return build_text(
        f".intel_syntax noprefix\n.globl _start\n_start: {text}\n", directory, runtime=False
    )


@pytest.mark.parametrize("name", COUNTED)
def test_counts_known_by_reading(name, truth_of, tmp_path):
    text, instructions, status = COUNTED[name]
    truth = truth_of(build_counted(text, tmp_path))
    assert (truth.instructions, truth.status) == (instructions, status)
    check(truth)


def test_a_count_beyond_32_bits(tmp_path):
    text = f"mov ecx, 70000000; 1: .rept 62; nop; .endr; dec ecx; jnz 1b; {EXIT}"
    assert measure(build_counted(text, tmp_path)).instructions == 1 + 70_000_000 * 64 + 3


def test_the_x87_environment_names_the_last_instruction(tmp_path):
    """No native run can be the oracle: on AMD it loses the address at any preemption."""
    text = """
        1: fldz; mov eax, 39; syscall; fnstenv [rsp - 32]
        lea eax, [rip + 1b]; xor edi, edi; cmp eax, [rsp - 20]; setne dil; mov eax, 231; syscall
    """
    assert measure(build_counted(text, tmp_path)).status == 0


def test_a_killed_process_keeps_its_count(tmp_path):
    """The child works, says so through a pipe, and waits; then its parent kills it."""
    text = f"""
        push rax; mov rdi, rsp; mov eax, 22; syscall
        mov eax, 57; syscall; mov ebx, eax; mov rsi, rsp; mov edx, 1; test eax, eax; jz 1f
        mov edi, [rsp]; xor eax, eax; syscall
        mov eax, 24; syscall
        mov edi, ebx; mov esi, 9; mov eax, 62; syscall
        xor esi, esi; xor edx, edx; xor r10d, r10d; mov eax, 61; syscall; {EXIT}
        1: mov ecx, 1000; loop .; mov edi, [rsp + 4]; mov eax, 1; syscall; mov eax, 34; syscall
    """
    parent, child = 6 + 5 + 3 + 2 + 4 + 5 + 3, 5 + 1001 + 3 + 2
    assert measure(build_counted(text, tmp_path)).instructions == parent + child


def build_awkward(source, directory, place):
    missing = set(directive(source, "needs")) - host_features()
    if missing:
        pytest.skip(f"this processor lacks {', '.join(sorted(missing))}")
    return build(source, directory, place=place)


@pytest.mark.parametrize("place", ADDRESSES)
@pytest.mark.parametrize("source", PROGRAMS, ids=lambda source: source.stem)
def test_awkward_code(source, place, truth_of, tmp_path):
    truth = truth_of(build_awkward(source, tmp_path, place))
    assert truth.status == 0
    check(truth, directive(source, "options"))


@pytest.mark.parametrize("place", ADDRESSES)
@pytest.mark.parametrize("source", PROGRAMS, ids=lambda source: source.stem)
def test_awkward_code_under_probes(source, place, tmp_path):
    check_forms_of_probes([build_awkward(source, tmp_path, place)], directive(source, "options"))


@pytest.mark.parametrize(
    "flags", ["-O0", "-O1", "-O2", "-Os", "-O3 -march=x86-64-v3", "-O2 -mindirect-branch=thunk"]
)
def test_compiled_code(flags, truth_of, tmp_path):
    truth = truth_of(build(HERE / "compiled.c", tmp_path, "-fcf-protection=none", *flags.split()))
    assert (truth.status, len(truth.output.split())) == (0, 5)
    check(truth)


def build_random(seed, directory, **options):
    place = "high" if seed % 3 == 2 else "low"
    return build_text(random_code.generate(seed, **options), directory, place=place)


@pytest.mark.parametrize("seed", RANDOM_SEEDS)
def test_random_code(seed, truth_of, tmp_path):
    truth = truth_of(build_random(seed, tmp_path))
    assert truth.status == 0 and truth.instructions > 500
    check(truth)


@pytest.mark.parametrize("seed", RANDOM_SEEDS[: len(RANDOM_SEEDS) // 4])
@pytest.mark.slow
def test_random_code_over_many_slices(seed, tmp_path):
    """Too long to step. Each seed of the run ends its slices at other places."""
    program = build_random(1000 + seed, tmp_path, rounds=10_000)
    native = run(program, text=False, check=True)
    count = functools.partial(measure, program, text=False)
    runs = [count(), count(debug="single"), count(debug="paired"), count(flags=["--seed", "1"])]
    assert [measured.stdout for measured in runs] == 4 * [native.stdout]
    assert len({measured.instructions for measured in runs}) == 1


@pytest.mark.parametrize("seed", RANDOM_SEEDS[: len(RANDOM_SEEDS) // 4])
def test_random_code_under_signals(seed, tmp_path):
    program = build_random(2000 + seed, tmp_path, rounds=3000, interrupted=True)
    native = run(program, text=False, check=True)
    first, second = (measure(program, text=False, debug=mode) for mode in (None, "single,flush"))
    assert first.stdout == second.stdout == native.stdout
    assert first.counts == second.counts


def test_an_instruction_beyond_the_cpu_runs_with_a_caveat(truth_of, tmp_path):
    text = "mov eax, 6; mov ebx, 3; andn edi, ebx, eax; mov eax, 231; syscall"
    truth = truth_of(build_counted(text, tmp_path))
    measured = measure(truth.program, flags=["--cpu", "v2"])
    assert (measured.status, measured.instructions) == (4, truth.instructions)
    assert ["--cpu" in caveat["text"] for caveat in measured.result["caveats"]] == [True]


def test_a_32_bit_system_call_is_refused(tmp_path):
    done = steady("stat", "--", build_counted("mov eax, 1; int 0x80", tmp_path))
    assert done.returncode in (125, 126)
    assert "int 0x80" in done.stderr and "steady time" in done.stderr


@pytest.mark.parametrize("seed", RANDOM_SEEDS[:6])
def test_random_code_under_probes(seed, tmp_path):
    check_forms_of_probes([build_random(seed, tmp_path)])
