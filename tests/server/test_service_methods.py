"""The four methods, health and reflection, through plain stubs."""

import random

import grpc
import numpy as np
import pytest
from google.protobuf.descriptor_pool import DescriptorPool
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase
from plain_stub import (
    MIB,
    SERVICE,
    Stub,
    get_error,
    join_data,
    make_raw_tensor,
    make_request,
    make_slow_validation_request,
    make_stream_request,
    pb,
)

INVALID = grpc.StatusCode.INVALID_ARGUMENT
GAMMA = {"gamma": {"alpha": 0.7}}


@pytest.fixture(scope="module")
def stub(server):
    with Stub(server.address) as shared:
        yield shared


def list_dtype_cases():
    for name in ("float16", "float32", "float64"):
        yield name, "double_values" if name == "float64" else "float_values", {"normal": {}}
    for name in (f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)):
        bounds = {"low": np.iinfo(name).min, "high_decimal": str(np.iinfo(name).max + 1)}
        yield name, "uint_values" if name[0] == "u" else "int_values", {"integers": bounds}
    yield "bool", "bool_values", {"bernoulli": {"p": 0.5}}


@pytest.mark.parametrize(("dtype", "value_list", "distribution"), list(list_dtype_cases()))
@pytest.mark.parametrize("size", [5, 120_000])
def test_value_lists_hold_the_same_numbers_as_raw_bytes(stub, dtype, value_list, distribution, size):
    fields = {"dtype": f"DTYPE_{dtype.upper()}", **distribution}
    raw = np.frombuffer(stub.sample(make_request(size, **fields)).tensor.data, dtype).tolist()
    listed = stub.sample(make_request(size, encoding="ENCODING_UNSPECIFIED", **fields)).tensor
    assert len(raw) == size
    assert list(getattr(listed, value_list)) == raw
    chunks = stub.stream(make_stream_request(size, encoding="ENCODING_VALUES", **fields))
    assert [value for chunk in chunks for value in getattr(chunk.tensor, value_list)] == raw


def test_a_reply_describes_the_window_and_replays(stub):
    unseeded = make_request(6, 8, seed=None, window=[{"start": 1, "step": 2}, {"size": 5}])
    reply = stub.sample(unseeded)
    assert (reply.tensor.shape, reply.algorithm, len(reply.tensor.data)) == ([3, 5], "v1", 60)
    assert stub.sample(unseeded).seed != reply.seed
    unseeded.seed.CopyFrom(reply.seed)
    assert stub.sample(unseeded) == reply


def test_sample_rejects_only_replies_above_the_default_receive_limit(stub):
    assert len(stub.sample(make_request(MIB - 32)).tensor.data) == 4 * MIB - 128
    for too_large in (make_request(1024, 1024), make_request(MIB - 32, seed="x" * 200), make_request(1 << 30, 1 << 29)):
        error = get_error(stub.sample, too_large)
        assert error.code() == INVALID
        assert "SampleStream" in error.details()


def test_oversized_reply_is_rejected_before_validation(stub):
    error = get_error(stub.sample, make_slow_validation_request(), timeout=20)
    assert "SampleStream" in error.details()


@pytest.mark.parametrize("flags", [("--threads=1",), ("--threads=4",), ("--threads=3", "--memory_budget_mb=16")])
def test_stream_is_independent_of_chunking(stub, start_server, flags):
    size, part = 1_500_000, 500_000
    windows = ([{"start": start, "size": part}] for start in range(0, size, part))
    whole = join_data(stub.sample(make_request(size, window=window, **GAMMA)) for window in windows)
    with Stub(start_server(*flags).address) as other:
        for offset, max_chunk_elements in ((0, 0), (1, 100_001), (size - 10, 1), (size, 0)):
            first, *rest = other.stream(
                make_stream_request(size, offset=offset, max_chunk_elements=max_chunk_elements, **GAMMA)
            )
            assert join_data([first, *rest]) == whole[4 * offset :]
            assert (first.tensor.shape, first.seed.integer, first.algorithm) == ([size], 1, "v1")
            assert not any(chunk.tensor.shape or chunk.HasField("seed") for chunk in rest)
            for chunk in (first, *rest):
                assert chunk.offset == offset
                assert len(chunk.tensor.data) <= (4 * max_chunk_elements or MIB)
                offset += len(chunk.tensor.data) // 4


def test_a_stream_of_long_rows_equals_its_rows(stub):
    rows, draws = 5, 100_000
    shuffle = {"multinomial": {"weights": make_raw_tensor(np.arange(1.0, draws + 1))}}
    whole = join_data(
        stub.sample(make_request(rows, draws, window=[{"start": row, "size": 1}], **shuffle)) for row in range(rows)
    )
    for offset in (0, rows * draws - 3):
        assert join_data(stub.stream(make_stream_request(rows, draws, offset=offset, **shuffle))) == whole[8 * offset :]


def test_empty_tensors_and_batches(stub):
    assert stub.sample(make_request(3, 0)).tensor.shape == [3, 0]
    assert [chunk.tensor.shape for chunk in stub.stream(make_stream_request(0))] == [[0]]
    assert len(stub.sample(make_request()).tensor.data) == 4
    assert not stub.batch(pb.SampleBatchRequest()).results


def test_a_stream_starts_anywhere_in_a_huge_tensor(stub):
    corner = stub.sample(make_request(1 << 60, window=[{"start": (1 << 60) - 7}]))
    assert join_data(stub.stream(make_stream_request(1 << 60, offset=(1 << 60) - 7))) == corner.tensor.data


