"""steady trace."""

import bz2
import gzip
import lzma
import re
import resource
import subprocess

import pytest

from harness import STEADY, environment, measure, needs_engine, run, steady
from probing import assemble, champsim_records, symbols, written

pytestmark = needs_engine

STACK_POINTER, FLAGS, INSTRUCTION_POINTER = 6, 25, 26


def branch_kind(record):
    """By ChampSim's rules, which look at the registers alone."""
    if INSTRUCTION_POINTER not in record.written:
        return None
    stack, flags, pointer = (n in record.read for n in (STACK_POINTER, FLAGS, INSTRUCTION_POINTER))
    other = bool(set(record.read) - {STACK_POINTER, FLAGS, INSTRUCTION_POINTER})
    moves_stack = STACK_POINTER in record.written
    rules = {
        "jump": not (stack or flags or other),
        "indirect_jump": other and not (stack or pointer or flags),
        "conditional": pointer and (flags or other) and not (stack or moves_stack),
        "call": stack and pointer and moves_stack and not (flags or other),
        "indirect_call": stack and pointer and other and moves_stack and not flags,
        "return": stack and moves_stack and not pointer,
    }
    return next((kind for kind, holds in rules.items() if holds), "other")


BRANCHES = """
    jump_1: jmp 1f; nop
    1: xor ecx, ecx
    conditional_taken: jz 1f; nop
    1: conditional_untaken: jnz 1f
    conditional_rcx_taken: jrcxz 1f; nop
    1: inc ecx
    conditional_loop_untaken: loop 1b
    call_1: call return_1
    lea r10, [return_2]; mov [data], r10; push r10
    indirect_call_register: call r10
    indirect_call_memory: call [rip + data]
    indirect_call_stack: call [rsp]
    lea rax, [1f]
    indirect_jump_register: jmp rax
    return_1: ret
    return_2: repz ret
    1: lea rax, [1f]; push rax
    indirect_jump_stack: jmp [rsp]
    1: mov qword ptr [data], offset 1f
    indirect_jump_memory: jmp [rip + data]
    1: cpuid
"""


def test_champsim_branch_kinds(tmp_path):
    program = assemble(tmp_path, BRANCHES)
    labels = {address: name for name, address in symbols(program).items() if name != "_start"}
    records = champsim_records(written("trace", program, flags=["--format=champsim"]))
    assert len(records) == measure(program).instructions
    for record in records:
        label = labels.get(record.address, "")
        kind = re.match(r"(indirect_)?[a-z]*", label)[0] or None
        assert branch_kind(record) == kind, label
        assert record.is_branch == bool(kind)
        assert record.taken == (bool(kind) and "untaken" not in label), label
    assert sum(record.is_branch for record in records) == 16


ACCESSES = """
    lea rsp, [data + 256]; lea rbx, [data]
    push qword ptr [rbx + 8]; pop qword ptr [rsp + 16]; add [rbx + 24], ecx
    lea rsi, [rbx + 32]; lea rdi, [rbx + 64]; mov ecx, 2; rep movsw
    mov eax, 158; mov edi, 0x1002; mov rsi, rbx; syscall; mov al, fs:[40]
    fxsave [rbx + 512]
"""


