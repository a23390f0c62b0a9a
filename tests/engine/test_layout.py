"""The engine's folders keep to their layers, and only x86/ knows the processor."""

import re
import shutil

import pytest

from harness import ROOT, run

REGISTER = re.compile(r"\b(r[a-d]x|r[sd]i|r[sb]p|rip|r[89]|r1[0-5]|e[a-d]x|[fg]s_base)\b", re.I)


def check_layers(sources):
    return run("cmake", f"-DSOURCES={sources}", "-P", ROOT / "cmake/CheckLayers.cmake")


@pytest.mark.parametrize("file, header", [
    ("engine/sched/clock.c", "engine/task/process.h"),
    ("engine/linux/syscall.c", "engine/x86/state/registers.h"),
    ("engine/net/udp.c", "engine/ipc/object.h"),
    ("engine/io/pipe.c", "../fs/fs.h"),
    ("engine/run/main.c", "result/result.h"),
    ("report/stat/text.c", "exact/exact.h"),
])
def test_an_include_against_the_layers_is_refused(file, header, tmp_path):
    sources = shutil.copytree(ROOT / "src", tmp_path / "src")
    with open(sources / file, "a") as source:
        source.write(f'#include "{header}"\n')
    done = check_layers(sources)
    assert done.returncode != 0
    assert re.findall(r"src/(\S+)\s+includes\s+(\S+),", done.stderr) == [(file, header)]


def test_only_x86_names_a_register():
    engine = ROOT / "src/engine"
    files = [path for path in engine.rglob("*.[chS]") if engine / "x86" not in path.parents]
    assert len(files) > 200
    assert [path.name for path in files if REGISTER.search(path.read_text())] == []
