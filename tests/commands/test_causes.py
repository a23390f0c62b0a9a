"""Where a change begins, and the views of one function."""

import os
import re

import pytest

from comparing import build, compare, judged, refusal
from harness import TESTS, compile_program, needs, needs_engine, run, steady

pytestmark = needs_engine

SOURCE = TESTS / "commands/compared/parse.c"
QUICKLY = ("-e", "instructions", "--seeds=2")


def place(macro):
    lines = SOURCE.read_text().splitlines()
    return f"parse.c:{next(n for n, line in enumerate(lines, 1) if f'/* {macro} */' in line)}"


def pair(directory, macro, *flags):
    return (build(directory, "parse", *flags, name="old"),
            build(directory, "parse", *flags, f"-D{macro}", name="new"))


@pytest.mark.parametrize("flags", [
    ["-O2"],
    *(pytest.param(flags, marks=pytest.mark.slow)
      for flags in (["-O0"], ["-O2", "-fno-plt"], ["-O2", "-static"])),
], ids=str)
@pytest.mark.parametrize("macro, words", [
    ("LIBRARY_CALL", "parse now calls strlen 40,000 times, at"),
    ("OWN_CALL", "parse now calls checksum 80,000 times instead of 40,000, at"),
    ("OUTER_CALL", "main now calls parse twice instead of once, at"),
    ("OWN_WORK", "checksum itself costs more, above all at"),
])
def test_the_planted_line_comes_first(tmp_path, flags, macro, words):
    causes = compare(*QUICKLY, *pair(tmp_path, macro, *flags))["causes"]
    assert causes[0]["text"] == f"{words} {place(macro)}"
    assert {cause["function"] for cause in causes} == {words.split()[0]}


def test_a_call_that_went_and_inclusive_costs(tmp_path):
    old, new = pair(tmp_path, "LIBRARY_CALL")
    comparison = compare(*QUICKLY, new, old)
    assert comparison["causes"][0]["text"] == (
        f"parse no longer calls strlen, as it did at {place('LIBRARY_CALL')}")
    first, count = comparison["inclusive_functions"][0], comparison["events"][0]
    assert (first["name"], first["a_calls"], first["b_calls"]) == ("parse", 1, 1)
    assert first["b"] - first["a"] == pytest.approx(
        count["b"]["value"] - count["a"]["value"], rel=0.01)


def test_a_clone_is_matched_with_its_original(tmp_path):
    old = build(tmp_path, "parse", "-O2", "-fno-ipa-cp", name="old")
    new = build(tmp_path, "parse", "-O2", "-DLIBRARY_CALL", name="new")
    assert "parse.constprop" in run("nm", new).stdout
    assert compare(*QUICKLY, old, new)["causes"][0]["text"].startswith("parse now calls strlen")


def test_the_default_verdict_names_the_line_before_any_list(tmp_path):
    report = steady("compare", *pair(tmp_path, "LIBRARY_CALL")).stdout
    assert report.index(f"strlen 40,000 times, at {place('LIBRARY_CALL')}") < report.index(
        "Functions whose")


def test_a_baseline_knows_its_calls(tmp_path):
    (tmp_path / "steady.yaml").write_text(
        "benchmarks: [{name: a, command: ./parse, events: instructions, seeds: 2}]")
    build(tmp_path, "parse")
    judged("check", "--update", cwd=tmp_path)
    build(tmp_path, "parse", "-DOWN_CALL")
    cause = judged("check", cwd=tmp_path, status=1)[0]["causes"][0]
    assert [cause[key] for key in ("function", "callee", "place", "a_calls", "b_calls")] == [
        "parse", "checksum", place("OWN_CALL"), 40000, 80000]
    report = steady("check", "--annotate=parse", cwd=tmp_path).stdout
    assert re.search(r" 40,000 +\d+ +checksum\(text \+ 30\); /\* OWN_CALL", report)


def test_static_functions_of_one_name_stay_apart(tmp_path):
    for name in ("reader", "writer"):
        (tmp_path / f"{name}.c").write_text(f"""
            __attribute__((noipa)) static void step(volatile int n) {{ while (n) n--; }}
            void {name}(void) {{ step({name.upper()}); }}""")
    (tmp_path / "main.c").write_text(
        "void reader(void), writer(void); int main(void) { reader(); writer(); }")
    programs = [
        compile_program(tmp_path / "main.c", tmp_path / f"a{reads}", tmp_path / "reader.c",
                        tmp_path / "writer.c", f"-DREADER={reads}", f"-DWRITER={writes}")
        for reads, writes in ((90000, 10000), (10000, 99000))
    ]
    assert [(function["name"], function["b"] > function["a"])
            for function in compare(*QUICKLY, *programs)["functions"]] == [
        ("step (in writer.c)", True), ("step (in reader.c)", False)]


