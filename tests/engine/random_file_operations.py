"""Does seeded operations on the working directory, and prints all that each one tells."""

import errno
import fcntl
import mmap
import os
import random
import socket
import stat
import sys
import zlib

choose = random.Random(int(sys.argv[1]))
descriptors = []


def path():
    parts = choose.choices("abcdef", k=choose.choice([1, 1, 2, 2, 3]))
    return "/".join(parts) + choose.choice([""] * 12 + ["/", "/."])


def descriptor():
    return choose.choice(descriptors) if descriptors else 999


def offset():
    return choose.choice([0, 5, 4090, 65530, 140000, 300000])


def describe(status):
    plain = not stat.S_ISDIR(status.st_mode)
    return (
        oct(status.st_mode), status.st_uid, plain and (status.st_nlink, status.st_size),
        plain and status.st_mtime < 1e9 and status.st_mtime,
    )


def open_file():
    flags = choose.choice([os.O_RDONLY, os.O_RDWR, os.O_RDWR, os.O_WRONLY]) | os.O_NONBLOCK
    for flag in (os.O_CREAT, os.O_CREAT, os.O_EXCL, os.O_TRUNC, os.O_APPEND, os.O_NOFOLLOW):
        flags |= flag if choose.random() < 0.2 else 0
    descriptors.append(os.open(path(), flags, 0o640))
    if len(descriptors) > 8:
        os.close(descriptors.pop(0))


def regular():
    fd = descriptor()
    return fd if stat.S_ISREG(os.fstat(fd).st_mode) else 999


def through_mapping():
    fd = regular()
    size = os.fstat(fd).st_size
    if size:
        with mmap.mmap(fd, size) as view:
            view[choose.randrange(size)] = choose.randrange(256)
            return zlib.crc32(view)


def rename(**start):
    """Kernels differ on which error a slash after the old name hides."""
    os.rename(path().rstrip("/"), path().rstrip("/") if start else path(), **start)


def copy():
    source, target = regular(), regular()
    return os.path.sameopenfile(source, target) or os.sendfile(target, source, offset(), 3000)


def bind():
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path())


def contents(name):
    with open(name, "rb") as file:
        return zlib.crc32(file.read())


def whole_tree(directory="."):
    found = []
    for name in sorted(os.listdir(directory)):
        name = f"{directory}/{name}"
        status = os.lstat(name)
        found.append((name, describe(status)))
        if stat.S_ISDIR(status.st_mode):
            found.append(attempt(lambda: whole_tree(name)))
        elif stat.S_ISREG(status.st_mode):
            found.append(attempt(lambda: contents(name)))
    return found


OPERATIONS = {
    "open": open_file,
    "open again": open_file,
    "write": lambda: os.write(regular(), choose.randbytes(choose.choice([3, 5000]))),
    "pwrite": lambda: os.pwrite(regular(), choose.randbytes(20), offset()),
    "read": lambda: zlib.crc32(os.read(regular(), 70000)),
    "pread": lambda: zlib.crc32(os.pread(regular(), 70000, offset())),
    "seek": lambda: os.lseek(regular(), offset(), choose.choice([os.SEEK_SET, os.SEEK_END])),
    "copy": copy,
    "ftruncate": lambda: os.ftruncate(regular(), offset()),
    "truncate": lambda: os.truncate(path(), offset()),
    "map": through_mapping,
    "lock": lambda: fcntl.flock(regular(), fcntl.LOCK_NB | choose.choice([1, 2, 8])),
    "fstat": lambda: describe(os.fstat(descriptor())),
    "stat": lambda: describe(os.stat(path())),
    "lstat": lambda: describe(os.lstat(path())),
    "same": lambda: os.path.samestat(os.fstat(descriptor()), os.stat(path())),
    "access": lambda: os.access(path(), choose.choice([os.R_OK, os.W_OK, os.X_OK])),
    "list": lambda: sorted((e.name, e.is_dir(follow_symlinks=False)) for e in os.scandir(path())),
    "mkdir": lambda: os.mkdir(path()),
    "rmdir": lambda: os.rmdir(path()),
    "unlink": lambda: os.unlink(path()),
    "rename": rename,
    "rename at": lambda: rename(src_dir_fd=descriptor()),
    "link": lambda: os.link(path(), path()),
    "symlink": lambda: os.symlink(path(), path()),
    "readlink": lambda: os.readlink(path()),
    "realpath": lambda: os.path.relpath(os.path.realpath(path(), strict=True)),
    "chmod": lambda: os.chmod(path(), choose.choice([0o755] * 4 + [0o700, 0o500, 0o600])),
    "utime": lambda: os.utime(path(), (1, choose.randrange(10**6))),
    "mkfifo": lambda: os.mkfifo(path()) if choose.random() < 0.2 else None,
    "bind": lambda: bind() if choose.random() < 0.2 else None,
}


def attempt(operation):
    try:
        return operation()
    except OSError as error:
        return errno.errorcode[error.errno]


os.umask(0o22)
for step in range(1500):
    chosen = choose.choice(list(OPERATIONS))
    print(step, chosen, attempt(OPERATIONS[chosen]))
print(*whole_tree(), sep="\n")