@pytest.mark.parametrize("copies", [1, 300])
def test_each_request_of_a_batch_gets_what_sample_gives(stub, copies):
    requests = [
        make_request(3, seed="a"),
        make_request(2, gamma={"alpha": -1}),
        make_request(2000, encoding="ENCODING_VALUES", **GAMMA),
        make_request(0),
        make_request(7, encoding="ENCODING_VALUES", dtype="DTYPE_INT8", integers={"low": -5, "high": 5}),
        make_request(1 << 40),
    ]
    expected = []
    for one in requests:
        try:
            expected.append(pb.SampleResult(response=stub.sample(one)))
        except grpc.RpcError as error:
            expected.append(pb.SampleResult(error={"code": error.code().value[0], "message": error.details()}))
    assert [result.error.code for result in expected] == [0, 3, 0, 0, 0, 3]
    assert list(stub.batch(pb.SampleBatchRequest(requests=requests * copies)).results) == expected * copies


def test_a_request_of_256_mib_is_served(stub):
    weights = np.zeros(1 << 25)
    weights[[5, -1]] = 1
    reply = stub.sample(make_request(2, multinomial={"weights": make_raw_tensor(weights)}))
    assert sorted(np.frombuffer(reply.tensor.data, np.int64)) == [5, len(weights) - 1]


def test_a_request_above_max_request_bytes_is_rejected(stub):
    limit = stub.info(pb.GetServerInfoRequest()).limits["max_request_bytes"]
    error = get_error(stub.sample, bytes(limit + 1))
    assert error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert str(limit) in error.details()


@pytest.mark.parametrize(
    ("method", "make", "expected_texts"),
    [
        ("sample", lambda: pb.SampleRequest(shape=[1]), ["distribution"]),
        ("sample", lambda: make_request(2, normal={"scale": -2.5}), ["scale", "-2.5"]),
        ("sample", lambda: make_request(2, encoding=7), ["encoding", "7"]),
        ("sample", lambda: make_request(2, algorithm="é" * 50_000), ["algorithm"]),
        ("sample", lambda: make_request(*[1] * 33), ["shape", "32"]),
        ("sample", lambda: make_request(1, path=[{"integer": 1}] * 257), ["path", "256"]),
        ("sample", lambda: make_request(3, normal={"loc_array": {"shape": [3], "float_values": [1, 2]}}), ["loc"]),
        ("sample", lambda: b"\xff\xff\xff", ["not a valid"]),
        ("sample", lambda: b"\x32\x01\xff", ["UTF-8"]),
        ("sample", lambda: b"\x2a\x00" * (2 * MIB), ["max_request_messages"]),
        ("stream", lambda: make_stream_request(4, offset=5), ["offset", "5"]),
        ("stream", lambda: make_stream_request(4, offset=-1), ["offset", "-1"]),
        ("stream", lambda: make_stream_request(4, max_chunk_elements=-1), ["max_chunk_elements"]),
        ("stream", pb.SampleStreamRequest, ["distribution"]),
        ("batch", lambda: pb.SampleBatchRequest(requests=[make_request(1)] * 8193), ["max_batch_requests"]),
        ("batch", lambda: pb.SampleBatchRequest(requests=[make_request(400_000)] * 3), ["max_reply_bytes"]),
    ],
)
def test_errors_name_the_cause(stub, method, make, expected_texts):
    error = get_error(getattr(stub, method), make())
    assert error.code() == INVALID
    assert all(text in error.details() for text in expected_texts), error.details()


def test_protocol_violations_are_rejected(stub):
    assert get_error(stub.channel.unary_unary(SERVICE + "Nothing"), b"").code() == grpc.StatusCode.UNIMPLEMENTED
    assert "no request" in get_error(stub.channel.stream_unary(SERVICE + "Sample"), iter([])).details()
    compressible = make_request(1, seed="a" * 10_000)
    assert (
        get_error(stub.sample, compressible, compression=grpc.Compression.Gzip).code() == grpc.StatusCode.UNIMPLEMENTED
    )


def test_corrupted_requests_are_served_or_rejected(stub):
    rng = random.Random(1)
    intact = make_request(3, 4, path=[{"text": "a"}], multinomial={"weights": {"float_values": [4, 3, 2, 1]}})
    for _ in range(500):
        corrupted = bytearray(intact.SerializeToString())
        corrupted[rng.randrange(len(corrupted))] = rng.randrange(256)
        assert stub.sample.future(bytes(corrupted)).code() in (grpc.StatusCode.OK, INVALID)


def test_server_info(stub):
    info = stub.info(pb.GetServerInfoRequest())
    fields = pb.SampleRequest.DESCRIPTOR.oneofs_by_name["distribution"].fields
    assert sorted(info.distributions) == sorted(field.name for field in fields)
    assert (info.algorithms[0], info.devices[0].name, info.devices[0].in_use) == ("v1", "cpu", True)
    assert info.limits["max_request_bytes"] >= 256 * MIB


def test_health(stub):
    check = health_pb2_grpc.HealthStub(stub.channel).Check
    for service in ("", "variate.v1.SamplerService"):
        assert check(health_pb2.HealthCheckRequest(service=service)).status == health_pb2.HealthCheckResponse.SERVING
    assert get_error(check, health_pb2.HealthCheckRequest(service="other")).code() == grpc.StatusCode.NOT_FOUND


def test_reflection_describes_every_service(stub):
    database = ProtoReflectionDescriptorDatabase(stub.channel)
    pool = DescriptorPool(database)
    methods = {method.name for name in database.get_services() for method in pool.FindServiceByName(name).methods}
    assert methods >= {"Sample", "SampleStream", "SampleBatch", "GetServerInfo", "Check", "Watch"}
    with pytest.raises(KeyError):
        pool.FindMessageTypeByName("variate.v1.Nothing")
