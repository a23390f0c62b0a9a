"""The GitHub action, its workflows, and the Slurm recipe."""

import re
import shutil

import pytest
import yaml

from harness import BUILD, ROOT, STEADY, TESTS, environment, needs, needs_engine, run
from repositories import SUITE, Repository

pytestmark = needs_engine

PATH = {"PATH": f"{STEADY.parent}:{environment()['PATH']}"}
ACTIONLINT = shutil.which("actionlint") or BUILD / "actionlint/bin/actionlint"


@pytest.mark.skipif(not shutil.which(ACTIONLINT), reason="needs actionlint")
def test_the_workflows_pass_actionlint(tmp_path):
    """As a local action, its own file and the use of its inputs are checked too."""
    repository = Repository(tmp_path)
    shutil.copy(ROOT / "action.yml", repository.path)
    (repository.path / ".github/workflows").mkdir(parents=True)
    for path in ROOT.glob("examples/ci/*.yml"):
        text = path.read_text()
        repository.write({f".github/workflows/{path.name}":
                          text.replace("OWNER/steady@COMMIT", "./")})
        if "actions/checkout" in text:
            assert yaml.safe_load(text)["permissions"] == {"contents": "read"}
    done = run(ACTIONLINT, cwd=repository.path)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("event", ["pull_request", "push"])
def test_the_action_on_a_shallow_clone(tmp_path, event):
    origin = Repository(tmp_path)
    origin.git("switch", "--create", "change")
    origin.commit("Plant", {"flags": "-DEXTRA=50000"})
    origin.commit("Explain", {"README": "Words"})
    origin.git("switch", "main")
    origin.git("merge", "--no-ff", "--no-edit", "change")
    origin.git("clone", "--depth=1", origin.path.as_uri(), tmp_path / "clone")
    (step,) = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    done = run("bash", "-c", step["run"], cwd=tmp_path / "clone", env={
        **PATH, **origin.env, **dict.fromkeys(step["env"], ""),
        "ARGUMENTS": "-j 4 --shard 1/3", "EVENT_BASE": origin.first * (event == "push"),
        "GITHUB_ACTION_PATH": ROOT, "GITHUB_EVENT_NAME": event, "RUNNER_TEMP": tmp_path,
        "GITHUB_SHA": origin.git("rev-parse", "HEAD"), "GITHUB_STEP_SUMMARY": tmp_path / "summary",
    })
    assert done.returncode == 1, done.stderr
    summary = (tmp_path / "summary").read_text()
    assert summary.startswith("**FAILED: 1 above") and "planted_work" in summary


@needs("slurmctld", "slurmd", "sbatch", "ip")
def test_the_slurm_recipe(tmp_path):
    apart = ("unshare", "--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc")
    if run(*apart, "true").returncode:
        pytest.skip("needs the right to make namespaces")
    repository = Repository(tmp_path)
    repository.write({"steady.yaml": "matrix: {n: [1, 2, 3, 4, 5, 6, 7, 8, 9]}\n"
                      + SUITE.replace("cc -O1 @flags planted.c -o planted", "make -s"),
                      "Makefile": "planted: flags\n\tcc -O1 @flags planted.c -o planted\n"})
    repository.report("check", "--update")
    repository.write({"flags": "-DEXTRA=50000"})
    recipe = re.search(r"^# Slurm\n(.*?)^```", (ROOT / "docs/reference/check.md").read_text(),
                       re.M | re.S)[1]
    done = run(*apart, TESTS / "slow/one_node_slurm.sh", tmp_path / "slurm", recipe,
               cwd=repository.path, env=PATH)
    assert done.returncode == 1, done.stderr
    assert done.stdout.endswith(repository.steady("check").stdout), done.stderr
    assert len(list(repository.path.glob("slurm-*.out"))) == 8
