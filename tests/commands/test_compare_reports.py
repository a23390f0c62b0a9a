"""The files that steady compare and steady check write."""

import json

import pytest

from comparing import build
from harness import needs_engine, steady

pytestmark = needs_engine

AWKWARD = "<img src=x> `a|b` </script>"
EXPORTS = ("markdown", "json", "bencher", "github", "lnt", "lit")


def export_all(directory, name, *words):
    flags = [f"--export-{kind}={name}.{kind}" for kind in EXPORTS]
    return steady(*words, *flags, f"--html={name}.html", "--revision=42", cwd=directory).returncode


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    directory = tmp_path_factory.mktemp("reports")
    suite = directory / "steady.yaml"
    benchmarks = [
        {"name": AWKWARD, "command": "./planted", "events": "instructions,branches"},
        {"name": "broken", "command": "true"},
        {"name": "gone", "command": "true"},
    ]
    suite.write_text(json.dumps({"benchmarks": benchmarks}))
    build(directory, "planted")
    build(directory, "planted", name="old")
    assert steady("check", "--update", cwd=directory).returncode == 0
    build(directory, "planted", "-DEXTRA=50000")
    benchmarks[1]["command"] = "echo '<b>bold</b>' >&2; false"
    suite.write_text(json.dumps({"benchmarks": benchmarks[:2]}))
    assert export_all(directory, "suite", "check") == 125
    assert export_all(directory, "exact", "compare", "--fail-above=1", "./old", "./planted") == 1
    assert export_all(directory, "native", "compare", "--native", "--runs=10", "true", "true") == 0
    return directory


def load(reports, name):
    return json.loads((reports / name).read_text())


def test_histories_get_the_present_values(reports):
    instructions, branches = (
        event["b"] for event in load(reports, "suite.json")["comparisons"][0]["events"])
    bencher = load(reports, "suite.bencher")
    assert list(bencher) == [AWKWARD]
    assert bencher[AWKWARD]["instructions"] == {
        "value": instructions["value"],
        "lower_value": min(instructions["samples"]),
        "upper_value": max(instructions["samples"]),
    }
    assert [(row["name"], row["unit"], row["value"]) for row in load(reports, "suite.github")] == [
        (AWKWARD, "instructions", instructions["value"]),
        (AWKWARD + ".branches", "branches", branches["value"]),
    ]
    grown, broken = load(reports, "suite.lit")["tests"]
    assert grown["metrics"] == dict(instructions=instructions["value"], branches=branches["value"])
    assert (grown["code"], broken["code"], broken["metrics"]) == ("FAIL", "FAIL", {})
    lnt = load(reports, "suite.lnt")
    assert (lnt["format_version"], lnt["run"]["llvm_project_revision"]) == ("2", "42")
    assert lnt["tests"][0] == {
        "name": AWKWARD + ".instructions",
        "execution_time": instructions["samples"],
    }
    assert lnt["tests"][-1] == {"name": "broken", "execution_status": 1}


def test_times_go_in_each_tools_unit(reports):
    wall_ns = load(reports, "native.json")["comparisons"][0]["events"][0]["b"]["value"]
    assert load(reports, "native.bencher")["B: true"]["latency"]["value"] == wall_ns
    assert load(reports, "native.lit")["tests"][1]["metrics"]["exec_time"] == pytest.approx(
        wall_ns / 1e9)
    for test in load(reports, "native.lnt")["tests"]:
        assert set(test) <= {"name", "execution_time", "mem_bytes"}


def test_markdown_keeps_text_as_text(reports):
    lines = (reports / "suite.markdown").read_text().splitlines()
    assert lines[0].startswith("**FAILED: 1 above the limit.")
    assert lines[4].startswith("| `broken` |")
    assert lines[5].startswith("| `` <img src=x> `a\\|b` </script> `` | instructions |")
    assert "    <b>bold</b>" in lines


def texts(browser, selector):
    return [element.text for element in browser.find_elements("css selector", selector)]


def test_pages_in_a_browser(reports, browser):
    for name, pairs in (("exact", 12), ("native", 10), ("suite", 12)):
        browser.get((reports / f"{name}.html").as_uri())
        assert browser.get_log("browser") == []
        assert browser.execute_script("return performance.getEntriesByType('resource')") == []
        assert len(texts(browser, ".pairs circle.b")) == pairs
        assert texts(browser, ".distributions rect.a") and texts(browser, ".interval .estimate")
        assert "NaN" not in "".join(
            chart.get_attribute("outerHTML") for chart in browser.find_elements("tag name", "svg"))
    assert texts(browser, "h2") == ["broken", AWKWARD, "gone"]
    assert texts(browser, "img, b") == []

    browser.get((reports / "exact.html").as_uri())
    assert texts(browser, "h1")[0].startswith("B is slower than A: +4.")
    frames = {frame.text: frame for frame in browser.find_elements("css selector", ".flame-frame")}
    red, green, _ = json.loads(
        "[" + frames["planted_work"].value_of_css_property("background-color")[5:-1] + "]")[:3]
    assert red > green + 50
    frames["planted_work"].click()
    assert "planted_work" in texts(browser, ".flame-detail")[0]
