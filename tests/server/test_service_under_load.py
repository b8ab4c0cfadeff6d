"""Metrics, batching, cancellation, flow control and the memory budget, on live servers."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import grpc
import numpy as np
from delay_proxy import DelayProxy
from plain_stub import (
    MIB,
    SERVICE,
    Stub,
    get_error,
    get_retry_hint_ms,
    is_idle,
    join_data,
    make_raw_tensor,
    make_request,
    make_slow_validation_request,
    make_stream_request,
    make_upload_request,
    pb,
    read_metric,
    scrape_metrics,
)
from polling import wait_until

EXHAUSTED = grpc.StatusCode.RESOURCE_EXHAUSTED
UNBOUNDED_SIZE = 1 << 50
EXPENSIVE = {"gamma": {"alpha": 0.3}, "dtype": "DTYPE_FLOAT64"}


def test_metrics_count_calls_and_match_the_manual(start_server):
    server = start_server()
    with Stub(server.address) as stub:
        stub.sample(make_request(10))
        stub.sample(make_request(100_000, **EXPENSIVE))
        join_data(stub.stream(make_stream_request(1_000_000)))
        stub.batch(pb.SampleBatchRequest(requests=[make_request(3), make_request(4, **EXPENSIVE)]))
        get_error(stub.sample, make_request(-1))

    normal = {"method": "Sample", "distribution": "normal"}
    assert read_metric(server, "calls_total", code="OK", **normal) == 1
    assert read_metric(server, "calls_total", code="INVALID_ARGUMENT") == 1
    for stage in ("call", "queue", "compute"):
        assert read_metric(server, f"{stage}_duration_seconds_bucket", device="cpu", le="+Inf", **normal) == 1
    assert read_metric(server, "elements_total", method="SampleStream") == 1_000_000
    assert read_metric(server, "elements_total", method="SampleBatch", distribution="mixed") == 7
    assert read_metric(server, "bytes_total", distribution="gamma") == 800_000
    assert read_metric(server, "routed_total", route="inline") >= 2
    assert read_metric(server, "device_busy_seconds_total", device="cpu") > 0
    wait_until(lambda: is_idle(server))

    manual = (Path(__file__).parents[2] / "docs/operations.md").read_text()
    exported = {family.name for family in scrape_metrics(server) if not family.name.startswith("exposer_")}
    assert exported == set(re.findall(r"^\| `(variate_\w+?)(?:_total)?`", manual, re.MULTILINE))


def test_concurrent_calls_are_batched(start_server):
    server = start_server("--threads=1")
    # From just too large to skip the queue, whatever the engine estimates, to half a pool task.
    requests = [make_request(size, seed=size, **EXPENSIVE) for size in range(1000, 12_000, 100)]
    with Stub(server.address) as stub:
        alone = [stub.sample(one) for one in requests]
        assert read_metric(server, "batch_size_sum") == read_metric(server, "batch_size_count")

        def are_calls_batched():
            long_call = stub.sample.future(make_request(500_000, **EXPENSIVE))
            assert [call.result() for call in [stub.sample.future(one) for one in requests]] == alone
            long_call.result()
            return read_metric(server, "batch_size_sum") > read_metric(server, "batch_size_count")

        wait_until(are_calls_batched)


def test_an_unread_stream_waits_and_a_cancelled_one_stops(start_server):
    server = start_server()
    with Stub(server.address) as stub:
        stream = stub.stream(make_stream_request(UNBOUNDED_SIZE))
        next(stream)
        counts = []
        wait_until(lambda: counts.append(read_metric(server, "bytes_total")) or counts[-10:] == [counts[-1]] * 10)
        assert counts[-1] < 256 * MIB
        assert read_metric(server, "calls_in_flight", method="SampleStream") == 1
        stream.cancel()
        wait_until(lambda: is_idle(server))
    assert read_metric(server, "calls_total", code="CANCELLED") == 1


def test_stalled_calls_time_out_and_are_not_counted_as_server_failures(start_server):
    server = start_server("--stall_timeout_s=0.3")
    release = threading.Event()

    def block_before_sending():
        release.wait()
        yield b""

    with Stub(server.address) as stub:
        unread = stub.stream(make_stream_request(UNBOUNDED_SIZE))
        unsent = stub.channel.stream_unary(SERVICE + "Sample").future(block_before_sending())
        wait_until(lambda: read_metric(server, "shed_total", reason="stalled") == 2)
        assert unsent.code() == grpc.StatusCode.UNAVAILABLE
        assert get_error(lambda: unread).code() == grpc.StatusCode.UNAVAILABLE
        release.set()
        wait_until(lambda: is_idle(server))
    assert read_metric(server, "calls_total") == read_metric(server, "calls_total", code="CANCELLED") == 2


def test_stalled_readers_cannot_starve_other_calls(start_server):
    server = start_server("--memory_budget_mb=16")
    with Stub(server.address) as stalled_client, Stub(server.address) as stub:
        unread = []

        def open_streams_until_one_is_cancelled():
            unread.extend(stalled_client.stream(make_stream_request(UNBOUNDED_SIZE)) for _ in range(4))
            return read_metric(server, "shed_total", reason="stalled") > 0

        wait_until(open_streams_until_one_is_cancelled)
        assert read_metric(server, "memory_used_bytes") <= 16 * MIB
        assert len(stub.sample(make_request(64)).tensor.data) == 256
        wait_until(lambda: stub.sample.future(make_request(1_000_000)).code() == grpc.StatusCode.OK)
        for stream in unread:
            stream.cancel()
        wait_until(lambda: is_idle(server))


def test_upload_is_rejected_with_a_retry_hint_until_the_budget_is_released(start_server):
    server = start_server("--memory_budget_mb=32")
    upload = make_upload_request(10 * MIB)
    with Stub(server.address) as stub:
        streams = [stub.stream(pb.SampleStreamRequest(request=make_slow_validation_request())) for _ in range(2)]
        wait_until(lambda: read_metric(server, "memory_used_bytes") > 12 * MIB)
        error = get_error(stub.sample, upload)
        assert error.code() == EXHAUSTED
        assert get_retry_hint_ms(error) > 0
        for stream in streams:
            stream.cancel()
        wait_until(lambda: is_idle(server))
        assert len(stub.sample(upload).tensor.data) == 4


def test_newest_incomplete_uploads_are_rejected_when_they_exceed_the_budget(start_server):
    server = start_server("--memory_budget_mb=64", "--transport_threads=1")
    upload = make_upload_request(16 * MIB)
    with ExitStack() as stack:
        proxies = [stack.enter_context(DelayProxy(server.address, pause_after_bytes=15 * MIB)) for _ in range(6)]
        calls = []
        for proxy in proxies:
            calls.append(stack.enter_context(Stub(proxy.address)).sample.future(upload))
            wait_until(lambda proxy=proxy: proxy.paused.is_set() or calls[-1].done())
        error = wait_until(lambda: [call for call in calls if call.done()])[0].exception()
        assert error.code() == EXHAUSTED
        assert get_retry_hint_ms(error) > 0
        assert read_metric(server, "shed_total", reason="upload") > 0
        proxies[0].resume()
        assert len(calls[0].result().tensor.data) == 4


def test_upload_window_grows_with_the_round_trip_time(server):
    # 48 MiB/s at a round trip of 60 ms is 2.9 MiB in flight. A longer delay lets a loaded client fill the window.
    with DelayProxy(server.address, delay_seconds=0.25) as proxy, Stub(proxy.address) as stub:
        stub.sample(make_upload_request(24 * MIB))
    assert proxy.peak_delayed_bytes > 3 * MIB


def test_call_larger_than_the_budget_is_not_retryable(start_server):
    with Stub(start_server("--memory_budget_mb=16").address) as stub:
        error = get_error(stub.sample, make_request(1, multinomial={"weights": make_raw_tensor(np.ones(2 * MIB))}))
    assert (error.code(), get_retry_hint_ms(error)) == (EXHAUSTED, -1)
    assert "--memory_budget_mb=16" in error.details()


def test_output_is_independent_of_concurrency(start_server):
    server = start_server("--threads=4", "--transport_threads=3")
    sizes = [1, 100, 5000, 70_000, 600_000]
    with Stub(server.address) as stub:
        expected = stub.sample(make_request(max(sizes), gamma={"alpha": 2})).tensor.data

    def client(number):
        with Stub(server.address) as stub:
            for size in sizes[number % 3 :] * 2:
                one = make_request(size, gamma={"alpha": 2})
                abandoned = stub.stream(make_stream_request(UNBOUNDED_SIZE))
                assert stub.sample(one).tensor.data == expected[: 4 * size]
                abandoned.cancel()
                assert join_data(stub.stream(pb.SampleStreamRequest(request=one))) == expected[: 4 * size]
                result = stub.batch(pb.SampleBatchRequest(requests=[make_request(2), one])).results[1]
                assert result.response.tensor.data == expected[: 4 * size]

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(client, range(6)))
    wait_until(lambda: is_idle(server))
