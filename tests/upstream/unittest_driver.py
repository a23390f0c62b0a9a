"""`unittest_driver.py MODULE` lists the tests of one of CPython's test modules, and
`unittest_driver.py MODULE TEST...` runs them, reporting as suites.py describes."""

import contextlib
import importlib
import os
import sys
import unittest
from collections.abc import Iterator


def say(line: str) -> None:
    # Tests replace sys.stdout, and leave lines unfinished.
    os.write(1, f"\n{line}\n".encode(errors="replace"))


def name_of(test: unittest.TestCase) -> str:
    return test.id().removeprefix("test.").split(".", 1)[-1].replace(" ", "_")


class Reporter(unittest.TestResult):
    def startTest(self, test: unittest.TestCase) -> None:
        super().startTest(test)
        say(f"=== RUN {name_of(test)}")

    def stopTest(self, test: unittest.TestCase) -> None:
        super().stopTest(test)
        # A failed set-up of a class also leaves a record, under another name.
        failed = [case.id() for case, _ in self.errors + self.failures]
        if any(name.startswith(test.id()) for name in failed) or self.unexpectedSuccesses:
            verdict = "FAIL"
        else:
            verdict = "SKIP" if any(case is test for case, _ in self.skipped) else "PASS"
        self.flush()
        say(f"--- {verdict}: {name_of(test)}")

    def flush(self) -> None:
        for _, text in self.errors + self.failures + self.skipped:
            say(text)
        for records in (self.errors, self.failures, self.skipped):
            records.clear()
        self.unexpectedSuccesses.clear()


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from flatten(test)
        else:
            yield test


def main(module_name: str, *wanted: str) -> None:
    # With no resources, tests that need the network, a sound card or much time skip themselves.
    setattr(importlib.import_module("test.support"), "use_resources", [])
    with contextlib.redirect_stdout(sys.stderr):
        module = importlib.import_module(f"test.{module_name}")
    found = flatten(unittest.TestLoader().loadTestsFromModule(module))
    tests = {name_of(test): test for test in found}
    if not wanted:
        print("\n".join(tests))
        return
    reporter = Reporter()
    unittest.TestSuite(tests[name] for name in wanted).run(reporter)
    reporter.flush()


if __name__ == "__main__":
    arguments = sys.argv[1:]
    del sys.argv[1:], sys.path[0]
    main(*arguments)
