import shutil
from collections import Counter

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


@pytest.fixture
def browser():
    """Headless Chromium, which can resolve no name."""
    webdriver = pytest.importorskip("selenium.webdriver")
    if not shutil.which("chromedriver"):
        pytest.skip("needs chromium-driver")
    options = webdriver.ChromeOptions()
    for argument in (
        "--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1400,1000",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost",
    ):
        options.add_argument(argument)
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        yield driver


def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


def pytest_terminal_summary(terminalreporter):
    """Counts the skips by reason, and leaves the totals where CI looks for them."""
    skips = Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", []))
    for reason, count in skips.most_common():
        terminalreporter.write_line(f"skipped {count}: {reason.removeprefix('Skipped: ')}")
    counts = {kind: len(reports) for kind, reports in terminalreporter.stats.items()}
    failed = counts.get("failed", 0) + counts.get("error", 0)
    terminalreporter.write_line(f"totals: {counts.get('passed', 0)} passed, {failed} failed")
