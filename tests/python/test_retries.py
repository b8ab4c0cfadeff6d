"""The retry policy of docs/api.md."""

import types
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from polling import TIMEOUT_SECONDS
from relay import STREAMED_SIZE, BlockingFault, create_fault

import variate


def test_progress_resets_the_retry_count(draw, relay, local):
    relay.faults = [create_fault(grpc.StatusCode.UNAVAILABLE, after=1)] * 3
    assert np.array_equal(draw(STREAMED_SIZE, relay.address, retries=1), local.normal(STREAMED_SIZE, seed=1))
    assert relay.calls == ["SampleStream"] * 4


def test_stream_resumes_on_another_replica(start_server, server, local):
    killed_server, request = start_server(), variate.request.uniform(30_000_000)
    with variate.connect([killed_server.address, server.address]) as client:
        # Draws go round-robin, so one of the two streams is on the killed server.
        streams = [client.chunks(request) for _ in range(2)]
        firsts = [next(stream) for stream in streams]
        killed_server.kill()
        expected = local.sample(request)
        for first, stream in zip(firsts, streams, strict=True):
            assert np.array_equal(np.concatenate([first, *stream]), expected)


def test_unseeded_draw_keeps_its_seed_across_retries(relay, local):
    relay.faults = [create_fault(grpc.StatusCode.UNAVAILABLE, after=2)]
    with variate.connect(relay.address) as client:
        assert np.array_equal(client.normal(STREAMED_SIZE), local.normal(STREAMED_SIZE, seed=variate.last_seed()))


def test_truncated_stream_is_an_error(draw, relay):
    relay.faults = [lambda replies, context: iter([next(replies)])]
    with pytest.raises(variate.ServerError, match="sent"):
        draw(STREAMED_SIZE, relay.address)


@pytest.mark.parametrize("size", [16, STREAMED_SIZE])
def test_pushback_is_retried(draw, relay, size):
    relay.faults = [create_fault(grpc.StatusCode.RESOURCE_EXHAUSTED, pushback="10")]
    assert draw(size, relay.address).size == size
    assert len(relay.calls) == 2


def test_pushback_past_the_deadline_fails_immediately(draw, relay):
    relay.faults = [create_fault(grpc.StatusCode.RESOURCE_EXHAUSTED, pushback="3600000")]
    with pytest.raises(TimeoutError):
        draw(16, relay.address, timeout=600)


@pytest.mark.parametrize(
    "fault",
    [
        create_fault(grpc.StatusCode.PERMISSION_DENIED),
        create_fault(grpc.StatusCode.RESOURCE_EXHAUSTED),
        create_fault(grpc.StatusCode.UNAVAILABLE, pushback="-1"),
    ],
)
def test_permanent_failure_is_not_retried(draw, relay, fault):
    relay.faults = [fault]
    with pytest.raises(variate.ServerError, match=f"{relay.address}.*injected"):
        draw(16, relay.address)
    assert len(relay.calls) == 1


def test_draws_go_round_robin_over_reachable_replicas(start_relay, closed_address):
    relays = [start_relay(), start_relay()]
    with variate.connect(f"{relays[0].address}, {relays[1].address},{closed_address}", retries=0) as client:
        for _ in range(6):
            client.normal(4)
    assert [len(relay.calls) for relay in relays] == [4, 2]


@pytest.mark.parametrize("size", [16, STREAMED_SIZE])
def test_error_names_the_unreachable_address(draw, closed_address, size):
    with pytest.raises(ConnectionError, match=closed_address):
        draw(size, closed_address, retries=1)


@pytest.fixture
def delays(monkeypatch):
    """Replaces the blocking client's clock with one that only its sleeps advance, and records them."""
    recorded = []
    clock = types.SimpleNamespace(monotonic=lambda: sum(recorded), sleep=recorded.append)
    monkeypatch.setattr("variate._retry.time", clock)
    monkeypatch.setattr("variate._remote.time", clock)
    return recorded


def test_call_fails_after_30_seconds_without_progress(relay, delays):
    with variate.connect(relay.address) as client:
        client.normal(4)
        relay.faults = [create_fault(grpc.StatusCode.INTERNAL)] * 100
        with pytest.raises(variate.UnavailableError, match="INTERNAL: injected"):
            client.normal(4)
    assert 28.8 <= sum(delays) <= 30
    assert delays == pytest.approx([min(0.05 * 2**index, 1) for index in range(len(delays))], rel=0.2)
    assert len(set(delays)) == len(delays)


def test_client_without_a_reply_fails_within_2_seconds(closed_address, delays):
    with variate.connect(closed_address) as client, pytest.raises(variate.UnavailableError):
        client.normal(4)
    assert 1 < sum(delays) < 2


def test_call_cancelled_by_close_is_not_retried(relay):
    relay.faults = [fault := BlockingFault()]
    client = variate.connect(relay.address)
    with ThreadPoolExecutor(1) as executor:
        result = executor.submit(client.normal, STREAMED_SIZE)
        assert fault.started.wait(TIMEOUT_SECONDS)
        client.close()
        with pytest.raises(variate.ServerError, match="CANCELLED"):
            result.result()
    assert len(relay.calls) == 1


@pytest.mark.parametrize(("interval_seconds", "connection_count"), [(0, 3), (3600, 1)])
def test_unavailable_reconnects_at_most_once_per_interval(draw, relay, monkeypatch, interval_seconds, connection_count):
    monkeypatch.setattr("variate._connection._MIN_RECONNECT_INTERVAL_SECONDS", interval_seconds)
    relay.faults = [create_fault(grpc.StatusCode.UNAVAILABLE)] * 2
    draw(16, relay.address)
    assert len(relay.peers) == connection_count


def test_reconnecting_does_not_cancel_other_calls(relay, local, monkeypatch):
    monkeypatch.setattr("variate._connection._MIN_RECONNECT_INTERVAL_SECONDS", 0)
    request = variate.request.uniform(10_000_000)
    with variate.connect(relay.address) as client:
        chunks = client.chunks(request)
        first_chunk = next(chunks)
        relay.faults = [create_fault(grpc.StatusCode.UNAVAILABLE)]
        client.normal(4)
        assert np.array_equal(np.concatenate([first_chunk, *chunks]), local.sample(request))
    assert relay.calls == ["SampleStream", "Sample", "Sample"]
