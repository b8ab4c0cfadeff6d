"""Code shared by fault_server.py and rolling_update.py."""

import asyncio
import contextlib
import json
import os
import sys
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[2]


def load_receipt(name: str) -> str:
    """Returns the JSON text of the conformance receipt called `name`."""
    lines = (REPOSITORY / "tests/conformance/receipts.jsonl").read_text().splitlines()
    return next(line for line in lines if json.loads(line)["name"] == name)


UNARY_RECEIPT = load_receipt("normal float32")
STREAM_RECEIPT = load_receipt("large exactly 4 MiB")


@dataclass(frozen=True)
class Server:
    process: asyncio.subprocess.Process
    host: str
    port: int
    metrics_address: str


@contextlib.asynccontextmanager
async def run_server(host: str, port: int = 0, *flags: str) -> AsyncIterator[Server]:
    """Runs a variate-server on a loopback address, and kills it on exit."""
    program = Path(os.environ.get("VARIATE_BIN", REPOSITORY / "build/bin")) / "variate-server"
    flags = (f"--listen={host}:{port}", "--metrics_listen=127.0.0.1:0", "--threads=1", "--device=cpu", *flags)
    process = await asyncio.create_subprocess_exec(
        program, *flags, stdin=asyncio.subprocess.DEVNULL, stderr=asyncio.subprocess.PIPE
    )
    assert process.stderr
    try:
        log = b""
        async for line in process.stderr:
            log += line
            if b'"event":"serving"' in line:
                event = json.loads(line)
                yield Server(process, host, int(event["listen"].rpartition(":")[2]), event["metrics_listen"])
                return
        raise RuntimeError(f"variate-server exited before serving: {log.decode()}")
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        await process.communicate()


async def serve_until_stdin_closes(description: dict[str, Any]) -> None:
    """Prints `description` as one JSON line. Stdin also closes if the parent process dies."""
    print(json.dumps(description), flush=True)
    await asyncio.to_thread(sys.stdin.buffer.read)
