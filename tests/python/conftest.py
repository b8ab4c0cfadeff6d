import asyncio
import contextlib
import socket
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from relay import Relay

import variate


@pytest.fixture(params=["local", "remote"])
def client(request):
    """Each blocking client."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def run_python():
    """Runs a script in a fresh interpreter, which must succeed, and returns its stdout."""

    def run(script, *arguments):
        command = [sys.executable, "-c", textwrap.dedent(script), *arguments]
        result = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


@pytest.fixture
def start_relay(server):
    with contextlib.ExitStack() as stack:

        def start():
            relay = Relay(stack.enter_context(grpc.insecure_channel(server.address)))
            listener = grpc.server(ThreadPoolExecutor(4), [relay], options=[("grpc.so_reuseport", 0)])
            relay.address = f"127.0.0.1:{listener.add_insecure_port('127.0.0.1:0')}"
            listener.start()
            stack.callback(lambda: listener.stop(None).wait())
            return relay

        yield start


@pytest.fixture
def relay(start_relay):
    return start_relay()


@pytest.fixture
def closed_address():
    """A reserved port on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture(params=["blocking", "asyncio"])
def draw(request):
    """`draw(size, address, **settings)` fetches normals through each remote client."""

    def draw_blocking(size, address, **settings):
        with variate.connect(address, **settings) as client:
            return client.normal(size, seed=1)

    async def draw_async(size, address, **settings):
        async with variate.aio.connect(address, **settings) as client:
            return await client.normal(size, seed=1)

    return (
        draw_blocking
        if request.param == "blocking"
        else lambda *args, **settings: asyncio.run(draw_async(*args, **settings))
    )
