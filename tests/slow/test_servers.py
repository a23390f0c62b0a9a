"""Whole server stacks, each with its load generator, give one count."""

import json
import os
import pwd
import shutil
import tempfile
from pathlib import Path

import pytest

from harness import BUILD, ONE_CORE, ROOT, needs_engine, run, snapshot

pytestmark = needs_engine

STACK_TIMEOUT_S = 900
POSTGRESQL = BUILD / "postgresql"

PGBENCH = """
set -e
postgres -D data -k "$PWD" -c listen_addresses=127.0.0.1 -c shared_buffers=16MB 2>log &
until grep -qs 'ready to accept' log; do kill -0 $!; sleep 0.1; done
pgbench -h "$PWD" --initialize --quiet postgres
pgbench -h 127.0.0.1 --client 4 --jobs 2 --transactions 25 postgres
kill -s INT $!
wait $!
"""


class Account:
    """A user, with its own copy of steady and the workloads: the checkout may be closed to it."""

    def __init__(self, folder, uid):
        self.folder = folder
        self.identity = {}
        for part in (BUILD / "bin", BUILD / "libexec", ROOT / "workloads" / "wordpress"):
            shutil.copytree(part, folder / "tools" / part.name)
        if uid != os.geteuid():
            self.identity = {"user": uid, "group": pwd.getpwuid(uid).pw_gid, "extra_groups": []}
            os.chown(folder, uid, -1)

    def run(self, *words, **options):
        done = run(*words, cwd=self.folder, timeout=STACK_TIMEOUT_S, **self.identity, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def count(self, *command, prefix=(), **options):
        """The output, counts and programs of a run that has no caveat, and whose rows add up."""
        self.run("mkdir", "-p", "tools-output")
        output = self.run(
            *prefix, "tools/bin/steady", "stat", "--quiet", "--per-process",
            "--save", "tools-output/saved", "--", *command, **options,
        )
        result = json.loads((self.folder / "tools-output" / "saved").read_text())
        counts, rows = (result["runs"][0][key] for key in ("counts", "threads"))
        assert result["caveats"] == []
        assert sum(row["counts"]["instructions"] for row in rows) == counts["instructions"]
        return output, counts, {row["program"] for row in rows}


@pytest.fixture(params=["root", "ordinary user"])
def account(request):
    uid = os.geteuid()
    if request.param == "root" and uid != 0:
        pytest.skip("the tests are not running as root")
    if request.param != "root" and uid == 0:
        uid = pwd.getpwnam("nobody").pw_uid
    # Short, since it will hold Unix sockets.
    with tempfile.TemporaryDirectory(prefix="steady-") as folder:
        yield Account(Path(folder), uid)


@pytest.mark.skipif(not Path("/usr/share/wordpress").exists(), reason="WordPress is not installed")
@pytest.mark.skipif(not shutil.which("php8.2"), reason="the site needs PHP 8.2, as in Debian 12")
def test_wordpress(account):
    def count(prefix=()):
        return account.count("tools/wordpress/run", ".", 16, prefix=prefix)

    account.run("tools/wordpress/prepare", ".")
    before = snapshot(account.folder / "wordpress")
    first = count()
    assert first[0].endswith("ok: 16 requests\n")
    assert {"mariadbd", "php-fpm8.2", "nginx", "ab"} <= first[2]
    assert count(ONE_CORE) == first
    assert snapshot(account.folder / "wordpress") == before


@pytest.mark.skipif(not POSTGRESQL.exists(), reason="./dev test has not unpacked PostgreSQL")
@pytest.mark.parametrize("account", ["ordinary user"], indirect=True)
def test_postgresql(account):
    def count():
        return account.count("sh", "-c", PGBENCH, env={"PATH": f"{programs}:/usr/bin:/bin"})

    copy = shutil.copytree(
        POSTGRESQL, account.folder / "tools" / "postgresql", symlinks=True,
        ignore=shutil.ignore_patterns("bitcode", "locale", "doc", "man"))
    programs, = copy.glob("usr/lib/postgresql/*/bin")
    account.run(programs / "initdb", "--no-sync", "--auth=trust", "data")
    first = count()
    assert "actually processed: 100/100" in first[0]
    assert count() == first
