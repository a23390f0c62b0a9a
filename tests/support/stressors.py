"""The stressors of stress-ng that other_machine.py runs, and how to read what they report."""

import re

# Each family runs at once, since stress-ng is slow to start in an emulated machine. A stressor has
# a number of operations, then options of its own.
FAMILIES = {
    "futex": {"futex": "100", "mutex": "100", "sem-sysv": "100", "membarrier": "20"},
    "pipe": {
        "pipe": "500", "fifo": "500", "sigpipe": "100", "splice": "50",
        "ring-pipe": "100 num=8", "tee": "50", "vm-splice": "50", "eventfd": "100", "poll": "20",
    },
    "signal": {
        "kill": "100", "signal": "100", "sigq": "100", "sigsuspend": "100", "sigpending": "100",
        "sigsegv": "100", "sigfpe": "100", "sigfd": "100", "sigrt": "100",
    },
    "handler": {
        "sigabrt": "8", "signest": "100", "sigtrap": "100", "bad-altstack": "8",
        "alarm": "10", "itimer": "10", "timer": "20 freq=1000",
    },
    "memory": {
        "mmap": "1 bytes=256k", "mremap": "1 bytes=256k", "mprotect": "50", "brk": "100",
        "malloc": "100 bytes=64k", "vm": "5 bytes=256k", "bigheap": "20", "stack": "2",
        "fault": "20",
    },
    "mapping": {
        "madvise": "1", "mincore": "20", "mlock": "10", "mmapaddr": "20", "mmapfixed": "2",
        "msync": "10 bytes=1m", "munmap": "20", "pagemove": "2 bytes=64k",
        "shm": "2 bytes=1m objs=2", "shm-sysv": "2 bytes=1m segs=2", "memfd": "1 bytes=2m fds=8",
        "stackmmap": "1",
    },
    "process": {
        "fork": "8", "vfork": "8", "clone": "8", "zombie": "8", "daemon": "4",
        "pthread": "20 max=8", "wait": "8", "session": "4", "sigchld": "8",
    },
    "task": {
        "exec": "2 max=2", "spawn": "2", "exit-group": "2", "pidfd": "8", "prctl": "2",
        "switch": "100", "context": "100", "schedpolicy": "20",
    },
    # `yield` divides its operations among two workers for each core.
    "waiting": {"sem": "100", "yield": "96"},
    "differing": {"remap": "1"},
}
FAMILY_OF = {name: family for family, members in FAMILIES.items() for name in members}

# What the caveat says, for those that steady cannot run as Linux does.
DIFFERENCES = {"remap": "system call 216 is not modelled"}

# These end only at their alarm, which natively takes real time.
TIMEOUTS_S = {"waiting": 10}
DEFAULT_TIMEOUT_S = 300


def settings(name):
    return FAMILIES[FAMILY_OF[name]][name].split()


def operations_asked(name):
    return int(settings(name)[0])


def command(family, names):
    timeout_s = TIMEOUTS_S.get(family, DEFAULT_TIMEOUT_S)
    words = [f"stress-ng --verify --metrics-brief --timeout {timeout_s}"]
    for name in names:
        count, *options = settings(name)
        words.append(f"--{name} 1 --{name}-ops {count}")
        words += [f"--{name}-{option.replace('=', ' ')}" for option in options]
    return " ".join(words)


def operations_done(name, report):
    return int(re.search(rf"\] {name} +(\d+) +[\d.]+ +[\d.]+ ", report)[1])
