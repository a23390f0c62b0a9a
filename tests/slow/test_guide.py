"""Runs every command that the guide shows, in order, and looks for the output that it shows."""

import re
import shutil

import pytest

from harness import ROOT, STEADY, environment, needs_engine, run


def without_figures(text):
    return " ".join(re.sub(r"\d[\d,.]*", "0", text).split())


@needs_engine
@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/guide/*.md")), ids=lambda page: page.stem)
def test_guide(page, tmp_path):
    text = page.read_text()
    example = re.search(r"run in\s+`(examples/\w+)`", text)[1]
    directory = shutil.copytree(
        ROOT / example, tmp_path / "example", ignore=shutil.ignore_patterns("build"))
    path = {"PATH": f"{STEADY.parent}:{environment()['PATH']}"}
    blocks = re.findall(r"^```(\w*)\n(.*?)^```$", text, re.M | re.S)
    assert "sh" in dict(blocks) and set(dict(blocks)) <= {"sh", "text", "yaml"}
    output = ""
    for language, block in blocks:
        if language == "sh":
            output = ""
            for command in block.replace("\\\n", "").splitlines():
                done = run("bash", "-c", command, cwd=directory, env=path)
                status = re.search(r"# exits with (\d+)", command)
                assert done.returncode == (int(status[1]) if status else 0), done.stderr
                output += done.stdout + done.stderr
        elif language == "text":
            for line in block.splitlines():
                assert without_figures(line) in without_figures(output)
