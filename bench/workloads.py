"""The programs in workloads/, for the benchmark and the tests."""

import fcntl
import os
import shlex
import socket
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("STEADY_BUILD", ROOT / "build"))
STEADY = BUILD / "bin" / "steady"
SOURCES = ROOT / "workloads"
DIRECTORY = BUILD / "workloads"

# The environment is an input to every count, so it is fixed.
ENVIRONMENT = {
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": "/nonexistent",
    "LANG": "C.UTF-8",
}


@dataclass(frozen=True)
class Workload:
    name: str
    command: tuple[str, ...]
    reset: tuple[str, ...] = ()  # runs before each run, unmeasured


def read_list(name: str) -> list[Workload]:
    """The workloads of speed.tsv or repeat.tsv."""
    lines = (SOURCES / f"{name}.tsv").read_text().splitlines()
    return [Workload(row[0], tuple(shlex.split(row[1]))) for row in (s.split("\t") for s in lines)]


def find(list_name: str, name: str) -> Workload:
    return next(workload for workload in read_list(list_name) if workload.name == name)


def wordpress(requests: int, directory: Path, sources: Path = SOURCES) -> Workload:
    return Workload(
        f"wordpress-{requests}",
        (str(sources / "wordpress" / "run"), str(directory), str(requests)),
        (str(sources / "wordpress" / "reset"), str(directory)),
    )


def prepare(directory: Path = DIRECTORY, script: str = "prepare") -> Path:
    """Builds the inputs, unless they are up to date. Safe to call from several processes."""
    directory.mkdir(parents=True, exist_ok=True)
    with open(SOURCES / script, "rb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.run([SOURCES / script, directory], check=True, stdin=subprocess.DEVNULL)
    return directory


def prepare_wordpress(directory: Path = BUILD / "wordpress") -> Path:
    return prepare(directory, "wordpress/prepare")


def native_ports() -> dict[str, str]:
    """Free ports for a native run. Under steady, ports are private and the defaults serve."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = str(unused.getsockname()[1])
    return {"REDIS_PORT": port, "WORDPRESS_PORT": port}


def stable_part(output: bytes) -> list[bytes]:
    """The lines that are the same in every run, native or not."""
    return [line for line in output.splitlines() if not line.startswith(b"varies:")]
