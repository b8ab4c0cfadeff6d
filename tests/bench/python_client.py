"""The Python clients beside NumPy in this process: the rate of a large draw, and the time of a small one."""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import grpc
import numpy as np

import variate
from variate.v1.sampler_service_pb2 import SampleRequest


def measure_call_seconds(call: Callable[[], object], call_count: int, repeat_count: int) -> float:
    call()
    return statistics.median(timeit.repeat(call, number=call_count, repeat=repeat_count)) / call_count


async def measure_await_seconds(address: str, size: int, call_count: int, repeat_count: int) -> float:
    async with variate.aio.connect(address) as client:
        await client.normal(size, seed=1)
        seconds = []
        for _ in range(repeat_count):
            start = time.perf_counter()
            for _ in range(call_count):
                await client.normal(size, seed=1)
            seconds.append(time.perf_counter() - start)
    return statistics.median(seconds) / call_count


def measure_grpc_seconds(address: str, size: int, call_count: int, repeat_count: int) -> float:
    """Returns the lower bound for a client on grpcio: a call that neither builds a request nor reads the reply."""
    request = SampleRequest(shape=[size], seed={"integer": 1}, encoding="ENCODING_RAW", normal={}).SerializeToString()
    with grpc.insecure_channel(address, [("grpc.enable_retries", 0), ("grpc.enable_http_proxy", 0)]) as channel:
        sample = channel.unary_unary("/variate.v1.SamplerService/Sample")
        return measure_call_seconds(lambda: sample(request), call_count, repeat_count)


def measure_clients(address: str, size: int, call_count: int, repeat_count: int) -> dict[str, float]:
    """Returns the seconds for one draw of `size` float32 normals, for each client and mode."""
    generator, local, remote = np.random.default_rng(1), variate.local(threads=1), variate.connect(address)
    out = np.empty(size, np.float32)
    local_call_count = call_count if call_count == 1 else 50 * call_count
    seconds = {
        name: measure_call_seconds(call, count, repeat_count)
        for name, call, count in [
            ("NumPy", lambda: generator.standard_normal(size, np.float32), local_call_count),
            ("local, 1 thread", lambda: local.normal(size, seed=1), local_call_count),
            ("local, 1 thread, out=", lambda: local.normal(size, seed=1, out=out), local_call_count),
            ("local, 1 thread, unseeded", lambda: local.normal(size), local_call_count),
            ("remote", lambda: remote.normal(size, seed=1), call_count),
            ("remote, out=", lambda: remote.normal(size, seed=1, out=out), call_count),
        ]
    }
    seconds["remote, asyncio"] = asyncio.run(measure_await_seconds(address, size, call_count, repeat_count))
    if call_count > 1:
        batch = [variate.request.normal(size, seed=seed) for seed in range(256)]
        seconds["remote, in a batch of 256"] = measure_call_seconds(lambda: remote.batch(batch), 10, repeat_count) / 256
        seconds["grpcio alone, serialized"] = measure_grpc_seconds(address, size, call_count, repeat_count)
    return seconds


def print_keys_row(name: str, client: variate.Client) -> None:
    """Prints this client's row of `make bench-keys`."""
    keys, experiment = [f"user-{index}" for index in range(100_000)], {"weights": [0.9, 0.1], "seed": "checkout-test"}
    arms = {}

    def assign_with_keys() -> None:
        arms["keyed"] = client.multinomial((len(keys), 1), keys=keys, **experiment)

    def assign_in_batches() -> None:
        arms["batched"] = client.batch(variate.request.multinomial(1, path=[key], **experiment) for key in keys)

    keyed_ms = 1e3 * min(timeit.repeat(assign_with_keys, number=1, repeat=10))
    batched_ms = 1e3 * timeit.timeit(assign_in_batches, number=1)
    assert np.array_equal(arms["keyed"], arms["batched"])
    print(f"| {name} | {keyed_ms:.1f} | {batched_ms:.0f} | {batched_ms / keyed_ms:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--elements", type=int, default=30_000_000, help="in the large draw")
    parser.add_argument("--calls", type=int, default=1000, help="small remote draws in each repeat")
    parser.add_argument("--repeats", type=int, default=9)
    parser.add_argument("--keys", action="store_true", help="compare keys with batches instead")
    options = parser.parse_args()

    program = Path(os.environ.get("VARIATE_BIN", "build/bin"), "variate-server")
    flags = ["--listen=127.0.0.1:0", "--metrics_listen=127.0.0.1:0", "--threads=1", "--device=cpu"]
    with subprocess.Popen([program, *flags], stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(json.loads(line)["listen"] for line in server.stderr or () if '"serving"' in line)
            if options.keys:
                print_keys_row("Python", variate.connect(address))
                print_keys_row("Python, in-process", variate.local(threads=1))
                return
            large = measure_clients(address, options.elements, 1, options.repeats)
            small = measure_clients(address, 16, options.calls, options.repeats)
        finally:
            server.kill()

    print(f"{f'{options.elements} float32 normals':<32}{'M/s':>10}{'GB/s':>8}{'rate / NumPy':>14}")
    for name, seconds in large.items():
        rate = options.elements / seconds
        print(f"{name:<32}{rate / 1e6:>10.0f}{4 * rate / 1e9:>8.2f}{large['NumPy'] / seconds:>14.2f}")
    print(f"\n{'16 float32 normals':<32}{'us':>18}{'time / NumPy':>14}")
    for name, seconds in small.items():
        print(f"{name:<32}{seconds * 1e6:>18.2f}{seconds / small['NumPy']:>14.2f}")


if __name__ == "__main__":
    main()
