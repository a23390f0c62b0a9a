"""A module for the LLVM test-suite's lit, which steady.cmake puts in place. It runs each test under
steady-timeit, and reports counts under their own names."""

from pathlib import Path
from typing import Any, Dict, Iterable, List

from litsupport import shellcommand, testplan  # type: ignore

TIMEIT = "@STEADY_TIMEIT@"
NAME = "steady"


def values(summaries: Iterable[Path], label: str) -> List[str]:
    rows = [line.split(None, 1) for path in summaries for line in path.read_text().splitlines()]
    return [row[1] for row in rows if row[0] == label]


def count_run(context: Any, line: str) -> Any:
    """The suite's own timeit has mostly been put in already, with its limits and redirections."""
    command = shellcommand.parse(line)
    if "microbenchmark" in context.config.test_modules:
        # Virtual seconds cost real ones. A flag of the test's own comes later, and wins.
        place = command.arguments.index("--summary") + 3 if "--summary" in command.arguments else 0
        command.arguments.insert(place, "--benchmark_min_time=0.02")
    if Path(command.executable).name not in ("timeit", "timeit-target"):
        command.wrap(TIMEIT, ["--summary", context.tmpBase + ".steady"])
    summary = command.arguments[command.arguments.index("--summary") + 1]
    context.steady_summaries.append(Path(summary))
    command.executable = TIMEIT
    command.wrap("env", ["STEADY_TIMEIT=" + context.litConfig.params.get("steady_mode", "exact")])
    return command.toCommandline()


def collect(context: Any) -> Dict[str, Any]:
    test = Path(context.test.getFilePath())
    runs = context.steady_summaries
    parts = {
        "compile_instructions": sorted(test.parent.glob(f"CMakeFiles/{test.stem}.dir/**/*.steady")),
        "link_instructions": list(test.parent.glob(f"{test.stem}.link.steady")),
        # A harness repeats until its time is up, so its total says nothing.
        "instructions": [] if context.micro_results else runs,
    }
    metrics: Dict[str, Any] = {
        name: sum(map(int, values(summaries, "instructions")))
        for name, summaries in parts.items() if summaries
    }
    if parts["instructions"]:
        metrics["virtual_time"] = sum(map(float, values(runs, "real")))

    every = [*parts["compile_instructions"], *parts["link_instructions"], *runs]
    caveats = sorted(set(values(every, "caveat")))
    metrics["steady_caveats"] = len(caveats)
    context.result_output += "".join(f"\nsteady: caveat {caveat}" for caveat in caveats)

    # What the suite has collected as a time is none that a clock would show.
    keeps_times = context.litConfig.params.get("steady_exec_time", "no") != "no"
    if not keeps_times or context.micro_results:
        context.result_metrics.pop("exec_time", None)
    for result in context.micro_results.values():
        result.metrics["virtual_time"] = result.metrics["exec_time"]
        if not keeps_times:
            del result.metrics["exec_time"]
    return metrics


def mutatePlan(context: Any, plan: Any) -> None:
    """The suite lists extra modules first, before there is anything to run. So this one puts itself
    at the end of the list too, and acts there."""
    modules = context.config.test_modules
    if modules[-1] != NAME:
        modules.append(NAME)
    context.steady_turns = getattr(context, "steady_turns", 0) + 1
    if context.steady_turns < modules.count(NAME):
        return
    if {"remote", "run_under"} & set(modules):
        raise ValueError("steady counts only tests that run here, without TEST_SUITE_RUN_UNDER")
    context.steady_summaries = []
    plan.runscript = testplan.mutateScript(context, plan.runscript, count_run)
    plan.metric_collectors.append(collect)