GO = """package main
import "strings"
func parse(s string) int {
    n := len(strings.Fields(s))
    %s
    return n
}
func main() { for i := 0; i < 9000; i++ { parse("alpha beta gamma") } }
"""


@needs("go")
def test_go_function_that_is_no_longer_inlined(tmp_path):
    for name, planted in (("old", ""), ("new", "n += len(strings.ToUpper(s))")):
        (tmp_path / "a.go").write_text(GO % planted)
        run("go", "build", "-o", name, "a.go", cwd=tmp_path, check=True)
    comparison = compare(*QUICKLY, "./old", "./new", cwd=tmp_path)
    assert comparison["causes"][0]["text"] == (
        "main.parse now calls strings.ToUpper 9,000 times, at a.go:5")
    functions = {function["name"]: function for function in comparison["inclusive_functions"]}
    assert "a_calls" not in functions["main.parse"]


COPIES = """
    #include <string>
    #include <vector>
    __attribute__((noipa)) size_t count(const std::vector<std::string> BY words)
    { return words.size(); }
    __attribute__((noipa)) void report(const std::vector<std::string> &words)
    {
        for (int i = 0; i < 200; i++)
            count(words);
    }
    int main() { report(std::vector<std::string>(50, std::string(99, 'x'))); }
"""


@pytest.mark.slow
def test_an_old_call_that_begins_to_allocate_is_not_taken_for_a_new_one(tmp_path):
    (tmp_path / "a.cc").write_text(COPIES)
    (tmp_path / "steady.yaml").write_text(
        "benchmarks: [{name: a, command: ./a, events: heap-allocations, seeds: 1}]")
    old = compile_program(tmp_path / "a.cc", tmp_path / "a", "-DBY=&", compiler="g++")
    judged("check", "--update", cwd=tmp_path)
    old = old.rename(tmp_path / "old")
    new = compile_program(tmp_path / "a.cc", tmp_path / "a", "-DBY=", compiler="g++")
    compared = compare("-e", "heap-allocations", "--seeds=1", old, new)
    for comparison in (compared, judged("check", cwd=tmp_path, status=1)[0]):
        cause, = comparison["causes"]
        assert cause["function"].startswith("report(") and cause["place"] == "a.cc:9"
        assert cause["b"] - cause["a"] == 200 * 51
    first = compared["inclusive_functions"][0]
    assert first["name"].startswith("report(") and first["a_calls"] == first["b_calls"] == 1
    rows = [line for line in view(new, "--own", "--lines", "-e", "heap-allocations") if "%" in line]
    assert [re.search(r"\S+:\d+", row)[0] for row in rows] == ["a.cc:11", "a.cc:9"]


def test_a_call_that_a_baseline_left_out_is_not_called_new(tmp_path, build_c):
    (tmp_path / "steady.yaml").write_text(
        "benchmarks: [{name: a, command: ./program, events: instructions, seeds: 1}]")
    source = "".join([
        "#define WORK(f, n) __attribute__((noipa)) void f(void)"
        " { for (volatile int i = 0; i < n; i++) continue; }\n",
        *(f"WORK(f{i}, 1000)\n" for i in range(120)), "WORK(rare, RARE)\n",
        "int main(void) { rare();", *(f"f{i}();" for i in range(120)), "}"])
    build_c(source, "-DRARE=1")
    judged("check", "--update", cwd=tmp_path)
    build_c(source, "-DRARE=100000")
    texts = [cause["text"] for cause in judged("check", cwd=tmp_path, status=1)[0]["causes"]]
    assert "rare" in texts[0] and not any("now calls" in text for text in texts)


def numbers(line):
    return [int(word.replace(",", "")) for word in line.split() if re.fullmatch(r"[\d,]+", word)]


def view(program, *flags):
    done = steady("profile", *flags, "--", program)
    assert done.returncode == 0, done.stderr
    return done.stderr.splitlines()


