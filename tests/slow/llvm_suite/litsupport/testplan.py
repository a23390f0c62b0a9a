"""Runs a test by its modules. A MicroBenchmark has the module of that name in timeit's place."""

import importlib
import json
import subprocess
from pathlib import Path
from types import SimpleNamespace

import lit.formats
import lit.Test


def mutateScript(context, script, change):
    return [change(context, line) for line in script]


def run(context, plan):
    plan.runscript = [Path(context.test.getFilePath()).read_text()]


def timeit(context, plan):
    summary = Path(context.tmpBase + ".time")
    plan.runscript = [
        f"{context.config.test_source_root}/tools/timeit-target --timeout 7200 --limit-core 0 "
        "--limit-cpu 7200 --limit-file-size 209715200 --limit-rss-size 838860800 "
        f"--redirect-input /dev/null --summary {summary} {plan.runscript[0]}"]

    def collect(context):
        line, = (line for line in summary.read_text().splitlines() if line.startswith("user"))
        return {"exec_time": float(line.split()[1])}

    plan.metric_collectors.append(collect)


def microbenchmark(context, plan):
    report = Path(context.tmpBase + ".json")
    plan.runscript = [f"{plan.runscript[0]} --benchmark_format=json > {report}"]

    def collect(context):
        for row in json.loads(report.read_text())["benchmarks"]:
            result = context.micro_results[row["name"]] = lit.Test.Result(lit.Test.PASS)
            result.addMetric("exec_time", lit.Test.toMetricValue(row["cpu_time"]))
        return {}

    plan.metric_collectors.append(collect)


class Format(lit.formats.ShTest):
    def execute(self, test, litConfig):
        modules = list(test.config.test_modules)
        if test.getFilePath().endswith("micro.test"):
            modules[modules.index("timeit")] = "microbenchmark"
        context = SimpleNamespace(
            test=test, litConfig=litConfig, tmpBase=test.getFilePath(), result_output="",
            config=SimpleNamespace(test_modules=modules, test_source_root="/nonexistent"),
            result_metrics={}, micro_results={})
        plan = SimpleNamespace(runscript=[], metric_collectors=[])
        for name in modules:
            own = globals().get(name)
            (own or importlib.import_module(f"litsupport.modules.{name}").mutatePlan)(context, plan)
        subprocess.run(plan.runscript[0], shell=True, check=True)
        for collect in plan.metric_collectors:
            context.result_metrics.update(collect(context))
        result = lit.Test.Result(lit.Test.PASS, context.result_output)
        for name, value in context.result_metrics.items():
            result.addMetric(name, lit.Test.toMetricValue(value))
        for name, part in context.micro_results.items():
            result.addMicroResult(name, part)
        return result
