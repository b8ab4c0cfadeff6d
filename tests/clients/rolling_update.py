#!/usr/bin/env python3
"""Replaces every replica behind a mock DNS name while a client calls it. README.md describes its use."""

import asyncio
import contextlib
import http.client
import os
import socket
import struct
import sys
import tempfile
import time
from pathlib import Path

from harness import STREAM_RECEIPT, UNARY_RECEIPT, Server, run_server, serve_until_stdin_closes

HOST_NAME = "variate.test"
REPLICA_COUNT = 2
PRE_STOP_SECONDS = 0.2
# Less than the 30 s for which gRPC and the JVM cache addresses by default.
TRAFFIC_TIMEOUT_SECONDS = 20
STARTUP_TIMEOUT_SECONDS = 120
DNS_HEADER_BYTES = 12
DNS_TYPE_A = 1
DNS_NAME_ERROR = 3


class MockResolver(asyncio.DatagramProtocol):
    """A DNS server (RFC 1035) that has only the A records of HOST_NAME, with a TTL of 0."""

    def __init__(self) -> None:
        self.hosts: list[str] = []
        self.lookup_times: list[float] = []

    def connection_made(self, transport: asyncio.DatagramTransport) -> None:
        self._transport = transport

    def datagram_received(self, query: bytes, address: tuple[str, int]) -> None:
        name_end = query.index(0, DNS_HEADER_BYTES)
        encoded_name = "".join(f"{len(label):c}{label}" for label in HOST_NAME.split(".")).encode()
        exists = query[DNS_HEADER_BYTES:name_end].lower() == encoded_name
        records = []
        if exists and int.from_bytes(query[name_end + 1 : name_end + 3]) == DNS_TYPE_A:
            self.lookup_times.append(time.monotonic())
            # A pointer to the question's name, type A, class IN, the TTL and the address's length.
            prefix = struct.pack("!HHHIH", 0xC000 | DNS_HEADER_BYTES, DNS_TYPE_A, 1, 0, 4)
            records = [prefix + socket.inet_aton(host) for host in self.hosts]
        flags = 0x8580 | (0 if exists else DNS_NAME_ERROR)  # An authoritative response, with recursion available.
        header = query[:2] + struct.pack("!5H", flags, 1, len(records), 0, 0)
        self._transport.sendto(header + query[DNS_HEADER_BYTES : name_end + 5] + b"".join(records), address)

    def check_lookup_rate(self) -> None:
        count, seconds = len(self.lookup_times), self.lookup_times[-1] - self.lookup_times[0]
        if count > 2 * seconds + 4:  # The margin covers retransmitted queries.
            raise AssertionError(f"got {count} lookups in {seconds:.1f} s, expected at most one a second")


def has_served_call(server: Server) -> bool:
    with contextlib.closing(http.client.HTTPConnection(server.metrics_address)) as connection:
        connection.request("GET", "/metrics")
        lines = connection.getresponse().read().decode().splitlines()
    return any(line.startswith("variate_calls_total{") and float(line.split()[-1]) > 0 for line in lines)


async def wait_for_traffic(servers: list[Server], timeout_seconds: float) -> None:
    deadline = time.monotonic() + timeout_seconds
    while not any(map(has_served_call, servers)):
        if time.monotonic() > deadline:
            raise AssertionError(f"no call reached {[server.host for server in servers]} within {timeout_seconds} s")
        await asyncio.sleep(0.05)


class Deployment:
    """Replicas that share a port, each on its own loopback address, as pods behind a headless service do."""

    def __init__(self, resolver: MockResolver, stack: contextlib.AsyncExitStack) -> None:
        self._resolver = resolver
        self._stack = stack
        self.replicas: list[Server] = []

    async def add_replica(self) -> Server:
        # The process ID separates the addresses of concurrent runs.
        host = f"127.{os.getpid() >> 8 & 255}.{os.getpid() & 255}.{len(self.replicas) + 2}"
        port = self.replicas[0].port if self.replicas else 0
        self.replicas.append(await self._stack.enter_async_context(run_server(host, port, "--drain_s=1")))
        self._resolver.hosts.append(host)
        return self.replicas[-1]

    async def replace_replicas(self, done_file: Path) -> None:
        try:
            await wait_for_traffic(self.replicas, STARTUP_TIMEOUT_SECONDS)
            for replica in self.replicas[:REPLICA_COUNT]:
                await self.add_replica()
                self._resolver.hosts.remove(replica.host)
                await asyncio.sleep(PRE_STOP_SECONDS)
                replica.process.terminate()
                await replica.process.wait()
            await wait_for_traffic(self.replicas[REPLICA_COUNT:], TRAFFIC_TIMEOUT_SECONDS)
        finally:
            done_file.touch()


async def main() -> str | None:
    loop = asyncio.get_running_loop()
    transport, resolver = await loop.create_datagram_endpoint(MockResolver, local_addr=("127.0.0.1", 0))
    async with contextlib.AsyncExitStack() as stack:
        stack.callback(transport.close)
        done_file = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "done"
        deployment = Deployment(resolver, stack)
        for _ in range(REPLICA_COUNT):
            await deployment.add_replica()
        update = asyncio.create_task(deployment.replace_replicas(done_file))
        address = f"{HOST_NAME}:{deployment.replicas[0].port}"
        dns_address = f"127.0.0.1:{transport.get_extra_info('sockname')[1]}"
        await serve_until_stdin_closes(
            {
                "target": f"dns://{dns_address}/{address}",
                "address": address,
                "dns_address": dns_address,
                "receipts": [UNARY_RECEIPT, STREAM_RECEIPT],
                "done_file": str(done_file),
            }
        )
        if update.cancel():
            return "the client stopped before the update was complete"
        update.result()
        resolver.check_lookup_rate()
    return None


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
