"""The load and memory targets, on loopback servers. `make load-check` runs these and prints their figures."""

import collections
import os
import random
import socket
import statistics
import struct
import time
import timeit
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
from delay_proxy import DelayProxy
from plain_stub import (
    MIB,
    SERVICE,
    Stub,
    get_retry_hint_ms,
    is_idle,
    make_raw_tensor,
    make_request,
    make_stream_request,
    make_upload_request,
    pb,
    read_memory_mib,
    read_metric,
)
from polling import wait_until

GIB = 1 << 30
OK = grpc.StatusCode.OK
EXHAUSTED = grpc.StatusCode.RESOURCE_EXHAUSTED


def read_peak_mib(server):
    return read_memory_mib(server, "VmHWM")


def count_streamed_bytes(stub, size):
    return sum(len(chunk.tensor.data) for chunk in stub.stream(make_stream_request(size // 4)))


def report(text):
    print(f"\n  {text}")


def test_streaming_4_gib_stays_under_256_mib(start_server):
    server = start_server()
    with Stub(server.address) as stub:
        assert count_streamed_bytes(stub, 4 * GIB) == 4 * GIB
    report(f"4 GiB stream: peak {read_peak_mib(server):.0f} MiB resident")
    assert read_peak_mib(server) < 256


def test_a_long_row_yields_within_50_ms_and_cancels_within_250_ms(start_server):
    server = start_server("--threads=1", "--memory_budget_mb=8192")
    size = 30_000_000
    shuffle = make_request(size, multinomial={"weights": make_raw_tensor(np.ones(size, np.uint8))})
    with Stub(server.address) as stub:
        stream = stub.stream(pb.SampleStreamRequest(request=shuffle))
        wait_until(lambda: read_metric(server, "routed_total", route="cpu") > 0)
        call_seconds = max(timeit.repeat(lambda: stub.sample(make_request(100_000)), number=1, repeat=50))
        assert stream.cancel()
        cancel_seconds = timeit.timeit(lambda: wait_until(lambda: is_idle(server)), number=1)
    report(f"beside a shuffle: slowest call {call_seconds * 1000:.0f} ms; cancelled in {cancel_seconds * 1000:.0f} ms")
    assert call_seconds < 0.05
    assert cancel_seconds < 0.25


def test_500_unread_streams_do_not_starve_other_calls(start_server):
    server = start_server("--memory_budget_mb=256")
    with Stub(server.address, options=()) as stalled_client, Stub(server.address) as stub:
        unread = [stalled_client.stream(make_stream_request(GIB // 4, seed=seed)) for seed in range(500)]
        slowest = 0
        for _ in range(100):
            start = time.monotonic()
            stub.sample(make_request(64))
            slowest = max(slowest, time.monotonic() - start)
            time.sleep(0.05)
        still_open = read_metric(server, "calls_in_flight", method="SampleStream")
        assert count_streamed_bytes(stub, 64 * MIB) == 64 * MIB
        for stream in unread:
            stream.cancel()
        assert count_streamed_bytes(stub, GIB) == GIB
    report(
        f"500 unread streams ({still_open:.0f} open after 5 s): peak {read_peak_mib(server):.0f} MiB resident, "
        f"slowest small call {slowest * 1000:.0f} ms"
    )
    assert read_peak_mib(server) < 512
    assert slowest < 1


def test_50_uploads_of_100_mb_stay_under_1_gib(start_server):
    server = start_server("--memory_budget_mb=512")
    upload = make_request(4, multinomial={"weights": make_raw_tensor(np.ones(12_500_000))}).SerializeToString()
    stubs = [Stub(server.address) for _ in range(50)]
    with ThreadPoolExecutor(len(stubs)) as pool:
        errors = list(pool.map(lambda stub: stub.sample.future(upload).exception(), stubs))
    for stub in stubs:
        stub.channel.close()
    served = errors.count(None)
    report(
        f"50 uploads of 100 MB: {served} served, {50 - served} rejected, peak {read_peak_mib(server):.0f} MiB resident"
    )
    assert served > 0
    assert all(error.code() == EXHAUSTED and get_retry_hint_ms(error) > 0 for error in filter(None, errors))
    assert read_peak_mib(server) < 1024


def test_upload_at_a_60_ms_round_trip_matches_stock_grpc(start_server):
    upload = make_upload_request(64 * MIB)
    stock = grpc.server(ThreadPoolExecutor(1), options=[("grpc.max_receive_message_length", -1)])
    handler = grpc.unary_unary_rpc_method_handler(lambda request, context: b"")
    stock.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(SERVICE.strip("/"), {"Sample": handler})])
    stock_address = f"127.0.0.1:{stock.add_insecure_port('127.0.0.1:0')}"
    stock.start()

    def measure_mib_per_second(address):
        with DelayProxy(address, delay_seconds=0.06) as proxy, Stub(proxy.address) as stub:
            start = time.monotonic()
            stub.sample(upload)
            return len(upload) / MIB / (time.monotonic() - start)

    rate, stock_rate = map(measure_mib_per_second, (start_server().address, stock_address))
    stock.stop(0).wait()
    report(f"upload at a 60 ms round trip: {rate:.0f} MiB/s; a stock gRPC server, {stock_rate:.0f} MiB/s")
    assert rate >= 0.8 * min(stock_rate, 48)


def test_twice_the_capacity_keeps_90_percent_of_the_goodput(start_server):
    server = start_server("--threads=1", "--device=cpu")
    # Expensive for its size, so that this client keeps up.
    work = make_request(1_000_000, dtype="DTYPE_UINT8", binomial={"n": 200, "p": 0.4})
    seconds = 10
    with Stub(server.address) as stub:

        def saturate(end):
            calls = 0
            while time.monotonic() < end:
                stub.sample(work)
                calls += 1
            return calls

        start = time.monotonic()
        with ThreadPoolExecutor(4) as pool:
            peak = sum(pool.map(saturate, [start + seconds] * 4)) / (time.monotonic() - start)

        outcomes = []
        offered = int(2 * peak * seconds)
        start = time.monotonic()
        for number in range(offered):
            time.sleep(max(0, start + number / (2 * peak) - time.monotonic()))
            call = stub.sample.future(work, timeout=50 / peak)
            call.add_done_callback(lambda ended: outcomes.append(ended.code()))
        wait_until(lambda: len(outcomes) == offered)
        goodput = outcomes.count(OK) / (time.monotonic() - start)
    counts = {code.name: count for code, count in collections.Counter(outcomes).items()}
    report(f"overload: peak {peak:.0f} calls/s; at twice that, {goodput:.0f} in time ({goodput / peak:.0%}) {counts}")
    assert goodput >= 0.9 * peak


def mixed_load(server, seed, end):
    rng = random.Random(seed)
    weights = np.ones(MIB, np.float32)

    def size():
        return int(10 ** rng.uniform(0, 5.6))

    def abandon_a_stream():
        stream = stub.stream(make_stream_request(1 << 40))
        next(stream)
        stream.cancel()

    def drop_a_connection_in_mid_stream():
        with Stub(server.address) as dropped:
            stream = dropped.stream(make_stream_request(1 << 40, gamma={"alpha": 2}))
            next(stream)

    def reset_a_new_connection():
        host, port = server.address.split(":")
        with socket.create_connection((host, int(port))) as raw:
            raw.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            raw.sendall(b"PRI * HTTP/2.0\r\n")

    actions = [
        lambda: stub.sample(make_request(size(), seed=None)),
        lambda: stub.sample(make_request(size(), encoding="ENCODING_VALUES", poisson={"rate": 30})),
        lambda: stub.sample(make_request(1, multinomial={"weights": make_raw_tensor(weights[: size()])})),
        lambda: stub.batch(pb.SampleBatchRequest(requests=[make_request(64)] * rng.randrange(500))),
        lambda: count_streamed_bytes(stub, 40 * size()),
        lambda: stub.sample.future(make_request(size(), gamma={"alpha": -1})).code(),
        lambda: stub.sample.future(make_request(size(), gamma={"alpha": 0.3}), timeout=0.001).code(),
        abandon_a_stream,
        drop_a_connection_in_mid_stream,
        reset_a_new_connection,
    ]
    with Stub(server.address) as stub:
        while time.monotonic() < end:
            rng.choice(actions)()


def test_a_soak_leaves_memory_flat(start_server):
    server = start_server("--memory_budget_mb=256")
    seconds = float(os.environ.get("SOAK_SECONDS", "600"))
    end = time.monotonic() + seconds
    resident = []
    with ThreadPoolExecutor(6) as pool:
        clients = [pool.submit(mixed_load, server, seed, end) for seed in range(6)]
        while time.monotonic() < end:
            resident.append(read_memory_mib(server, "VmRSS"))
            time.sleep(seconds / 200)
        for client in clients:
            client.result()
    wait_until(lambda: is_idle(server))
    quarters = [statistics.median(quarter) for quarter in np.array_split(resident, 4)]
    report(
        f"soak of {seconds:.0f} s, {read_metric(server, 'calls_total'):.0f} calls: median MiB resident by quarter "
        + ", ".join(f"{quarter:.0f}" for quarter in quarters)
    )
    assert quarters[3] <= 1.1 * quarters[1] + 8
