"""Every client's methods give the same results."""

import asyncio
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import variate


def test_every_client_returns_equal_values(catalogue_entry, local, remote, server):
    shape = catalogue_entry.get_example_shape(200, 3)

    def draw(client):
        return getattr(client, catalogue_entry.name)(shape, **catalogue_entry.example, seed=1, path=["a", 2])

    async def draw_async():
        async with variate.aio.connect(server.address) as client:
            return await draw(client)

    values = draw(local)
    assert (values.dtype, values.shape) == (catalogue_entry.default_dtype, shape)
    assert len(np.unique(values)) > 1
    for other in draw(remote), asyncio.run(draw_async()), local.sample(draw(variate.request)):
        assert_array_equal(other, values, strict=True)
        assert other.flags.writeable
        assert other.flags.aligned


def test_request_owns_its_array_parameters(client):
    buffer, requests = np.empty(2), []
    for value in range(3):
        buffer[:] = value
        requests.append(variate.request.normal(2, loc=buffer, scale=0))
    assert [result.tolist() for result in client.batch(requests)] == [[0, 0], [1, 1], [2, 2]]
    assert not requests[0].parameters["loc"].flags.writeable


def test_asyncio_draw_reads_its_parameters_when_called(server):
    async def draw():
        async with variate.aio.connect(server.address) as client:
            loc = np.ones(2)
            pending = client.normal(2, loc=loc, scale=0)
            loc[:] = 2
            return await pending

    assert asyncio.run(draw()).tolist() == [1, 1]


@pytest.mark.parametrize("options", [{"offset": -1}, {"offset": 1.5}, {"max_elements": -1}, {"max_elements": 2**64}])
def test_invalid_chunk_option_is_rejected(client, options):
    ((name, value),) = options.items()
    with pytest.raises(variate.InvalidRequestError, match=f"{name} = {value}"):
        next(client.chunks(variate.request.normal(4), **options))


def test_chunks_are_the_result_in_order(client):
    request = variate.request.normal((700, 1000), seed=1, window=np.s_[:, ::2])
    expected = client.sample(request).ravel()
    assert_array_equal(np.concatenate(list(client.chunks(request))), expected)
    chunks = list(client.chunks(request, offset=349_000, max_elements=300))
    assert max(map(len, chunks)) <= 300
    assert all(chunk.flags.writeable for chunk in chunks)
    assert_array_equal(np.concatenate(chunks), expected[349_000:])
    assert list(client.chunks(request, offset=350_000)) == []
    with pytest.raises(variate.InvalidRequestError, match="offset"):
        next(client.chunks(request, offset=350_001))


def test_chunks_of_a_tensor_larger_than_memory(client):
    first = next(client.chunks(variate.request.uniform(2**60, seed=1)))
    assert_array_equal(first, client.uniform(len(first), seed=1))


def test_batch_of_any_size_returns_each_result(client, local):
    requests = [variate.request.normal((2, 2), seed=seed, window=1) for seed in range(1100)]
    requests += [variate.request.integers(size, high=9, seed=1) for size in (0, 300_000, 600_000, 300_000)]
    for request, result in zip(requests, client.batch(iter(requests)), strict=True):
        expected = local.sample(request)
        assert (result.shape, result.dtype, result.tobytes()) == (expected.shape, expected.dtype, expected.tobytes())
    assert client.batch([]) == []


def test_batch_error_names_the_request_index(client):
    with pytest.raises(variate.InvalidRequestError, match=r"requests\[1\]: .*scale"):
        client.batch([variate.request.normal(2), variate.request.normal(2, scale=-1)])


def test_clients_and_requests_pickle(client):
    request = variate.request.normal(3, loc=[1, 2, 3], dtype="bfloat16")
    expected = client.sample(request)
    copy, copied_request = pickle.loads(pickle.dumps((client, request)))
    with copy:
        assert copy.sample(copied_request).tobytes() == expected.tobytes()
    assert copy.sample(request).tobytes() == expected.tobytes()
