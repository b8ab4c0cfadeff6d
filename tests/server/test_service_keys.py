"""Requests with `keys`, through plain stubs."""

import grpc
import numpy as np
import pytest
from plain_stub import (
    MIB,
    Stub,
    get_error,
    get_retry_hint_ms,
    is_idle,
    join_data,
    make_request,
    make_stream_request,
    read_memory_mib,
    read_metric,
)
from polling import wait_until

from variate.v1 import sampler_service_pb2 as pb


def make_text_keys(count):
    return {"texts": [f"user-{index:032}" for index in range(count)]}


# The counts are planned on the event loop, in the blocking pool and in time slices.
@pytest.mark.parametrize("count", [3, 5000, 100_000])
def test_every_method_returns_the_values_of_the_engine(server, local, count):
    keys = make_text_keys(count)
    expected = local.normal((count, 7), seed=1, keys=keys["texts"]).tobytes()
    request = make_request(count, 7, keys=keys)
    with Stub(server.address) as stub:
        assert stub.sample(request).tensor.data == expected
        assert join_data(stub.stream(make_stream_request(count, 7, keys=keys, offset=10))) == expected[40:]
        invalid, valid = stub.batch(pb.SampleBatchRequest(requests=[make_request(2, keys=keys), request])).results
    assert "keys" in invalid.error.message
    assert valid.response.tensor.data == expected


def test_every_field_gives_the_same_values(server, local):
    forms = [
        {"integers": {"int_values": [4, 5]}},
        {"integers": {"uint_values": [4, 5], "shape": [2, 1]}},
        {"integers": {"dtype": "DTYPE_INT8", "shape": [2], "data": b"\4\5"}},
        {"tuples": [{"steps": [{"integer": 4}]}, {"steps": [{"unsigned_integer": 5}]}]},
    ]
    with Stub(server.address) as stub:
        replies = {stub.sample(make_request(2, keys=keys)).tensor.data for keys in forms}
    assert replies == {np.array([local.normal((), seed=1, path=[step]) for step in (4, 5)]).tobytes()}


def test_budget_covers_the_keys(start_server):
    server = start_server("--memory_budget_mb=32")
    with Stub(server.address) as stub:
        # The message fits the budget, but not together with the plan's copy.
        texts = make_stream_request(300_000, keys={"texts": ["a"] * 300_000})
        # Keys without steps take no space in the message, but each derives a stream.
        empty_keys = {"integers": {"dtype": "DTYPE_INT8", "shape": [1 << 26, 0]}}
        for request in (texts, make_stream_request(1 << 26, keys=empty_keys)):
            error = get_error(stub.stream, request)
            assert (error.code(), get_retry_hint_ms(error)) == (grpc.StatusCode.RESOURCE_EXHAUSTED, -1)
        assert read_memory_mib(server, "VmHWM") < 256
        assert len(stub.sample(make_request(1 << 26, keys=empty_keys, window=[{"step": 1 << 25}])).tensor.data) == 8

        stream = stub.stream(make_stream_request(50_000, 1 << 20, keys=make_text_keys(50_000)))
        next(stream)
        assert read_metric(server, "memory_used_bytes") > 10 * MIB
        stream.cancel()
        wait_until(lambda: is_idle(server))
