import pytest

pytest.register_assert_rewrite("harness")

from harness import compile_program  # noqa: E402


@pytest.fixture
def build_c(tmp_path):
    """Builds C text into a program in the test's directory: build_c(text, "-O2", name="a")."""

    def build(text, *flags, name="program"):
        source = tmp_path / f"{name}.c"
        source.write_text(text)
        return compile_program(source, tmp_path / name, *flags)

    return build


def pytest_terminal_summary(terminalreporter):
    """Leaves the totals where CI looks for them."""
    counts = {kind: len(reports) for kind, reports in terminalreporter.stats.items()}
    failed = counts.get("failed", 0) + counts.get("error", 0)
    terminalreporter.write_line(f"totals: {counts.get('passed', 0)} passed, {failed} failed")
