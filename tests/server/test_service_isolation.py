"""One request's validation, tables or allocation failure must not affect other calls."""

import os
import resource

import grpc
import numpy as np
import pytest
from plain_stub import (
    MIB,
    Stub,
    get_error,
    get_retry_hint_ms,
    is_idle,
    make_raw_tensor,
    make_request,
    make_slow_validation_request,
    make_stream_request,
    pb,
    read_cpu_seconds,
    read_memory_mib,
    read_metric,
)
from polling import TIMEOUT_SECONDS, wait_until

OK = grpc.StatusCode.OK
EXHAUSTED = grpc.StatusCode.RESOURCE_EXHAUSTED

unsanitized = pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="sanitizers change memory use and speed")


def make_shuffle_request(size):
    return make_request(size, multinomial={"weights": make_raw_tensor(np.ones(size, np.uint8))})


def assert_small_calls_succeed(stub):
    # The first two are queued; the token draw is also parsed in the blocking pool.
    token_draw = make_request(1, multinomial={"logits": make_raw_tensor(np.zeros(50_000, np.float32))})
    for request in (make_request(100_000), token_draw, make_request(1)):
        assert stub.sample.future(request, timeout=TIMEOUT_SECONDS).code() == OK


def count_dropped_jobs(server):
    return sum(read_metric(server, "shed_total", reason=reason) for reason in ("expired", "cancelled"))


def test_long_validations_yield_to_small_calls_and_are_cancellable(start_server):
    server = start_server("--threads=1")
    request = pb.SampleStreamRequest(request=make_slow_validation_request())
    with Stub(server.address) as stub:
        streams = [stub.stream(request) for _ in range(6)]
        wait_until(lambda: read_metric(server, "queue_depth", device="cpu") >= len(streams) - 1)
        assert_small_calls_succeed(stub)
        assert not any(stream.done() for stream in streams)
        for stream in streams:
            stream.cancel()
        wait_until(lambda: is_idle(server))
    assert count_dropped_jobs(server) == len(streams)
    assert read_metric(server, "elements_total", method="SampleStream") == 0


def test_deadline_stops_a_long_validation(start_server):
    server = start_server()
    with Stub(server.address) as stub:
        error = get_error(stub.stream, pb.SampleStreamRequest(request=make_slow_validation_request()), timeout=2)
        assert error.code() == grpc.StatusCode.DEADLINE_EXCEEDED
        wait_until(lambda: is_idle(server))
    assert count_dropped_jobs(server) == 1
    assert read_cpu_seconds(server) < 4


@unsanitized
@pytest.mark.parametrize("thread_count", [1, 2])
def test_long_row_yields_to_small_calls_and_is_cancellable(start_server, thread_count):
    server = start_server(f"--threads={thread_count}", "--memory_budget_mb=8192")
    with Stub(server.address) as stub:
        stream = stub.stream(pb.SampleStreamRequest(request=make_shuffle_request(20_000_000)))
        wait_until(lambda: read_metric(server, "routed_total", route="cpu") > 0)
        assert_small_calls_succeed(stub)
        cpu_seconds = read_cpu_seconds(server)
        stream.cancel()
        wait_until(lambda: is_idle(server))
    assert read_metric(server, "elements_total", method="SampleStream") == 0
    assert read_cpu_seconds(server) - cpu_seconds < 1


@unsanitized
def test_separable_conditions_are_validated_in_linear_time(start_server):
    server = start_server()
    values = np.linspace(1, 2, 1 << 18, dtype=np.float32)
    normal = {"loc_array": make_raw_tensor(values[:, None]), "scale_array": make_raw_tensor(values[None, :])}
    with Stub(server.address) as stub:
        stream = stub.stream(make_stream_request(len(values), len(values), normal=normal), timeout=20)
        assert next(stream).tensor.data
        assert read_cpu_seconds(server) < 2


@unsanitized
def test_table_is_shared_by_rows_with_the_same_logits(start_server):
    server = start_server()
    logits = np.zeros((4, 1_000_000), np.float32)

    def measure_cpu_seconds(shape, logits):
        start = read_cpu_seconds(server)
        stub.sample(make_request(*shape, multinomial={"logits": make_raw_tensor(logits), "replacement": True}))
        return read_cpu_seconds(server) - start

    with Stub(server.address) as stub:
        baseline = measure_cpu_seconds((4, 1000), logits)
        assert measure_cpu_seconds((4, 1000, 1), logits[:, None]) < 3 * baseline + 0.5


@unsanitized
def test_validating_top_p_stays_under_twice_the_budget(start_server):
    server = start_server("--memory_budget_mb=256")
    request = make_request(2, multinomial={"weights": make_raw_tensor(np.ones(25_000_000, "f4")), "top_p": 0.9})
    with Stub(server.address) as stub:
        assert stub.sample.future(request).code() in (OK, EXHAUSTED)
    assert read_metric(server, "calls_total", distribution="multinomial") == 1, "validation did not complete"
    assert read_memory_mib(server, "VmHWM") < 512


def make_expanding_request():
    """16 MB of varints, which parse into at least 128 MB."""
    return make_request(1, multinomial={"weights": {"int_values": [1] * 16_000_000}})


@unsanitized
@pytest.mark.parametrize(
    ("make_failing_request", "available_mib", "cause"),
    [
        (make_expanding_request, 120, "memory allocation failed"),
        (lambda: make_slow_validation_request(3000), 2, "thread creation failed"),
        (lambda: make_shuffle_request(20_000_000), 120, "memory allocation failed"),
    ],
    ids=["parsing", "planning", "computing"],
)
def test_allocation_failure_fails_only_its_call(start_server, monkeypatch, make_failing_request, available_mib, cause):
    monkeypatch.setenv("MALLOC_ARENA_MAX", "1")  # As in a server that starts under an address-space limit.
    server = start_server("--memory_budget_mb=8192")
    with Stub(server.address) as stub:
        assert_small_calls_succeed(stub)
        limit = int((read_memory_mib(server, "VmSize") + available_mib) * MIB)
        resource.prlimit(server.process.pid, resource.RLIMIT_AS, (limit, limit))
        error = get_error(stub.stream, pb.SampleStreamRequest(request=make_failing_request()))
        assert error.code() == EXHAUSTED
        assert cause in error.details()
        assert get_retry_hint_ms(error) > 0
        assert_small_calls_succeed(stub)
        wait_until(lambda: is_idle(server))
