"""`steady verify` passes what repeats, and names the cause of what does not."""

import os
import shutil
import socketserver
import threading

import pytest

from bench import workloads
from harness import STEADY, TESTS, needs_engine, run, steady

pytestmark = needs_engine

SAMPLE = TESTS / "samples" / "digest-v1.txt"


@pytest.fixture
def verify(tmp_path):
    """Runs in a directory of its own. Digests go beside it, out of the program's sight."""
    (tmp_path / "work").mkdir()

    def run_verify(*words, status, **options):
        done = steady("verify", *words, cwd=tmp_path / "work", **options)
        assert done.returncode == status, done.stderr
        return done.stderr

    return run_verify


@pytest.mark.parametrize("workload", workloads.read_list("repeat"), ids=lambda each: each.name)
@pytest.mark.slow
def test_a_repeat_workload_passes(workload):
    done = steady("verify", "--", *workload.command, cwd=workloads.prepare())
    assert done.returncode == 0 and "Same: " in done.stderr, done.stderr


def test_the_digest_moves_no_count(verify):
    counted = steady("stat", "--portable", "--", "sh", "-c", "ls /usr | wc").stderr
    instructions = next(line.split()[0] for line in counted.splitlines() if "instructions" in line)
    assert f" {instructions} instructions" in verify("--portable", "ls /usr | wc", status=0)


@pytest.mark.parametrize("prepare, script, cause", [
    ("echo 1 >state.db", "read n <state.db; echo $((n + 1)) >state.db",
     "state.db had different contents"),
    ("echo 1 >state.db", "cat state.db >/dev/null; : >state.db", "state.db had different contents"),
    ("rm -f made", "[ -e made ] || : >made", "made existed in only one of the runs"),
    ("rm -rf made", "mkdir made 2>/dev/null", "made existed in only one of the runs"),
    (": >old", "rm -f old", "old existed in only one of the runs"),
    ("rm -f made", "echo *; : >made", "the working directory had different entries"),
    ("touch -d @5 old", "date -r old; touch old", "old had a different status"),
])
@pytest.mark.parametrize("flags", [[], ["--portable"]], ids=["plain", "portable"])
def test_a_file_that_the_program_changes(prepare, script, cause, flags, verify, tmp_path):
    run("sh", "-c", prepare, cwd=tmp_path / "work", check=True)
    verify(*flags, script, status=0)
    flags = [*flags, "--write", ".", "--epoch", 2000000000]
    report = verify(*flags, script, status=1)
    assert f"{cause}; the first run wrote it" in report and "--pre" in report
    assert "process " in report and " instructions, in " in report
    verify(*flags, "--pre", prepare, script, status=0)


def test_a_file_that_is_only_mapped(verify, build_c, tmp_path):
    program = build_c("""
        #include <fcntl.h>
        #include <sys/mman.h>
        int main(void) {
            ++*(char *)mmap(0, 1, PROT_READ | PROT_WRITE, MAP_SHARED, open("db", O_RDWR), 0);
        }
    """)
    (tmp_path / "work" / "db").write_text("0")
    report = verify("--write", ".", program, status=1)
    assert "db had different contents; the first run wrote it" in report


def test_a_file_that_changes_outside(verify):
    report = verify("--pre", "echo $$ >id", "--", "cat", "id", status=1)
    assert "id had different contents\n" in report and "outside the run" in report


def test_an_mtime_that_changes_nothing_passes(verify):
    report = verify("--pre", "touch -d @$$ file", "--", "cat", "file", status=0)
    assert "to no effect" in report


def test_both_runs_get_the_same_input(tmp_path):
    done = steady("verify", "--", "wc", "-c", input="x" * 300_001)
    assert (done.returncode, done.stdout) == (0, "300001\n" * 2)


