"""Seeded random x86-64 programs, which end by printing their registers, flags and memory.

The generator follows which flags are defined, and a program reads no other; so its output is the
same on every processor. Every register but rsp holds data, with r10 and r11 the most often.
"""

import random

ALL = frozenset("CPAZSO")
CONDITIONS = {
    "o": "O", "no": "O", "b": "C", "ae": "C", "e": "Z", "ne": "Z", "be": "CZ", "a": "CZ",
    "s": "S", "ns": "S", "p": "P", "np": "P", "l": "SO", "ge": "SO", "le": "ZSO", "g": "ZSO",
}
LEGACY = ["ax", "cx", "dx", "bx", "bp", "si", "di"]
REGISTERS = [
    {64: f"r{n}", 32: f"e{n}", 16: n, 8: n[0] + "l" if n[1] == "x" else n + "l"} for n in LEGACY
] + [{64: f"r{n}", 32: f"r{n}d", 16: f"r{n}w", 8: f"r{n}b"} for n in range(8, 16)]
FAVOURED = REGISTERS + 4 * [r for r in REGISTERS if r[64] in ("r10", "r11")]
SIZES = {8: "byte", 16: "word", 32: "dword", 64: "qword", 128: "xmmword", 256: "ymmword"}
DATA_BYTES = 1024

