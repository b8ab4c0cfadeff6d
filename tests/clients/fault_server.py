#!/usr/bin/env python3
"""Checks a client against the retry policy of docs/api.md. README.md describes its use."""

import argparse
import asyncio
import contextlib
import itertools
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from fault_proxy import Disconnect, Fault, Http2Error, ProxiedConnection, Reset, Status, StatusCode
from harness import STREAM_RECEIPT, UNARY_RECEIPT, Server, run_server, serve_until_stdin_closes

UNAVAILABLE = Status(StatusCode.UNAVAILABLE)
RETRYABLE_FAULTS: dict[str, Fault] = {
    "unavailable": UNAVAILABLE,
    "cancelled": Status(StatusCode.CANCELLED),
    "internal": Status(StatusCode.INTERNAL),
    "unknown": Status(StatusCode.UNKNOWN),
    "pushback": Status(StatusCode.RESOURCE_EXHAUSTED, pushback="300"),
    "reset_cancel": Reset(Http2Error.CANCEL),
    "reset_internal_error": Reset(Http2Error.INTERNAL_ERROR),
    "disconnect": Disconnect(),
    "goaway": Disconnect(goaway=True),
}
FATAL_FAULTS = {
    "invalid_argument": Status(StatusCode.INVALID_ARGUMENT),
    "unauthenticated": Status(StatusCode.UNAUTHENTICATED),
    "unimplemented": Status(StatusCode.UNIMPLEMENTED),
    "no_pushback": Status(StatusCode.RESOURCE_EXHAUSTED),
    "negative_pushback": Status(StatusCode.RESOURCE_EXHAUSTED, pushback="-1"),
}
TIMER_TOLERANCE_SECONDS = 0.005


@dataclass
class Scenario:
    """The first call succeeds. The attempts of the second call get `faults`, in order, and then succeed."""

    name: str
    faults: list[Fault]
    is_stream: bool = False
    expected_code: StatusCode = StatusCode.OK
    attempt_times: list[float] = field(default_factory=list)

    def next_fault(self) -> Fault | None:
        index = len(self.attempt_times) - 1
        self.attempt_times.append(time.monotonic())
        return self.faults[index] if 0 <= index < len(self.faults) else None

    def find_violations(self) -> Iterator[str]:
        attempt_times = self.attempt_times[1:]
        expected_count = len(self.faults) + (self.expected_code == StatusCode.OK)
        if len(attempt_times) != expected_count:
            yield f"{self.name}: got {len(attempt_times)} attempts, expected {expected_count}"
            return
        # Only lower bounds are checked, so that a loaded machine cannot fail the test.
        for index, (start, end) in enumerate(itertools.pairwise(attempt_times)):
            min_delay = self._get_min_delay_seconds(index)
            if end - start < min_delay - TIMER_TOLERANCE_SECONDS:
                yield f"{self.name}: retry {index + 1} came after {end - start:.3f} s, expected >= {min_delay:.3f} s"

    def _get_min_delay_seconds(self, fault_index: int) -> float:
        match self.faults[fault_index]:
            case Status(pushback=str(pushback)):
                return int(pushback) / 1000
            case Status():
                return 0.8 * min(0.05 * 2 ** (0 if self.is_stream else fault_index), 1)
            case _:
                return 0  # gRPC may repeat a call at once if the transport shows that it was not processed.


def create_scenarios() -> list[Scenario]:
    return [
        *(Scenario(f"unary_{name}", [fault] * 2) for name, fault in RETRYABLE_FAULTS.items()),
        *(Scenario(f"stream_{name}", [fault] * 2, is_stream=True) for name, fault in RETRYABLE_FAULTS.items()),
        *(Scenario(f"fatal_{name}", [fault], expected_code=fault.code) for name, fault in FATAL_FAULTS.items()),
        Scenario("unary_reset_refused_stream", [Reset(Http2Error.REFUSED_STREAM)] * 2),
        # Over 2.8 s of backoff, which outlasts the timeout of a client that has never had a reply.
        Scenario("unary_outage", [UNAVAILABLE] * 7),
    ]


async def start_proxy(scenario: Scenario, server: Server, stack: contextlib.AsyncExitStack) -> dict[str, Any]:
    async def serve_connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = ProxiedConnection(scenario.next_fault, after_first_reply=scenario.is_stream)
        await connection.run(reader, writer, server.host, server.port)

    listener = await asyncio.start_server(serve_connection, "127.0.0.1", 0)
    stack.callback(listener.close)
    return {
        "name": scenario.name,
        "address": f"127.0.0.1:{listener.sockets[0].getsockname()[1]}",
        "receipts": [UNARY_RECEIPT, STREAM_RECEIPT if scenario.is_stream else UNARY_RECEIPT],
        "expected_code": scenario.expected_code,
        "expected_status": scenario.expected_code.name,
    }


async def main() -> str | None:
    scenarios = {scenario.name: scenario for scenario in create_scenarios()}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", choices=scenarios, metavar="SCENARIO", help="default: all scenarios")
    selected = [scenarios[name] for name in parser.parse_args().names or scenarios]
    async with run_server("127.0.0.1") as server, contextlib.AsyncExitStack() as stack:
        descriptions = [await start_proxy(scenario, server, stack) for scenario in selected]
        await serve_until_stdin_closes({"scenarios": descriptions})
    return "\n".join(violation for scenario in selected for violation in scenario.find_violations()) or None


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
