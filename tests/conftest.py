"""Fixtures for every pytest suite: the built programs, real servers and the in-process engine."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

import pytest
from distribution_catalogue import load_catalogue
from polling import wait_until

import variate


class Server:
    """A running variate-server on free loopback ports. `log` is the file that holds its stderr."""

    def __init__(self, program, flags, log):
        self.log = log
        given_flags = {str(flag).partition("=")[0] for flag in flags}
        ports = [f"{flag}=127.0.0.1:0" for flag in ("--listen", "--metrics_listen") if flag not in given_flags]
        with log.open("wb") as stderr:
            self.process = subprocess.Popen([program, *ports, *flags], stdin=subprocess.DEVNULL, stderr=stderr)

    def read_events(self):
        """Returns the JSON lines logged so far."""
        complete_lines = self.log.read_text().split("\n")[:-1]
        return [json.loads(line) for line in complete_lines if line.startswith("{")]

    def wait_until_serving(self):
        def find_serving_event():
            assert self.process.poll() is None, f"variate-server exited at startup:\n{self.log.read_text()}"
            return next((event for event in self.read_events() if event.get("event") == "serving"), None)

        event = wait_until(find_serving_event)
        self.address = event["listen"]
        self.metrics_url = f"http://{event['metrics_listen']}/metrics"

    def kill(self):
        self.process.kill()
        self.process.wait()


@contextlib.contextmanager
def run_server(variate_bin, flags, tmp_path_factory):
    server = Server(variate_bin / "variate-server", flags, tmp_path_factory.mktemp("server") / "stderr")
    try:
        server.wait_until_serving()
        yield server
    finally:
        server.kill()


@pytest.fixture(scope="session")
def variate_bin():
    """The directory of the built programs."""
    return Path(os.environ.get("VARIATE_BIN", Path(__file__).parents[1] / "build/bin"))


@pytest.fixture(scope="session")
def server(variate_bin, tmp_path_factory):
    """A server with default flags, shared by all tests."""
    with run_server(variate_bin, (), tmp_path_factory) as shared:
        yield shared


@pytest.fixture
def start_server(variate_bin, tmp_path_factory):
    """`start_server(*flags)` returns a server that runs until the test ends."""
    with contextlib.ExitStack() as stack:
        yield lambda *flags: stack.enter_context(run_server(variate_bin, flags, tmp_path_factory))


@pytest.fixture(scope="session")
def local():
    """The engine in this process."""
    return variate.local()


@pytest.fixture(scope="session")
def remote(server):
    """A client of `server`."""
    with variate.connect(server.address) as client:
        yield client


@pytest.fixture(scope="session")
def catalogue():
    """The engine's distributions by name, each a `CatalogueEntry` with parsed example parameters."""
    return load_catalogue()


def pytest_generate_tests(metafunc):
    """Runs a test that takes `catalogue_entry` once for each distribution."""
    if "catalogue_entry" in metafunc.fixturenames:
        metafunc.parametrize("catalogue_entry", load_catalogue().values(), ids=load_catalogue())