def test_the_views_of_a_function_add_up(tmp_path):
    program = build(tmp_path, "parse", "-DOWN_CALL")
    own, inclusive, calls = numbers(next(s for s in view(program) if "  checksum  (" in s))
    for flag in ("--annotate", "--assembly"):
        costs = [numbers(line)[0] for line in view(program, f"{flag}=checksum") if "%" in line]
        assert sum(costs) == own and len(costs) > 1
    callers = [line for line in view(program, "--callers=check*") if line.endswith("  parse")]
    assert [numbers(line) for line in callers] == [[inclusive // 2, calls // 2]] * 2
    assert any(place("OWN_CALL") in line for line in callers)


def test_a_comparison_lines_up_both_sides(tmp_path):
    report = steady("compare", *QUICKLY, "--annotate=parse", "--assembly=parse",
                    "--callers=checksum", *pair(tmp_path, "OWN_CALL")).stdout
    source, = (line for line in report.splitlines() if "/* OWN_CALL */" in line)
    usual, = (line for line in report.splitlines() if line.endswith("checksum(text + 30);"))
    assert source.split()[0].startswith("+") and numbers(usual)[0] == numbers(usual)[1]
    assert len(re.findall(r"^ +\+.* call \S+ <checksum>$", report, re.M)) == 1
    assert re.search(rf"^ +\+.* {place('OWN_CALL')} +parse$", report, re.M)


def test_source_that_is_gone_or_newer(build_c, tmp_path):
    program = build_c(SOURCE.read_text())
    later = program.stat().st_mtime + 10
    os.utime(tmp_path / "program.c", (later, later))
    assert any("newer than" in line for line in view(program, "--annotate=parse"))
    (tmp_path / "program.c").unlink()
    assert any("cannot be read" in line for line in view(program, "--annotate=parse"))
    program = build_c(SOURCE.read_text(), "-g0")
    assert any(line.endswith("<checksum>") for line in view(program, "--annotate=parse"))


def test_views_that_cannot_be_had():
    assert "no function 'absent'" in refusal("profile", "--annotate=absent", "true")
    assert "--flat" in refusal("profile", "--flat", "--callers=main", "true")
    assert "--native" in refusal("compare", "--native", "--annotate=main", "true", "true")
    assert "no function 'absent'" in compare(
        *QUICKLY, "--annotate=absent", "true", "true")["warnings"][0]


AWKWARD_NAME = "</script><img src=x onerror=broken++>&amp;"
AWKWARD_LINE = "/* </td></table><script>broken = 1</script> &lt; \x1b[31m */"


@pytest.fixture
def awkward(tmp_path):
    """Two programs with markup in the name of a function and of a file, and in a line."""
    source = tmp_path / "<b onclick='x'>\".c"
    source.write_text(SOURCE.read_text().replace("/* OWN_CALL */", AWKWARD_LINE))
    programs = []
    for name, flags in (("old", []), ("new", ["-DOWN_CALL"])):
        programs.append(compile_program(source, tmp_path / name, *flags))
        run("objcopy", "--redefine-sym", f"parse={AWKWARD_NAME}", programs[-1], check=True)
    return source, programs


def test_text_stays_text_on_a_terminal(awkward):
    report = "\n".join(view(awkward[1][1], "--annotate=*script*"))
    assert AWKWARD_NAME in report and "broken = 1" in report and "\x1b" not in report


def test_text_stays_text_in_markdown(awkward):
    report = steady("compare", *QUICKLY, "--annotate=*script*", "--export-markdown=-",
                    *awkward[1]).stdout
    prose = re.sub(r"\\.", "", re.sub(r"(?m)^    .*$|(?<!\\)(`+).*?\1", "", report))
    assert "onerror" in report and "broken = 1" in report and not re.search("<[/isb]", prose)


@pytest.mark.parametrize("command", ["profile", "compare"])
def test_views_in_a_browser(tmp_path, awkward, browser, command):
    source, (old, new) = awkward
    page = tmp_path / "page.html"
    words = ["-o", page, new] if command == "profile" else ["--html", page, old, new]
    assert steady(command, *words).returncode == 0
    browser.get(page.as_uri())
    sections = {section.find_element("tag name", "h3").text: section
                for section in browser.find_elements("css selector", "section.function")}

    def opened(kind):
        details = sections[AWKWARD_NAME].find_element("class name", kind)
        if not details.get_attribute("open"):
            details.find_element("tag name", "summary").click()
        return details

    assert str(source) in opened("source").text
    assert AWKWARD_LINE.split("\x1b")[0] in opened("source").text
    assert opened("assembly").text.count("<checksum>") == 2
    assert f"{source.name}:" in opened("callees").text
    assert "main" in opened("callers").text
    if command == "profile":
        opened("callers").find_element("link text", "main").click()
        assert browser.find_element("css selector", ":target") == sections["main"]
    titles = [title.text for title in browser.find_elements("css selector", ".charts h3")]
    assert titles == ([] if command == "profile" else ["instructions", "modelled time"])
    assert not browser.find_elements("css selector", "img, b")
    assert browser.execute_script("return window.broken") is None
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert browser.get_log("browser") == []
