"""What the tests of cache models, regions, profiles and traces share."""

import re
import struct
from collections import Counter, namedtuple

from harness import ROOT, TESTS, measure, run, steady

PROGRAMS = TESTS / "engine/probes"
INCLUDE = f"-I{ROOT / 'include'}"
EVERY_EVENT = (
    "instructions,syscalls,rep-iterations,branches,branch-misses,L1-dcache-loads,L1-dcache-stores,"
    "L1-icache-load-misses,L1-dcache-load-misses,L1-dcache-store-misses,LLC-fetch-misses,"
    "LLC-load-misses,LLC-store-misses,iTLB-load-misses,dTLB-load-misses,dTLB-store-misses,"
    "cache-references,cache-misses,estimated-cycles"
)


def assemble(directory, body):
    """A static program of just `body`, at a page's start, then three instructions that exit.

    `data` is 4 MiB of zeroes, at a page's start too.
    """
    source, program = directory / "kernel.s", directory / "kernel"
    source.write_text(f"""
        .intel_syntax noprefix
        .globl _start
        .bss
        .balign 4096
        data: .skip 4 << 20
        .text
        .balign 4096
        _start:
        {body}
        mov eax, 60; xor edi, edi; syscall
    """)
    done = run("gcc", "-nostdlib", "-static", "-g", source, "-o", program)
    assert done.returncode == 0, done.stderr
    return program


def symbols(program):
    lines = run("nm", program).stdout.splitlines()
    return {words[2]: int(words[0], 16) for words in map(str.split, lines) if len(words) == 3}


def written(subcommand, *command, flags=(), debug=None, status=0, **options):
    """The bytes that `steady profile` or `steady trace` writes."""
    environment = {**options.pop("env", {}), **({"STEADY_DEBUG": debug} if debug else {})}
    done = steady(subcommand, "--quiet", "-o", "-", *flags, "--", *command,
                  text=False, env=environment, **options)
    assert done.returncode == status, done.stderr
    return done.stdout


def check_forms_of_probes(command, flags=(), **options):
    """The quick forms of probes must agree with a log of each instruction by itself."""
    # Caches so small that any slip in the order of accesses shows.
    flags = [*flags, "--I1=128,2,16", "--D1=128,2,16", "--LL=1K,2,32"]
    fetches = "L1-icache-load-misses"

    def count(events, debug):
        return measure(*command, flags=[*flags, "-e", events], debug=debug, text=False,
                       **options).counts

    def flat(debug, *more):
        return written("profile", *command, flags=[*flags, "--flat", "--format=callgrind", *more],
                       debug=debug, **options)

    counts, profile = count(EVERY_EVENT, "single"), flat("single", "--only", command[0])
    assert f"\nsummary: {counts['instructions']}\n".encode() in profile
    for debug in (None, "paired,flush"):
        assert count(EVERY_EVENT, debug) == counts
        assert count(fetches, debug)[fetches] == counts[fetches]
        assert flat(debug) == profile


class Stacks(Counter):
    """Self costs by call stack."""

    def own(self, name):
        return sum(cost for stack, cost in self.items() if stack[-1] == name)

    def inclusive(self, name):
        return sum(cost for stack, cost in self.items() if name in stack)

    def paths(self, first, last):
        """The ways in which `first` led to `last`."""
        return {
            ";".join(stack[stack.index(first):])
            for stack in self if first in stack and stack[-1] == last
        }


def stacks(*command, flags=(), **options):
    text = written("profile", *command, flags=["--format=folded", *flags], **options).decode()
    result = Stacks()
    for stack, cost in re.findall(r"^(.*) (\d+)$", text, re.MULTILINE):
        result[tuple(stack.split(";"))] += int(cost)
    return result


Record = namedtuple("Record", "address is_branch taken written read stores loads")


def champsim_records(data):
    return [
        Record(*fields[:3], *([*filter(None, fields[a:b])] for a, b in
                              ((3, 5), (5, 9), (9, 11), (11, 15))))
        for fields in struct.iter_unpack("<Q8B6Q", data)
    ]
