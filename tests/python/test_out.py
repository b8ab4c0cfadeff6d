"""NumPy arrays as `out`."""

import itertools

import ml_dtypes
import numpy as np
import pytest
from array_layouts import create_layouts
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_array_equal

import variate


@pytest.mark.parametrize("shape", [(3, 4), (1100, 1000)], ids=["one reply", "streamed"])
def test_out_is_filled_in_any_layout(client, local, shape):
    expected = local.normal(shape, seed=1)
    for out in [np.zeros_like(expected), *create_layouts(np.zeros_like(expected))]:
        assert client.normal(shape, seed=1, out=out) is out
        assert np.array_equal(out, expected)


def test_out_may_overlap_a_parameter(client):
    alpha = np.linspace(0.1, 5, 50_001, dtype=np.float32)
    expected = client.gamma(50_000, alpha=alpha[:-1].copy(), seed=1)
    assert_array_equal(client.gamma(50_000, alpha=alpha[:-1], seed=1, out=alpha[1:]), expected)


@pytest.mark.parametrize("dtype", ["float64", ">f8", "float16", ml_dtypes.bfloat16])
def test_dtype_defaults_to_that_of_out(client, local, dtype):
    out = client.normal(4, seed=1, out=np.zeros(4, dtype))
    assert out.tolist() == local.normal(4, seed=1, dtype=dtype).tolist()


@pytest.mark.parametrize(
    ("shape", "out", "cause"),
    [
        (4, np.zeros(5, np.float32), "shape"),
        (4, np.zeros((2, 2), np.float32), "shape"),
        (4, np.zeros(4), "dtype float32, got float64"),
        (4, np.zeros(4, complex), "dtype"),
        (4, np.frombuffer(bytes(16), np.float32), "read-only"),
        (4, [0.0] * 4, "list"),
        ((), np.zeros(4, np.float32)[0], "scalar"),
        (2, np.ma.array([0, 0], np.float32, mask=[0, 1]), "masked"),
        (4, as_strided(np.zeros(1, np.float32), (4,), (0,)), "overlap"),
    ],
)
def test_invalid_out_is_rejected_and_unmodified(client, shape, out, cause):
    with pytest.raises(variate.InvalidRequestError, match=f"out = .*{cause}"):
        client.normal(shape, dtype="float32", out=out)
    assert not np.asarray(out).any()


def test_out_is_rejected_exactly_when_its_elements_overlap(local):
    shape, memory = (2, 3, 2), np.zeros(100, np.float32)
    expected = local.normal(shape, seed=1)
    for strides in itertools.product([-8, 0, 2, 4, 8, 12, 28], repeat=3):
        out = as_strided(memory[50:], shape, strides)
        offsets = sorted(np.dot(index, strides) for index in np.ndindex(shape))
        if np.diff(offsets).min() >= memory.itemsize:
            assert_array_equal(local.normal(shape, seed=1, out=out), expected)
        else:
            with pytest.raises(variate.InvalidRequestError, match="overlap"):
                local.normal(shape, seed=1, out=out)
