"""Any chunking gives the values of the eager draw. test_examples.py runs on a cluster of processes."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import variate
import variate.dask

GRID = np.arange(1.0, 49).reshape(6, 8)


@pytest.mark.parametrize("chunks", ["auto", 1, 3, -1])
@pytest.mark.parametrize(
    ("name", "shape", "arguments"),
    [
        ("normal", (6, 8), {"loc": GRID, "scale": GRID[:, :1]}),
        ("normal", (6, 8), {"loc": GRID[0], "window": np.s_[1::2, None, 2:]}),
        ("normal", (6, 8), {"loc": GRID[1::2, 2:], "window": np.s_[1::2, 2:]}),
        ("normal", (6, 8), {"loc": GRID, "window": np.s_[-1], "dtype": "bfloat16"}),
        ("normal", (6, 8), {"keys": list("abcdef"), "window": np.s_[1::2]}),
        ("normal", (6, 8), {"keys": [("a", 1), 2, "c"], "loc": GRID, "window": np.s_[1::2, 2:]}),
        ("permutation", (6, 8), {"keys": np.arange(12).reshape(6, 2)}),
        ("normal", (), {}),
        ("integers", (0, 4), {"high": 3}),
        ("multinomial", (6, 4), {"weights": GRID, "top_k": np.arange(4, 10), "row_ids": np.arange(6) * 3}),
        ("permutation", (2, 8), {"row_ids": [7, 5]}),
        ("dirichlet", (6, 8), {"alpha": GRID}),
        ("brownian", (6, 8), {"times": GRID.cumsum(axis=1), "algorithm": "sobol"}),
        ("normal", (6, 8), {"scale": GRID, "algorithm": "antithetic"}),
        ("multivariate_normal", (2, 4), {"loc": GRID[:2, :4], "factor": np.tril(GRID[:4].reshape(2, 4, 4))}),
    ],
)
def test_any_chunking_gives_the_eager_values(local, chunks, name, shape, arguments):
    lazy = getattr(variate.dask.arrays(chunks=chunks), name)(shape, seed=1, **arguments)
    expected = getattr(local, name)(shape, seed=1, **arguments)
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    assert lazy.compute(scheduler="sync").tobytes() == expected.tobytes()


def test_unseeded_array_uses_one_new_seed(remote):
    arrays = variate.dask.arrays(remote, chunks=(2, 3))
    lazy = arrays.normal((6, 8))
    assert_array_equal(lazy.compute(), remote.normal((6, 8), seed=variate.last_seed()))
    assert (lazy != arrays.normal((6, 8))).all().compute()


def test_only_the_chunks_in_use_are_computed(local):
    lazy = variate.dask.arrays(chunks=((10, 2**50 - 20, 10),)).uniform(2**50, seed=1)
    assert_array_equal(lazy[-3:].compute(), local.uniform(2**50, seed=1, window=np.s_[-3:]))


def test_lazy_array_owns_its_parameters():
    loc = np.ones(4)
    lazy = variate.dask.arrays(chunks=2).normal(4, loc=loc, scale=0)
    loc[:] = 2
    assert lazy.compute().tolist() == [1] * 4


def test_parameter_with_the_chunk_size_is_rejected():
    with pytest.raises(variate.InvalidRequestError, match="loc"):
        variate.dask.arrays(chunks=5).normal(10, loc=np.zeros(5))