def test_accesses_in_every_format(tmp_path):
    program = assemble(tmp_path, ACCESSES)
    data = symbols(program)["data"]
    expected = [
        ("r", 8, 8), ("w", 248, 8), ("r", 248, 8), ("w", 272, 8), ("r", 24, 4), ("w", 24, 4),
        ("r", 32, 2), ("w", 64, 2), ("r", 34, 2), ("w", 66, 2), ("r", 40, 1), ("w", 512, 512),
    ]

    def lines(name):
        return written("trace", program, flags=["--format", name]).decode().splitlines()

    extended = [(kind, int(a, 16), int(n, 16)) for kind, a, n in map(str.split, lines("xdin"))]
    assert [(kind, a - data, n) for kind, a, n in extended if kind != "i"] == expected
    assert lines("din") == [f"{'rwi'.index(kind)} {a:x}" for kind, a, _ in extended]
    text = lines("text")
    assert text[0] == "# pid 1000 tid 1000"
    assert text[5].split("\t") == [
        "4", hex(extended[8][1]), "_start", "add [rbx+0x18], ecx",
        f"load {data + 24:#x} 4", f"store {data + 24:#x} 4",
    ]
    records = champsim_records(written("trace", program, flags=["--format=champsim"]))
    assert [*dict.fromkeys(r.address for r in records)] == [a for k, a, _ in extended if k == "i"]
    assert [a - data for r in records[14:18] for a in r.stores] == [*range(512, 1024, 64)]
    assert (records[8].loads, records[8].stores) == ([data + 32], [data + 64])
    assert set(records[1].written) <= set(records[4].read) and FLAGS in records[4].written


def test_block_vectors(tmp_path):
    program = assemble(tmp_path, "mov ecx, 100; 1: nop; dec ecx; jnz 1b")
    for debug in (None, "single"):
        text = written("trace", program, flags=["--format=bbv", "--interval=110"], debug=debug)
        assert text == b"T:1:4 :2:106 \nT:2:110 \nT:2:81 :3:3 \n"
    done = steady("trace", "--format=bbv", "--interval=150", "-o", "-", "--", program)
    assert done.stdout == "T:1:4 :2:146 \nT:2:150 \n" and "the last 4 are under" in done.stderr


@pytest.mark.slow
def test_vector_of_many_blocks_fits_in_simpoints_line(tmp_path):
    program = assemble(tmp_path, "mov ecx, 999; 2: loop 2b; .rept 150000; jmp 1f; nop; 1:; .endr")
    line, = written("trace", program, flags=["--format=bbv"]).splitlines()
    counts = [int(count) for count in re.findall(rb":\d+:(\d+)", line)]
    assert len(line) < (1 << 20) - 2 and sum(counts) == measure(program).instructions
    assert 998 <= max(counts) < 1010


