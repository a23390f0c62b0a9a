"""steady's plug-in for pytest. It leaves out seconds of work that tell nothing on a virtual
machine, and for a profile it runs and marks one benchmark."""

import os
import sys
from typing import Any, BinaryIO

CHOSEN = os.environ.get("STEADY_BENCHMARK")
MARK_FILE = "/dev/steady-mark"


def hook(function: Any) -> Any:
    """As `pytest.hookimpl`, for a hook that comes first and that no plug-in need declare."""
    return sys.modules["pytest"].hookimpl(optionalhook=True, tryfirst=True)(function)


def marked(method: Any, marks: BinaryIO) -> Any:
    def run(*arguments: Any, **keywords: Any) -> Any:
        marks.write(b"start")
        try:
            return method(*arguments, **keywords)
        finally:
            marks.write(b"stop")

    return run


def pytest_configure(config: Any) -> None:
    module: Any = sys.modules.get("pytest_benchmark.fixture")
    if not module:
        return
    # It would watch the clock for a second, to learn that this counts nanoseconds.
    module.compute_timer_precision = lambda timer: 1e-9
    if CHOSEN:
        marks = open(MARK_FILE, "wb", buffering=0)  # now, since a test may mock the file system
        config.add_cleanup(marks.close)
        fixture = module.BenchmarkFixture
        fixture.__call__ = marked(fixture.__call__, marks)
        fixture.pedantic = marked(fixture.pedantic, marks)


def pytest_collection_modifyitems(items: Any) -> None:
    if CHOSEN:  # CodSpeed's names start at the top of the repository
        items[:] = [item for item in items if f"/{CHOSEN}".endswith(f"/{item.nodeid}")]


@hook
def pytest_benchmark_generate_machine_info() -> Any:
    return {}


@hook
def pytest_benchmark_generate_commit_info() -> Any:
    return {}
