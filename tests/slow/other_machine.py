"""`./dev test-other-machine`: what needs a second machine, or one that may be harmed.

The machine is emulated, so these are too slow for `./dev test`. Each fixture boots it once.
"""

import os
import re
import shlex
import shutil
import tarfile
from pathlib import Path

import pytest

import stressors
import virtual_machine
from bench import workloads
from harness import BUILD, STEADY, TESTS, compile_program, steady

pytestmark = pytest.mark.skipif(bool(virtual_machine.obstacle()), reason=virtual_machine.obstacle())

# Emulated cores that wait for each other are very slow on a busy host, so one is the first choice.
CORES = "1" if os.cpu_count() != 1 else "2"
MACHINE = {"cpu": "EPYC", "smp": CORES, "memory_mib": 1500, "timeout_s": 3600}
PYTHON = Path("/usr/bin/python3")
THREADS = """if True:
    import threading
    order = []
    def work(name):
        for step in range(40):
            order.append((name, len({str(number) for number in range(step * 20)})))
    threads = [threading.Thread(target=work, args=name) for name in "abc"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    print(hash(tuple(order)))
"""
SOCKETS = """if True:
    import socket, threading
    server = socket.create_server(("127.0.0.1", 0))
    def send():
        with socket.create_connection(server.getsockname()) as client:
            client.sendall(bytes(1_000_000))
    threading.Thread(target=send).start()
    print(server.getsockname(), len(server.accept()[0].makefile("rb").read()))
"""
COUNTED = {
    "python-threads": [PYTHON, "-I", "-S", "-c", THREADS],
    "python-sockets": [PYTHON, "-I", "-S", "-c", SOCKETS],
    "go": ["bin/goroutines"],
    "locks": ["bin/locks"],
    "openmp": ["bin/openmp"],
    "files": ["/bin/sh", "-c", "cd /tmp; cp -r $OLDPWD/repeat c$$ && ls -lRin c$$; rm -r c$$"],
}
UNRULY = ["close", "signal", "unmap", "map", "fork", "limits"]
CALLERS_LIMITS = [
    "-n 12", "-n 1048576", "-s 64", "-s unlimited", "-v 100000", "-d 20000", "-f 1", "-l 0",
]

# The files go into a tmpfs, at the paths and with the owners and mtimes that they have here.
ENTER = """
mkdir /other && mount -t tmpfs -o size=90% tmpfs /other && tar -C /other -xpf {archive} || exit
cd /other && mkdir -p proc sys dev tmp var/tmp && chmod 1777 tmp var/tmp && : >throwaway-machine
for shared in proc sys dev; do mount -o bind /$shared $shared; done
mkdir -p dev/shm && mount -t tmpfs tmpfs dev/shm
{chroot} /other /bin/sh {script}
"""


def programs(*names):
    return [Path(shutil.which(name, path="/usr/bin:/bin:/usr/sbin")) for name in names]


def with_links(path):
    """Each directory and symbolic link on the way to `path`, and the file itself."""
    for step in [*reversed(path.parents[:-1]), path]:
        step = step.parent.resolve() / step.name
        yield step
        if step.is_symlink():
            yield from with_links(Path(os.path.normpath(step.parent / step.readlink())))


def open_the_way(member):
    """Cases run as other users, to whom the checkout may be closed here."""
    if BUILD.resolve().is_relative_to(f"/{member.name}"):
        member.mode |= 0o055
    return member


def run_cases(directory, cases, executables, trees=()):
    """Runs each case's shell text in the machine. Gives each one's status and output."""
    script, archive = directory / "cases.sh", directory / "files.tar"
    script.write_text("".join(
        f'echo "<case {name}>"; ({text}) 2>&1; echo "<status $?>"\n'
        for name, text in cases.items()))
    files = virtual_machine.with_libraries(
        [*executables, Path("/bin/sh"), *virtual_machine.steady_files(BUILD)])
    files |= {script, Path("/etc/ld.so.cache"), *trees}
    with tarfile.open(archive, "w", format=tarfile.PAX_FORMAT) as packed:
        for path in sorted({step for path in files for step in with_links(path)}):
            if os.path.lexists(path):
                packed.add(path, recursive=False, filter=open_the_way)
    tar, chroot = programs("tar", "chroot")
    status, output = virtual_machine.run_script(
        ENTER.format(archive=archive, chroot=chroot, script=script), [archive, tar, chroot],
        **MACHINE)
    (directory / "output").write_text(output)
    found = re.findall(r"<case (.*?)>\n(.*?)<status (\d+)>", output, re.DOTALL)
    assert status == 0 and len(found) == len(cases), output
    return {name: (int(status), text) for name, text, status in found}


def chosen(request, cases):
    """Those that a test of this session asks for, so that -k saves time."""
    asked = {
        value for item in request.session.items
        if request.fixturename in item.fixturenames and hasattr(item, "callspec")
        for value in item.callspec.params.values()
    }
    return {name: case for name, case in cases.items() if name in asked}


def as_user(uid, gid):
    return f"setpriv --reuid {uid} --regid {gid} --clear-groups"


def python_files():
    """The interpreter, and its library but for the test suite."""
    library = Path("/usr/lib") / PYTHON.resolve().name
    files = [path for path in library.rglob("*") if library / "test" not in path.parents]
    return [PYTHON, *library.glob("lib-dynload/*.so")], files


