"""The fault-injecting server and the rolling update that all clients share: see tests/clients/README.md."""

import asyncio
import contextlib
import json
import subprocess
import sys
from pathlib import Path

import pytest
from polling import TIMEOUT_SECONDS

import variate

PROGRAM_DIRECTORY = Path(__file__).parents[1] / "clients"


@contextlib.contextmanager
def run_program(name):
    """Yields the program's description. The program exits with an error if the client violated the policy."""
    command = [sys.executable, PROGRAM_DIRECTORY / name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield json.loads(process.stdout.readline())
        process.stdin.close()
        assert process.wait(TIMEOUT_SECONDS) == 0


@contextlib.asynccontextmanager
async def open_blocking_client(address):
    with variate.connect(address) as client:
        yield lambda text: asyncio.to_thread(client.replay, variate.Receipt.from_json(text))


@contextlib.asynccontextmanager
async def open_asyncio_client(address):
    async with variate.aio.connect(address) as client:
        yield lambda text: client.replay(variate.Receipt.from_json(text))


@pytest.fixture(params=[open_blocking_client, open_asyncio_client], ids=["blocking", "asyncio"])
def open_client(request):
    """`open_client(address)` yields an asynchronous function that replays a receipt."""
    return request.param


def test_fault_server(open_client):
    async def run_scenario(scenario):
        async with open_client(scenario["address"]) as replay:
            await replay(scenario["receipts"][0])
            try:
                await replay(scenario["receipts"][1])
            except variate.Error as error:
                return scenario["name"], error.__cause__.code().name
            return scenario["name"], "OK"

    async def run_scenarios(scenarios):
        return dict(await asyncio.gather(*map(run_scenario, scenarios)))

    with run_program("fault_server.py") as description:
        scenarios = description["scenarios"]
        statuses = asyncio.run(run_scenarios(scenarios))
        assert statuses == {scenario["name"]: scenario["expected_status"] for scenario in scenarios}


def test_no_call_fails_during_a_rolling_update(open_client, monkeypatch):
    async def replay_until_done(description):
        async with open_client(description["target"]) as replay:
            while not Path(description["done_file"]).exists():
                for receipt in description["receipts"]:
                    await replay(receipt)

    for name in "grpc_proxy", "https_proxy", "http_proxy":
        monkeypatch.delenv(name, raising=False)
    with run_program("rolling_update.py") as description:
        asyncio.run(replay_until_done(description))