# (template, widths, flags read, flags defined, flags left undefined). In a template, {r} and {s}
# are registers, {m} is memory, {x} is either, {i} is an immediate, and {n} a small count.
EVERY, WIDE, LONG = (8, 16, 32, 64), (16, 32, 64), (32, 64)
TEMPLATES = [
    *[(f"{op} {form}", EVERY, read, defined, undefined)
      for op, read, defined, undefined in [
          ("add", "", ALL, ""), ("sub", "", ALL, ""), ("cmp", "", ALL, ""), ("mov", "", "", ""),
          ("adc", "C", ALL, ""), ("sbb", "C", ALL, ""), ("xor", "", "CPZSO", "A"),
          ("or", "", "CPZSO", "A"), ("test", "", "CPZSO", "A")]
      for form in ("{r}, {x}", "{x}, {r}", "{x}, {i}")],
    ("inc {x}", EVERY, "", "PAZSO", ""),
    ("dec {x}", EVERY, "", "PAZSO", ""),
    ("neg {x}", EVERY, "", ALL, ""),
    ("not {x}", EVERY, "", "", ""),
    ("xchg {x}, {r}", EVERY, "", "", ""),
    ("xadd {x}, {r}", EVERY, "", ALL, ""),
    ("lock cmpxchg {m}, {r}", EVERY, "", ALL, ""),
    ("mul {x}", EVERY, "", "CO", "PAZS"),
    ("imul {r}, {x}", WIDE, "", "CO", "PAZS"),
    ("imul {r}, {x}, {i}", WIDE, "", "CO", "PAZS"),
    *[(f"{op} {{x}}, {{n}}", EVERY, "", "CPZS", "AO") for op in ("shl", "shr", "sar")],
    *[(f"{op} {{x}}, cl", LONG, "", "", "AO") for op in ("shl", "shr", "sar")],
    *[(f"{op} {{x}}, {{n}}", EVERY, "C", "C", "O") for op in ("rol", "ror", "rcl", "rcr")],
    ("shld {x}, {r}, {n}", WIDE, "", "CPZS", "AO"),
    ("shrd {x}, {r}, cl", LONG, "", "", "AO"),
    *[(f"{op} {{r}}, {{s}}", WIDE, "", "C", "PASO") for op in ("bt", "bts", "btr", "btc")],
    ("btc {m}, {n}", WIDE, "", "C", "PASO"),
    ("popcnt {r}, {x}", WIDE, "", ALL, ""),
    *[(f"{op} {{r}}, {{x}}", WIDE, "", "CZ", "PASO") for op in ("lzcnt", "tzcnt")],
    *[(f"{op} {{r}}, {{x}}", LONG, "", "CZSO", "PA") for op in ("blsr", "blsmsk")],
    ("andn {r}, {s}, {x}", LONG, "", "CZSO", "PA"),
    ("bextr {r}, {x}, {s}", LONG, "", "CZO", "PAS"),
    *[(f"{op} {{r}}, {{s}}, {{x}}", LONG, "", "", "") for op in ("pdep", "pext", "mulx")],
    *[(f"{op} {{r}}, {{x}}, {{s}}", LONG, "", "", "") for op in ("shlx", "sarx")],
    ("rorx {r}, {x}, {n}", LONG, "", "", ""),
    ("bswap {r}", LONG, "", "", ""),
    ("movbe {r}, {m}", WIDE, "", "", ""),
    ("crc32 {r}, {x}", LONG, "", "", ""),
    ("lea {r}, [{r64} + {s64} * 4 + {i}]", WIDE, "", "", ""),
    ("movsx {s64}, {x}", (8, 16), "", "", ""),
    ("movzx {s32}, {x}", (8, 16), "", "", ""),
    ("movabs {r}, {wide}", (64,), "", "", ""),
    ("push {x}; pop {r}", (16, 64), "", "", ""),
    ("push {r}; pop {m}", (64,), "", "", ""),
    ("mov [rsp - 8 * {n} - 64], {r}; add {s}, [rsp - 80]", (64,), "", ALL, ""),
    ("xchg ah, bh; mov ch, [rip + data + {n}]; cqo", (64,), "", "", ""),
    ("cmc", (64,), "C", "C", ""),
    ("lahf", (64,), "CPAZS", "", ""),
    ("sahf", (64,), "", "CPAZS", ""),
    ("vmovq xmm{v}, {x}", (64,), "", "", ""),
    ("vpinsrd xmm{v}, xmm{w}, {x}, 2", (32,), "", "", ""),
    ("pextrq {x}, xmm{v}, 1", (64,), "", "", ""),
    ("vpmovmskb {r}, ymm{v}", (32,), "", "", ""),
    *[(f"{op} ymm{{v}}, ymm{{w}}, {{m}}", (256,), "", "", "") for op in ("vpaddb", "vpmulld")],
    ("vpalignr xmm{v}, xmm{w}, {m}, {n}", (128,), "", "", ""),
    ("vmovdqu {m}, ymm{v}", (256,), "", "", ""),
    ("vptest ymm{v}, {m}", (256,), "", ALL, ""),
    ("fild {m}; fchs; fistp qword ptr [rip + data + {n}]", WIDE, "", "", ""),
    *[(f"cmov{name} {{r}}, {{x}}", WIDE, read, "", "") for name, read in CONDITIONS.items()],
    *[(f"set{name} {{x}}", (8,), read, "", "") for name, read in CONDITIONS.items()],
]


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.functions = []
        self.defined = ALL
        self.label_count = 0
        self.log_bytes = 0

    def emit(self, *lines):
        self.lines += lines

    def label(self):
        self.label_count += 1
        return f".L{self.label_count}"

    def log_slot(self):
        self.log_bytes += 8
        return f"[rip + log + {self.log_bytes - 8}]"

    def register(self):
        return self.random.choice(FAVOURED)

    def memory(self, width):
        """An operand inside `data`, after the instructions that aim its registers."""
        offset = self.random.randrange(DATA_BYTES // 2)
        base, index = self.register(), self.register()
        form = self.random.randrange(6)
        if form == 0 or base is index:
            address = f"[rip + data + {offset}]"
        elif form == 1:
            self.emit(f"movzx {index[32]}, {index[8]}")
            address = f"{self.random.choice(['fs', 'gs'])}:[{index[64]} + {offset // 2}]"
        elif form == 2:
            self.emit(f"lea {base[64]}, [rip + data]", f"movzx {index[32]}, {index[8]}")
            address = f"[{base[64]} + {index[64]} * 2 + {offset // 2}]"
        else:
            self.emit(f"lea {base[64]}, [rip + data + {offset}]")
            address = f"[{base[64]}]"
        return f"{SIZES[width]} ptr {address}"

    def instruction(self):
        template, widths, _, defined, undefined = self.random.choice(
            [entry for entry in TEMPLATES if self.defined.issuperset(entry[2])]
        )
        width = self.random.choice(widths)
        first, second = self.register(), self.register()
        in_memory = "{m}" in template or ("{x}" in template and self.random.random() < 0.4)
        operand = self.memory(width) if in_memory else self.register().get(width)
        limit = 1 << (min(width, self.random.choice([8, 32])) - 1)
        self.emit(template.format(
            r=first.get(width), s=second.get(width), r64=first[64], s64=second[64], s32=second[32],
            m=operand, x=operand, i=self.random.randrange(-limit, limit),
            n=self.random.randrange(1, 8), wide=self.random.getrandbits(64),
            v=self.random.randrange(16), w=self.random.randrange(16),
        ))
        self.defined = self.defined.difference(undefined).union(defined)

    def define_flags(self):
        self.emit(f"cmp {self.register()[64]}, {self.register()[64]}")
        self.defined = ALL

    def skip(self, depth):
        usable = [name for name, read in CONDITIONS.items() if self.defined.issuperset(read)]
        end, before = self.label(), self.defined
        self.emit(f"j{self.random.choice(usable or ['mp'])} {end}")
        self.block(depth)
        self.emit(f"{end}:")
        self.defined &= before

    def loop(self, depth, rounds=None):
        """Goes round on a counter in memory, by a back edge that may keep all the flags."""
        top, end, counter = self.label(), self.label(), self.log_slot()
        self.emit(f"mov qword ptr {counter}, {rounds or self.random.randrange(2, 5)}")
        style = self.random.choice(["dec", "direct", "indirect"])
        self.emit(f"{top}:")
        before = self.defined
        self.block(depth, 60 if rounds else None)
        if not self.defined >= before:
            self.define_flags()
        if style == "dec":
            self.emit(f"dec qword ptr {counter}", f"jnz {top}")
            self.defined |= ALL - {"C"}
            return
        self.emit(f"mov rcx, {counter}", "lea rcx, [rcx - 1]", f"mov {counter}, rcx")
        self.emit(f"jrcxz {end}")
        if style == "direct":
            self.emit(f"jmp {top}")
        else:
            self.branch_indirectly("jmp", top)
        self.emit(f"{end}:")

    def branch_indirectly(self, kind, target):
        register = self.register()[64]
        self.emit(f"lea {register}, [rip + {target}]")
        style = self.random.randrange(3)
        if style == 0:
            slot = self.log_slot()
            self.emit(f"mov {slot}, {register}", f"{kind} {slot}")
        elif style == 1 and kind == "jmp":
            self.emit(f"push {register}", "ret")
        else:
            self.emit(f"{kind} {register}")

    def jump(self, _depth):
        target = self.label()
        self.branch_indirectly("jmp", target)
        self.emit(f".byte {self.random.randrange(256)}", f"{target}:")

    def call(self, depth):
        name = self.label()
        if self.random.random() < 0.5:
            self.emit(f"call {name}")
        else:
            self.branch_indirectly("call", name)
        caller, self.lines = self.lines, [f"{name}:"]
        self.block(depth)
        self.functions += self.lines + ["ret"]
        self.lines = caller

    def system_call(self, _depth):
        # r11 receives the flags, undefined ones too.
        self.emit("mov edi, -1", "SYSCALL(close)", "mov r11, r10")

    def string(self, _depth):
        self.emit(
            f"lea rsi, [rip + data + {self.random.randrange(512)}]",
            f"lea rdi, [rip + data + {self.random.randrange(512)}]",
            f"mov ecx, {self.random.randrange(4)}",
            self.random.choice(["rep movsb", "rep stosq", "repe cmpsb", "repne scasw", "lodsd"]),
        )

    def checkpoint(self, _depth=0):
        for register in REGISTERS:
            self.emit(f"mov {self.log_slot()}, {register[64]}")
        for name in ("b", "p", "e", "s", "o"):
            if CONDITIONS[name] in self.defined:
                self.emit(f"set{name} {self.log_slot()}")

    def block(self, depth, length=None):
        structures = [self.skip, self.skip, self.loop, self.call, self.call, self.jump,
                      self.system_call, self.string, self.checkpoint]
        for _ in range(length or self.random.randrange(1, 12)):
            if depth < 3 and self.random.random() < 0.2:
                self.random.choice(structures)(depth + 1)
            else:
                self.instruction()


# A signal every 100 microseconds, on a stack of its own, whose handler spoils what it can.
TIMER = """
        call catch_faults; mov edi, 14; lea rsi, [rip + 1f]; call catch_signal
        push 100; push 0; push 100; push 0; xor edi, edi; mov rsi, rsp; xor edx, edx
        SYSCALL(setitimer); jmp 2f
1:      fill_registers; vzeroall; fninit; std; ret
2:
"""


def generate(seed, rounds=2, interrupted=False):
    """Assembly for a program that goes `rounds` times through the same random code."""
    code = Generator(seed)
    code.emit("main:", TIMER if interrupted else "", "lea rsp, [rip + stack_top]")
    for request, offset in ((0x1001, 0), (0x1002, 256)):  # the bases of GS and FS
        code.emit(f"mov edi, {request}", f"lea rsi, [rip + data + {offset}]", "SYSCALL(arch_prctl)")
    code.emit(*(f"movabs {r[64]}, {code.random.getrandbits(64)}" for r in REGISTERS))
    code.define_flags()
    for _ in range(4):
        code.loop(0, rounds)
    code.checkpoint()
    code.emit(*(f"vmovdqu [rip + vectors + {32 * n}], ymm{n}" for n in range(16)))
    code.emit("mov edi, 1", "lea rsi, [rip + data]", "mov edx, offset end - data")
    code.emit("SYSCALL(write)", "jmp pass")
    data = ", ".join(str(byte) for byte in code.random.randbytes(DATA_BYTES))
    return "\n".join([
        '#include "runtime.inc"', *code.lines, *code.functions, ".data", f"data: .byte {data}",
        ".skip 512", "stack_top:", "vectors: .skip 512", f"log: .skip {code.log_bytes}", "end:", "",
    ])