@pytest.fixture(scope="module")
def counted(request, tmp_path_factory):
    directory, project = tmp_path_factory.mktemp("counted"), workloads.prepare()
    executables, library = python_files()
    executables += [project / "bin" / name for name in ("locks", "openmp", "goroutines")]
    executables += programs("cp", "ls", "rm", "setpriv", "mv")
    cases = {}
    for name, command in chosen(request, COUNTED).items():
        digest, flags = directory / f"{name}.digest", ["--portable", "--env", "LC_ALL=C"]
        done = steady("verify", *flags, "--save", digest, "--", *command, cwd=project)
        assert done.returncode == 0, done.stderr
        words = shlex.join(
            map(str, [STEADY, "verify", *flags, "--against", digest, "--", *command]))
        cases[name] = f"cd /tmp/moved && {as_user(os.getuid(), os.getgid())} {words}"
    trees = [*library, *(project / "repeat").rglob("*"), *directory.glob("*.digest")]
    trees += Path("/etc").glob("localtime")
    return run_cases(directory, {"move": f"mv {project} /tmp/moved", **cases}, executables, trees)


@pytest.mark.parametrize("name", COUNTED)
def test_the_counts_are_equal(name, counted):
    status, report = counted[name]
    assert status == 0 and "Same: " in report, report


def beside_a_bystander(command):
    """Gives 99 if a process outside the run was harmed, or one of the run is left."""
    return (
        f"sleep 9999 & {command}; status=$?; grep -q 'State:.S' /proc/$!/status || status=99; "
        "kill $!; ! grep -qs 'steady-engin[e]' /proc/*/cmdline || status=99; exit $status"
    )


@pytest.fixture(scope="module")
def unruly(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp("unruly")
    program = compile_program(TESTS / "engine/unruly/unruly.c", directory / "unruly")
    stat = f"{STEADY} stat --timeout 5m"
    cases = {name: f"{stat} -r2 -- {program} {name}" for name in UNRULY}
    cases["host-limit"] = (
        f"cp {program} /tmp && cd /tmp && {as_user(1000, 1000)} prlimit --nproc=30 "
        f"{stat} -- ./unruly fork-for-ever")
    for limit in ["-c 0", *CALLERS_LIMITS]:
        cases[limit] = f"(ulimit {limit} && exec {stat} -- sh -c 'true | /bin/true')"
    cases = {"-c 0": cases["-c 0"], **chosen(request, cases)}  # the first is the yardstick
    executables = [program, *programs("true", "sleep", "grep", "cp", "setpriv", "prlimit")]
    return run_cases(
        directory, {name: beside_a_bystander(text) for name, text in cases.items()}, executables)


@pytest.mark.parametrize("name", UNRULY)
def test_an_unruly_guest_harms_nothing(name, unruly):
    status, report = unruly[name]
    # The host chooses where the engine lies, so which addresses are refused varies.
    expected = "steady keeps for itself" if name == "map" else "Repeatable: all 2 runs agreed"
    assert status == 0 and expected in report, report


@pytest.mark.parametrize("name", ["host-limit"])
def test_the_hosts_limit_is_named(name, unruly):
    status, report = unruly[name]
    assert status in (0, 125) and "ulimit -u" in report and "Repeatable" not in report, report


@pytest.mark.parametrize("limit", CALLERS_LIMITS)
def test_a_callers_limit_is_harmless_or_named(limit, unruly):
    status, report = unruly[limit]
    if status == 125:
        assert f"ulimit {limit.split()[0]}" in report, report
    else:
        count = re.search(r"[\d,]+ +instructions", unruly["-c 0"][1])[0]
        assert status == 0 and count in report, report


@pytest.fixture(scope="module")
def stressed(request, tmp_path_factory):
    names, cases = chosen(request, stressors.FAMILY_OF), {}
    enter = f"cd /tmp && {as_user(1000, 1000)}"  # some stressors refuse root
    for family in dict.fromkeys(names.values()):
        command = stressors.command(family, [name for name in names if names[name] == family])
        cases[f"{family} natively"] = f"{enter} {command}"
        cases[family] = beside_a_bystander(
            f"{enter} {STEADY} stat --portable --timeout 10m -r2 -- {command}")
    executables = programs("stress-ng", "sleep", "grep", "setpriv")
    return run_cases(tmp_path_factory.mktemp("stressed"), cases, executables)


def expect_finished(name, status, report):
    assert status == 0, report
    # Workers race, so they may pass the number that was asked for.
    assert stressors.operations_done(name, report) >= stressors.operations_asked(name), report


@pytest.mark.parametrize(
    "name", [name for name in stressors.FAMILY_OF if name not in stressors.DIFFERENCES])
def test_a_stressor_does_what_it_does_natively_and_repeats(name, stressed):
    family = stressors.FAMILY_OF[name]
    expect_finished(name, *stressed[f"{family} natively"])
    expect_finished(name, *stressed[family])
    assert "all 2 runs agreed" in stressed[family][1], stressed[family][1]


@pytest.mark.parametrize("name", stressors.DIFFERENCES)
def test_a_stressor_that_differs_has_a_caveat(name, stressed):
    family = stressors.FAMILY_OF[name]
    expect_finished(name, *stressed[f"{family} natively"])
    assert stressors.DIFFERENCES[name] in stressed[family][1], stressed[family][1]
