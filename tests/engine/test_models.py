"""The simulated caches, TLBs and branch predictor, against arithmetic and against cachegrind."""

import re

import pytest

from harness import compile_program, host_features, measure, needs, needs_engine, run, steady
from probing import EVERY_EVENT, PROGRAMS, assemble

pytestmark = needs_engine


def sweep(lines, stride=64, access="mov rax, [rsi]", passes=10):
    return f"""
        mov edx, {passes}
        1: lea rsi, [data]; mov ecx, {lines}
        2: {access}; add rsi, {stride}; dec ecx; jnz 2b
        dec edx; jnz 1b
    """


def code_loop(lines):
    """Ten passes over whole lines, with a line before them and one after."""
    return f"""
        mov edx, 10
        .balign 64
        1: .fill {lines * 64 - 8}, 1, 0x90
        dec edx; jnz 1b
    """


LOAD_MISSES, STORE_MISSES = "L1-dcache-load-misses", "L1-dcache-store-misses"
FETCH_MISSES = "L1-icache-load-misses"

# The first level has 64 sets of 8 lines. With one line more, a set of 9 misses on every pass.
KERNELS = {
    "fits": (sweep(512), {LOAD_MISSES: 512, "LLC-load-misses": 512, "L1-dcache-loads": 5120}),
    "one line over": (sweep(513), {LOAD_MISSES: 513 + 9 * 9, "LLC-load-misses": 513}),
    "twice over": (sweep(1024), {LOAD_MISSES: 10240, "LLC-load-misses": 1024}),
    "one set of 8": (sweep(8, 4096), {LOAD_MISSES: 8}),
    "one set of 9": (sweep(9, 4096), {LOAD_MISSES: 90}),
    "straddling": (sweep(100, 128, "mov rax, [rsi + 60]", 1) + sweep(200), {LOAD_MISSES: 100}),
    "stores": (
        sweep(1024, access="mov [rsi], rax"),
        {STORE_MISSES: 10240, LOAD_MISSES: 0, "LLC-store-misses": 1024},
    ),
    "read-modify-write": (
        sweep(100, access="inc qword ptr [rsi]"),
        {"L1-dcache-loads": 1000, "L1-dcache-stores": 1000, LOAD_MISSES: 100, STORE_MISSES: 0},
    ),
    "hints": (
        sweep(9, access="prefetcht0 [rsi]; nop dword ptr [rsi]; lea rax, [rsi]"),
        {"L1-dcache-loads": 0, LOAD_MISSES: 0},
    ),
    "stolen registers": (
        sweep(100, access="mov r10, rsi; mov r11d, 8; mov r11, [r10 + r11 * 2]; mov rax, [r10]"),
        {"L1-dcache-loads": 2000, LOAD_MISSES: 100},
    ),
    "rep": (
        "lea rsi, [data]; lea rdi, [data + 65536]; mov ecx, 6400; rep movsb; rep stosb",
        {"rep-iterations": 6400, "L1-dcache-loads": 6400, LOAD_MISSES: 100, STORE_MISSES: 100},
    ),
    "rep backwards": (
        "lea rdi, [data + 6392]; mov ecx, 800; std; rep stosq; cld",
        {"rep-iterations": 800, "L1-dcache-stores": 800, STORE_MISSES: 100},
    ),
    "rep that ends early": (
        "mov byte ptr [data + 99], 1; lea rdi, [data]; mov al, 1; mov ecx, 999; repne scasb",
        {"rep-iterations": 100, "L1-dcache-loads": 100},
    ),
    "64 pages": (sweep(64, 4096), {"dTLB-load-misses": 64}),
    "65 pages": (sweep(65, 4096), {"dTLB-load-misses": 65 + 9 * 5}),
    "code fits": (code_loop(512), {FETCH_MISSES: 514, "iTLB-load-misses": 9}),
    "code twice over": (code_loop(1024), {FETCH_MISSES: 10242, "LLC-fetch-misses": 1026}),
    # Eight histories lead to all ones. Seven are met once, the last twice, and the end surprises.
    "loop": (
        "mov ecx, 1000; 1: dec ecx; jnz 1b",
        {"branches": 1000, "branch-misses": 7 + 2 + 1, "estimated-cycles": 2004 + 110 + 100},
    ),
    "one indirect target": (
        "lea rbx, [1f]; call 2f; call 2f; call 2f; jmp 3f; 2: jmp rbx; 1: ret; 3:",
        {"branches": 10, "branch-misses": 1},
    ),
}


@pytest.mark.parametrize("name", KERNELS)
def test_kernels(tmp_path, name):
    body, expected = KERNELS[name]
    program = assemble(tmp_path, body)
    together = measure(program, flags=["-e", EVERY_EVENT]).counts
    assert {event: together[event] for event in expected} == expected
    for event, count in expected.items():
        assert measure(program, flags=["-e", event]).counts[event] == count, event


