"""The manual agrees with the code, and its links lead somewhere."""

import re
import sys

import pytest

from harness import ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_list_of_system_calls_is_current():
    listed = (ROOT / "docs/system-calls.md").read_text()
    table = (ROOT / "src/engine/linux/syscalls.def").read_text()
    assert listed == run(sys.executable, ROOT / "docs/list_system_calls.py").stdout
    assert re.findall(r"^\| `(\w+)`", listed, re.M) == re.findall(r"^[A-Z]+\((\w+),", table, re.M)


def anchors(page):
    titles = re.findall(r"^#+ (.*)$", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
