"""The server's rates beside an empty gRPC server's: the server on one core, and h2load on another."""

import argparse
import contextlib
import json
import os
import re
import statistics
import struct
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

from variate.v1 import sampler_service_pb2 as pb

MIB = 1 << 20
BATCH = 256
STREAM_CHUNKS = 1024
SERVER_CPU, CLIENT_CPU = (sorted(os.sched_getaffinity(0)) * 2)[:2]


def pin_to_cpu(cpu, *command):
    return ["taskset", "-c", str(cpu), *map(str, command)]


@contextlib.contextmanager
def run_process(command):
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def run_empty_server(program, reply_bytes, replies):
    with run_process(pin_to_cpu(SERVER_CPU, program, reply_bytes, replies)) as process:
        yield f"127.0.0.1:{int(process.stdout.readline())}"


@contextlib.contextmanager
def run_variate_server(program):
    flags = ("--listen=127.0.0.1:0", "--metrics_listen=127.0.0.1:0", "--threads=1", "--device=cpu")
    with run_process(pin_to_cpu(SERVER_CPU, program, *flags)) as process:
        serving = next(event for event in map(json.loads, process.stdout) if event["event"] == "serving")
        yield serving["listen"]
        # h2load sees only HTTP's status, and a rejected call would inflate the rate.
        with urllib.request.urlopen(f"http://{serving['metrics_listen']}/metrics") as page:
            codes = set(re.findall(r'code="(\w+)"', page.read().decode()))
        assert codes <= {"OK", "CANCELLED"}, codes


def make_normal_request(count, seed=1):
    return pb.SampleRequest(shape=[count], seed={"integer": seed}, encoding="ENCODING_RAW", normal={})


class Load:
    def __init__(self, directory, method, message):
        self.method = method
        self.body = directory / f"{id(self)}.body"
        self.body.write_bytes(struct.pack(">BI", 0, message.ByteSize()) + message.SerializeToString())

    def make_command(self, address, calls, in_flight, *options):
        headers = ("-H", "content-type: application/grpc", "-H", "te: trailers")
        url = f"http://{address}/variate.v1.SamplerService/{self.method}"
        counts = ("-n", max(int(calls), in_flight), "-c", 1, "-m", in_flight)
        return pin_to_cpu(CLIENT_CPU, "h2load", *counts, *headers, "-d", self.body, *options, url)

    def run(self, *arguments):
        return subprocess.run(self.make_command(*arguments), check=True, capture_output=True, text=True).stdout

    def measure_rate(self, address, calls, in_flight):
        """Calls a second."""
        output = self.run(address, calls, in_flight)
        assert " 0 failed" in output, output
        value, unit = re.search(r"finished in ([\d.]+)(us|ms|s)", output).groups()
        return max(int(calls), in_flight) / (float(value) * {"us": 1e-6, "ms": 1e-3, "s": 1}[unit])

    def measure_p99_us(self, address, calls):
        log = self.body.with_suffix(".log")
        log.unlink(missing_ok=True)
        self.run(address, calls, 1, f"--log-file={log}")
        return statistics.quantiles((int(line.split()[2]) for line in log.read_text().splitlines()), n=100)[98]


def measure_once(server_program, empty_program, directory, scale):
    small = Load(directory, "Sample", make_normal_request(64))
    batch = Load(
        directory,
        "SampleBatch",
        pb.SampleBatchRequest(requests=[make_normal_request(64, seed) for seed in range(BATCH)]),
    )
    stream = Load(
        directory, "SampleStream", pb.SampleStreamRequest(request=make_normal_request(STREAM_CHUNKS * MIB // 4))
    )
    expensive = pb.SampleRequest(shape=[1 << 50], encoding="ENCODING_RAW", gamma={"alpha": 0.3})
    endless = Load(directory, "SampleStream", pb.SampleStreamRequest(request=expensive))
    gigabytes = STREAM_CHUNKS * MIB / 1e9

    figures = {}
    with run_variate_server(server_program) as address:
        # Each pair is measured back to back, since a shared machine's speed drifts.
        with run_empty_server(empty_program, 256, 1) as empty:
            figures["empty calls"] = small.measure_rate(empty, 200_000 * scale, 128)
        figures["calls"] = small.measure_rate(address, 200_000 * scale, 128)
        figures["batch"] = batch.measure_rate(address, 5000 * scale, 16) * BATCH
        with run_empty_server(empty_program, MIB, STREAM_CHUNKS) as empty:
            figures["empty stream"] = stream.measure_rate(empty, 8 * scale, 1) * gigabytes
        figures["stream"] = stream.measure_rate(address, 8 * scale, 1) * gigabytes
        figures["idle p99"] = small.measure_p99_us(address, 5000 * scale)
        with run_process(endless.make_command(address, 8, 8)):
            time.sleep(0.2)
            figures["busy p99"] = small.measure_p99_us(address, 5000 * scale)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", help="variate-server")
    parser.add_argument("empty_server", help="built on the same gRPC")
    parser.add_argument("--rounds", type=int, default=11, help="each figure and ratio is their median")
    parser.add_argument("--scale", type=float, default=0.25, help="of each round's length")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as directory:
        rounds = [
            measure_once(options.server, options.empty_server, Path(directory), options.scale)
            for _ in range(options.rounds)
        ]
    median = {name: statistics.median(figures[name] for figures in rounds) for name in rounds[0]}
    print("| case | Variate | against | ratio | target |\n| --- | --- | --- | --- | --- |")
    for case, measured, reference, baseline, digits, target in (
        ("calls of 64 normals a second", "calls", "empty calls", "empty server", 0, "at least 0.85"),
        ("streamed normals, GB/s", "stream", "empty stream", "empty server", 2, "at least 0.55"),
        (f"requests a second in batches of {BATCH}", "batch", "calls", "one by one", 0, "at least 10"),
        ("a small call's p99 beside 8 streams, us", "busy p99", "idle p99", "idle", 0, "at most 20"),
    ):
        ratio = statistics.median(figures[measured] / figures[reference] for figures in rounds)
        measured, reference = median[measured], median[reference]
        print(f"| {case} | {measured:,.{digits}f} | {reference:,.{digits}f} {baseline} | {ratio:.2f} | {target} |")


if __name__ == "__main__":
    main()
