"""Small git projects, for the tests of check --against, history and the GitHub action."""

import json

from harness import TESTS, run, steady

SUITE = """\
setup: cc -O1 @flags planted.c -o planted
benchmarks:
  - name: work
    command: ./planted
"""


class Repository:
    def __init__(self, parent):
        self.path, self.cache = parent / "project", parent / "cache"
        self.env = {"XDG_CACHE_HOME": self.cache}
        self.path.mkdir()
        self.git("init", "--initial-branch=main")
        self.first = self.commit("Start", {
            "steady.yaml": SUITE, "flags": "-DEXTRA=0",
            "planted.c": (TESTS / "commands/compared/planted.c").read_text()})

    def git(self, *words):
        return run("git", "-c", "user.name=test", "-c", "user.email=test@example.org",
                   "-c", "protocol.file.allow=always", *words, cwd=self.path,
                   check=True).stdout.strip()

    def write(self, files):
        for name, text in files.items():
            (self.path / name).write_text(text)

    def commit(self, subject, files):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", subject)
        return self.git("rev-parse", "HEAD")

    def steady(self, *words, env=None):
        return steady(*words, cwd=self.path, env={**self.env, **(env or {})})

    def report(self, *words, status=0, env=None):
        done = self.steady(*words, "--export-json", "-", env=env)
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout)

    def against(self, *words, **options):
        return self.report("check", "--against", *words, **options)["comparisons"]

    def snapshot(self):
        """Every file, those of git too."""
        return {path: (path.stat().st_mtime_ns, path.read_bytes())
                for path in self.path.rglob("*") if path.is_file()}

    def leftovers(self):
        return [path for path in self.cache.glob("steady/trees/*") if path.is_dir()]
