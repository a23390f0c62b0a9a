"""What lies outside the run: servers that these tests start, on the loopback."""

import socket
import socketserver
import subprocess
import sys
import threading

import pytest

from harness import STEADY, TIMEOUT_S, measure, needs, needs_engine, run

pytestmark = needs_engine

PYTHON = [sys.executable, "-I", "-S", "-c"]
HOST_NETWORK = ["--net", "host"]

BLOCKING_CLIENT = """
import ast, socket, sys
address = ast.literal_eval(sys.argv[1])
with socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET) as client:
    try:
        client.connect(address)
    except OSError as error:
        sys.exit(error.strerror)
    client.sendall(b"x" * 3000000)
    client.shutdown(socket.SHUT_WR)
    print(client.makefile().read())
"""

EDGE_TRIGGERED_CLIENT = """
import select, socket, sys
client, poller, left = socket.socket(), select.epoll(), 3000000
client.setblocking(False)
poller.register(client, select.EPOLLIN | select.EPOLLOUT | select.EPOLLET)
client.connect_ex(("127.0.0.1", int(sys.argv[1])))
while True:
    poller.poll()
    try:
        while left:
            left -= client.send(b"x" * min(left, 100000))
            if not left:
                client.shutdown(socket.SHUT_WR)
        print(client.recv(100).decode())
        break
    except BlockingIOError:
        pass
"""


class ByteCounter(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"%d" % len(self.rfile.read()))


@pytest.fixture(params=["tcp", "unix"])
def address(request, tmp_path_factory):
    if request.param == "tcp":
        server = socketserver.TCPServer(("127.0.0.1", 0), ByteCounter)
    else:
        server = socketserver.UnixStreamServer(str(tmp_path_factory.mktemp("s") / "s"), ByteCounter)
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.server_address
        server.shutdown()


def test_a_server_outside_is_out_of_reach(address):
    measured = measure(*PYTHON, BLOCKING_CLIENT, repr(address))
    assert measured.stderr == "Connection refused\n"
    assert measured.caveats == (["network"] if isinstance(address, str) else [])


def test_net_host_reaches_it_with_a_caveat(address):
    measured = measure(*PYTHON, BLOCKING_CLIENT, repr(address), flags=HOST_NETWORK)
    assert (measured.stdout, measured.caveats) == ("3000000\n", ["host-network"])


@pytest.mark.parametrize("address", ["tcp"], indirect=True)
def test_net_host_gives_edges(address):
    measured = measure(*PYTHON, EDGE_TRIGGERED_CLIENT, address[1], flags=HOST_NETWORK)
    assert measured.stdout == "3000000\n"


def test_net_host_serves_a_client_outside():
    server = """
import socket
listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
listener.accept()[0].sendall(b"served")
"""
    command = [STEADY, "stat", "--quiet", *HOST_NETWORK, "--", *PYTHON, server]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as steady:
        port = int(steady.stdout.readline())
        with socket.create_connection(("127.0.0.1", port), TIMEOUT_S) as client:
            assert client.recv(100) == b"served"
        assert steady.wait(TIMEOUT_S) == 0


@pytest.mark.parametrize("address", ["tcp"], indirect=True)
def test_ports_are_private_to_the_run(address):
    measured = measure(*PYTHON, f"import socket; socket.create_server({address!r})")
    assert (measured.status, measured.caveats) == (0, [])


@needs("ip")
def test_other_addresses_are_unreachable():
    """The address belongs to a listener of the test's, in a network namespace of its own."""
    isolate = ["unshare", "--map-root-user", "--net"]
    if run(*isolate, "true").returncode != 0:
        pytest.skip("network namespaces are not allowed here")
    listen_then_run = """
import socket, subprocess, sys
subprocess.run("ip link set lo up && ip address add 192.0.2.1/32 dev lo", shell=True, check=True)
with socket.create_server(("192.0.2.1", 8000)):
    subprocess.run(sys.argv[1:])
"""
    measured = measure(
        *PYTHON, BLOCKING_CLIENT, "('192.0.2.1', 8000)",
        prefix=[*isolate, *PYTHON, listen_then_run],
    )
    assert (measured.stderr, measured.caveats) == ("Network is unreachable\n", ["network"])
    assert "--net host" in measured.result["caveats"][0]["text"]