def test_geometry(tmp_path):
    flags = ["-e", f"{LOAD_MISSES},LLC-load-misses", "--D1=1K,2,32", "--LL", "2048,1,128"]
    counts = measure(assemble(tmp_path, sweep(128, 32)), flags=flags).counts
    assert counts == {LOAD_MISSES: 1280, "LLC-load-misses": 320}


@pytest.mark.parametrize("flag, gather, loads", [
    ("avx2", "vpcmpeqd ymm2, ymm2, ymm2; vpgatherdd ymm0, [rsi + ymm1 * 4], ymm2", 8),
    ("avx2", "vpcmpeqd xmm2, xmm2, xmm2; vpgatherdq ymm0, [rsi + xmm1 * 4], ymm2", 2),
    ("avx512vl", "mov eax, 0x8003; kmovw k1, eax; vmovdqu32 zmm17, [rip + 1f];"
     "vpgatherdd zmm0{k1}, [rsi + zmm17 * 4]", 3),
])
def test_gather_reads_each_active_lane(tmp_path, flag, gather, loads):
    if flag not in host_features():
        pytest.skip(f"the host lacks {flag}")
    program = assemble(tmp_path, f"""
        lea rsi, [data + 4096]; vmovdqu ymm1, [rip + 1f]; {gather}; jmp 2f
        .balign 64
        1: .long {", ".join(str(16 * lane) for lane in range(-4, 12))}
        2:
    """)
    counts = measure(program, flags=["--cpu=host", "-e", f"{LOAD_MISSES},L1-dcache-loads"]).counts
    assert counts == {LOAD_MISSES: 1 + loads, "L1-dcache-loads": 1 + gather.count("rip") + loads}


def test_processes_share_code_but_not_equal_addresses_of_data(tmp_path):
    program = assemble(tmp_path, f"""
        mov eax, 57; syscall
        mov edi, -1; xor esi, esi; xor edx, edx; xor r10d, r10d; mov eax, 61; syscall
        {sweep(100)}
    """)
    alone = 2  # lines of code
    counts = measure(program, flags=["-e", f"{LOAD_MISSES},{FETCH_MISSES}"]).counts
    assert counts == {LOAD_MISSES: 200, FETCH_MISSES: alone}


def test_rep_that_runs_into_translated_code(build_c):
    program = build_c("""
        #include <sys/mman.h>
        int main(int argc, char **argv)
        {
            unsigned char *pages = mmap(0, 8192, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            long count = argv[argc - 1][0] == 'y' ? 8192 : 0;
            pages[4096] = 0xc3;
            ((void (*)(void))(pages + 4096))();
            __asm__ volatile("rep stosb" : "+D"(pages), "+c"(count) : "a"(0) : "memory");
        }""")
    flags = ["-e", "rep-iterations", "--function=main"]
    assert measure(program, "y", flags=flags).counts == {"rep-iterations": 8192}


@needs("valgrind")
@pytest.mark.parametrize("geometry", [
    ["--I1=32768,8,64", "--D1=32768,8,64", "--LL=262144,8,64"],
    ["--I1=4096,2,32", "--D1=65536,4,32", "--LL=524288,16,128"],
])
def test_within_a_percent_of_cachegrind(tmp_path, geometry):
    # musl has one memcpy, while glibc picks one by the CPU, which differs between the two.
    program = compile_program(PROGRAMS / "mixed.c", tmp_path / "mixed", "-static",
                              compiler="musl-gcc")
    output = tmp_path / "cachegrind.out"
    run("valgrind", "--tool=cachegrind", "--cache-sim=yes", f"--cachegrind-out-file={output}",
        *geometry, program, check=True)
    names, totals = (
        re.search(rf"^{key}: (.*)$", output.read_text(), re.MULTILINE)[1].split()
        for key in ("events", "summary")
    )
    theirs = dict(zip(names, map(int, totals)))
    ours = measure(program, flags=["-e", EVERY_EVENT, *geometry]).counts
    for event, name in {
        FETCH_MISSES: "I1mr", LOAD_MISSES: "D1mr", STORE_MISSES: "D1mw",
        "LLC-fetch-misses": "ILmr", "LLC-load-misses": "DLmr", "LLC-store-misses": "DLmw",
    }.items():
        assert ours[event] == pytest.approx(theirs[name], rel=0.01), event


def test_report_marks_what_is_simulated():
    report = steady("stat", "-e", "branches,branch-misses", "--", "true").stderr
    assert re.search(r" branches$", report, re.MULTILINE)
    assert re.search(r" branch-misses +# simulated$", report, re.MULTILINE)


@pytest.mark.parametrize("value, complaint", [
    ("32K", "SIZE,WAYS,LINE"), ("32K,8,64,1", "SIZE,WAYS,LINE"), ("32K,8,48", "line size"),
    ("48K,8,64", "number of sets"), ("32K,0,64", "number of sets"), ("0,1,64", "holds from"),
    ("1T,8,64", "holds from"),
])
def test_bad_geometry(value, complaint):
    done = steady("stat", f"--D1={value}", "--", "true")
    assert done.returncode == 125 and "--D1" in done.stderr and complaint in done.stderr