def test_champsim_has_every_line_of_a_long_copy(tmp_path):
    program = assemble(tmp_path, """lea rsi, [data]; lea rdi, [data + 0x10020]; mov ecx, 0x8000
        rep movsb""")
    data = symbols(program)["data"]
    records = champsim_records(written("trace", program, flags=["--format=champsim"]))
    assert {(a - data) // 64 for r in records for a in r.loads} == {*range(512)}
    assert {(a - data) // 64 for r in records for a in r.stores} == {*range(1024, 1024 + 513)}
    cut = written("trace", program, flags=["--format=champsim", "--count=6"])
    assert champsim_records(cut) == records[:6]


@pytest.mark.parametrize("name, expected", [
    ("champsim.trace", "champsim"), ("big.txt.champsim", "champsim"), ("champsim.txt", "text"),
    ("600.perlbench-210B.champsimtrace", "champsim"), ("a.dinner", "text"), ("a.bbv", "bbv"),
])
def test_format_from_the_name(tmp_path, name, expected):
    program = assemble(tmp_path, "")
    assert steady("trace", "-o", tmp_path / name, "--", program).returncode == 0
    assert (tmp_path / name).read_bytes() == written("trace", program, flags=["--format", expected])


PIPELINE = ("sh", "-c", "seq 300 | sort -r | cksum")


def test_window_is_a_slice_of_the_whole():
    def instructions(*flags, debug=None):
        return written("trace", *PIPELINE, flags=["--format=xdin", *flags], debug=debug).split(b"i")

    whole = instructions()[1:]
    assert len(whole) == measure(*PIPELINE, stderr=subprocess.STDOUT).instructions
    flags = ["--skip=400001", "--count=200k"]
    for extra, debug in (([], None), (["--stop"], "single,flush")):
        assert instructions(*flags, *extra, debug=debug)[1:] == whole[400001:600001]


FAR = """
    mov ecx, 50000000; 1: dec ecx; jnz 1b
    call late; call late; jmp 1f
    .type late, @function; late: push rax; pop rax; ret
    1:
"""


@pytest.mark.parametrize("flags, expected", [
    (["--skip=100000000", "--count=3"], ["100000000 jnz", "100000001 call", "100000002 push"]),
    (["--function=late", "--skip=2", "--count=2"], ["2 ret", "3 push"]),
])
def test_window_far_into_a_run(tmp_path, flags, expected):
    text = written("trace", assemble(tmp_path, FAR), flags=flags).decode()
    assert [" ".join(m) for m in re.findall(r"^(\d+)\t\S+\t\S+\t(\w+)", text, re.M)] == expected


def test_only_and_stop():
    flags = ["--only=sleep", "--count=5", "--stop"]
    text = written("trace", "sh", "-c", "sleep 1; while :; do :; done", flags=flags).decode()
    assert text.startswith("# pid 1001 ") and text.count("\n") == 6


@pytest.mark.parametrize("suffix, expand", [
    ("gz", gzip.decompress), ("xz", lzma.decompress), ("bz2", bz2.decompress),
    pytest.param("zst", lambda data: run("zstd", "-d", input=data, text=False).stdout,
                 marks=pytest.mark.slow),
])
def test_compression(tmp_path, suffix, expand):
    program, path = assemble(tmp_path, BRANCHES), tmp_path / f"a.champsim.{suffix}"
    assert steady("trace", "-o", path, "--", program).returncode == 0
    assert expand(path.read_bytes()) == written("trace", program, flags=["--format=champsim"])
    assert suffix != "gz" or path.read_bytes()[4:8] == bytes(4), "it holds the time"


ENDLESS = "1: jmp 1b"


def test_failed_write_keeps_the_old_file(tmp_path):
    program, path = assemble(tmp_path, ENDLESS), tmp_path / "out" / "a.champsim"
    path.parent.mkdir()
    path.write_text("old")
    limit = (20 << 20,) * 2
    done = steady("trace", "-o", path, "--", program,
                  preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit))
    assert done.returncode == 125
    assert done.stderr == f"steady: cannot write '{path}': File too large\n"
    assert list(path.parent.iterdir()) == [path] and path.read_text() == "old"


@pytest.mark.parametrize("body", ["", ENDLESS])
def test_full_disk(tmp_path, body):
    done = steady("trace", "-o", "/dev/full", "--", assemble(tmp_path, body))
    assert done.returncode == 125
    assert done.stderr == "steady: cannot write '/dev/full': No space left on device\n"


def test_closed_pipe(tmp_path):
    with subprocess.Popen(
        [STEADY, "trace", "-o", "-", "--", assemble(tmp_path, ENDLESS)], env=environment(),
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
    ) as process:
        process.stdout.read(1)
        process.stdout.close()
        assert process.stderr.read() == b"steady: cannot write '-': Broken pipe\n"
    assert process.returncode == 125


@pytest.mark.parametrize("body, flags, status, complaint", [
    ("", ["--skip=3"], 125, "the run counted 3 instructions"),
    (ENDLESS, ["--count=9", "--timeout=300ms"], 124, "timed out"),
    ("", ["--stop"], 125, "--count"), ("", ["--interval=5"], 125, "bbv"),
    ("", ["--count=0"], 125, "--count"),
])
def test_no_file_without_a_whole_trace(tmp_path, body, flags, status, complaint):
    done = steady("trace", *flags, "-o", tmp_path / "a.gz", "--", assemble(tmp_path, body))
    assert done.returncode == status and complaint in done.stderr
    assert not list(tmp_path.glob("a.gz*"))


def test_short_window_says_so(tmp_path):
    done = steady("trace", "--count=9", "--", assemble(tmp_path, ""), cwd=tmp_path)
    assert done.returncode == 0 and "after 3 of the 9" in done.stderr
    assert (tmp_path / "trace.txt").read_text().count("\n") == 4
