"""An unseeded draw under `aes` has a seed of 256 random bits, through every interface."""

import asyncio
import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import variate
import variate.dask


def assert_replays_from_secret_seed(local, values, seed, **options):
    assert re.fullmatch("[0-9a-f]{64}", seed)
    assert_array_equal(values, local.normal(8, seed=seed, algorithm="aes", **options))


@pytest.mark.parametrize("algorithm", ["aes", "AES", " Aes\n"])
@pytest.mark.parametrize("options", [{}, {"window": np.s_[2:]}, {"loc": range(8)}], ids=["plain", "window", "range"])
def test_blocking_client(client, local, algorithm, options):
    values, seed = client.normal(8, algorithm=algorithm, **options), variate.last_seed()
    assert_replays_from_secret_seed(local, values, seed, **options)
    assert not np.array_equal(client.normal(8, algorithm=algorithm, **options), values)


def test_asyncio_client(server, local):
    async def draw_with_seed():
        async with variate.aio.connect(server.address) as client:
            return await client.normal(8, algorithm="aes"), variate.last_seed()

    assert_replays_from_secret_seed(local, *asyncio.run(draw_with_seed()))


def test_dask_array(local):
    values = variate.dask.arrays(chunks=3).normal(8, algorithm="aes").compute()
    assert_replays_from_secret_seed(local, values, variate.last_seed())


def test_receipt(local):
    receipt = local.receipt(variate.request.normal(8, algorithm="aes"))
    assert_replays_from_secret_seed(local, local.replay(receipt), receipt.request.seed)


@pytest.mark.parametrize("algorithm", ["v1", "sobol", "antithetic"])
def test_other_algorithms_have_integer_seeds(algorithm):
    assert type(variate.request.normal(8, algorithm=algorithm).seed) is int