def test_a_saved_digest(verify, tmp_path):
    saved = tmp_path / "digest"
    verify("--save", saved, "--", "cat", input="one", status=0)
    verify("--against", saved, "--", "cat", input="one", status=0)
    report = verify("--against", saved, "--", "cat", input="two", status=1)
    assert "standard input had different contents" in report and "the same input" in report
    report = verify("--against", saved, "--", "cat", input="one", env={"NEW": "secret"}, status=1)
    assert "env:NEW: only in this run" in report and "--portable" in report
    assert "cores: 4, then 2" in verify(
        "--against", saved, "--cores", 2, "--", "cat", input="other", status=1)


def test_another_program_is_named(verify, tmp_path):
    program, saved = tmp_path / "work" / "program", tmp_path / "digest"
    shutil.copy("/bin/true", program)
    verify("--save", saved, "./program", status=0)
    shutil.copy("/bin/false", program)
    report = verify("--against", saved, "./program", status=1)
    assert "program had different contents" in report and "0, then 1" in report


def test_the_real_network(verify, build_c):
    answers = iter([b"one", b"two"])

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.sendall(next(answers))

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        program = build_c(f"""
            #include <arpa/inet.h>
            #include <unistd.h>
            int main(void) {{
                struct sockaddr_in to = {{
                    AF_INET, htons({server.server_address[1]}), {{htonl(INADDR_LOOPBACK)}}, ""}};
                int fd = socket(AF_INET, SOCK_STREAM, 0);
                return connect(fd, (void *)&to, sizeof to) || read(fd, &to, 3) != 3;
            }}
        """)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        report = verify("--net", "host", program, status=1)
        server.shutdown()
    assert "the real network gave a different answer" in report
    assert "leave out --net host" in report


def test_version_1_is_read_and_written_alike(verify, tmp_path):
    """The sample is of this program, which needs no library."""
    program, saved = tmp_path / "work" / "echo", tmp_path / "digest"
    run("gcc", "-nostdlib", "-static", TESTS / "samples" / "echo.S", "-o", program, check=True)
    verify("--portable", "--save", saved, "./echo", input="sample", status=0)
    heading, mapping, *calls = SAMPLE.read_text().splitlines()
    _, own_mapping, *own_calls = saved.read_text().splitlines()
    assert own_calls == calls
    # The file's own bytes depend on the linker.
    saved.write_text("\r\n".join([heading, own_mapping, *calls, ""]))
    verify("--portable", "--against", saved, "./echo", input="sample", status=0)
    assert "echo had different contents" in verify(
        "--portable", "--against", SAMPLE, "/bin/true", status=1)


@pytest.mark.parametrize("damage, complaint", [
    (lambda text: "", "not a digest"),
    (lambda text: "\0\xff" * 99, "not a digest"),
    (lambda text: text.replace('"version": 1', '"version": 2', 1), "needs a newer steady"),
    (lambda text: text.replace('"runs"', '"other"'), "line 1"),
    (lambda text: text.removesuffix("end\n"), "cut short"),
    (lambda text: text.replace("\tread\t", "\t"), "line 3 is not a record"),
    (lambda text: text.replace("standard input", "x" * 9000), "damaged at line 3"),
])
def test_a_bad_digest_is_refused_before_the_run(damage, complaint, verify, tmp_path):
    (tmp_path / "digest").write_text(damage(SAMPLE.read_text()))
    assert complaint in verify("--against", tmp_path / "digest", "touch ran", status=125)
    assert os.listdir(tmp_path / "work") == []


def test_a_run_that_does_not_finish_saves_nothing(verify, tmp_path):
    verify("--save", tmp_path / "digest", "no-such-program", status=127)
    verify("--save", tmp_path / "digest", "--timeout", 200, "while :; do :; done", status=124)
    assert "--pre command failed" in verify("--pre", "false", "true", status=125)
    assert os.listdir(tmp_path) == ["work"]


def test_memory_does_not_grow_with_the_run():
    def peak_kib(calls):
        command = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", f"count={calls}", "status=none"]
        return int(run("/usr/bin/python3", "-c", """if True:
            import resource, subprocess, sys
            subprocess.run(sys.argv[1:], check=True)
            print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
        """, STEADY, "verify", "--", *command).stdout)

    assert peak_kib(200_000) < peak_kib(10) + 4096  # its steps take 20 MiB
