"""Every sampler's guarantees on precision, rounding and the meaning of its parameters."""

import ml_dtypes
import numpy as np
import pytest

from .fit import FLOATS, ExactDistribution
from .grid import FLOAT_RECORDS, GRID_CASES
from .p_values import assert_frequencies, assert_mean
from .records import RECORDS

SIZE = 1 << 14


def is_rounded_from_float32(distribution):
    return distribution.dtype.itemsize == 2 and distribution.is_float and distribution.name != "uniform"


def test_16_bit_floats_are_the_float32_draws_rounded_once(local):
    for distribution in filter(is_rounded_from_float32, GRID_CASES):
        wide = ExactDistribution(distribution.name, "float32", **distribution.parameters).draw(local, SIZE, seed=1)
        expected = np.clip(wide, float(distribution.first), float(distribution.last)).astype(distribution.dtype)
        assert np.array_equal(distribution.draw(local, SIZE, seed=1), expected), distribution


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_a_16_bit_uniform_is_the_float32_draw_rounded_down(local, dtype):
    narrow, wide = (local.uniform(SIZE, low=-3, high=5, dtype=name, seed=2) for name in (dtype, "float32"))
    assert np.all((narrow <= wide) & (wide < np.nextafter(narrow, np.array(np.inf, dtype))))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_a_uniforms_mean_is_half_an_ulp_low(local, dtype):
    draws = local.uniform(1 << 22, low=32, high=64, dtype=dtype, seed=3).astype(float)
    assert_mean(draws, 48 - 32 * float(ml_dtypes.finfo(dtype).eps) / 2, 32 / 12**0.5)


def test_int32_and_int64_give_equal_values(local):
    for distribution in GRID_CASES:
        if distribution.dtype == np.int32:
            wide = ExactDistribution(distribution.name, "int64", **distribution.parameters)
            assert np.array_equal(distribution.draw(local, SIZE, seed=4), wide.draw(local, SIZE, seed=4)), distribution


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16", "int32", "uint32", "uint64"])
@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("integers", {"low": 3, "high": 100}),
        ("geometric", {"p": 0.3}),
        ("poisson", {"rate": [3, 50]}),
        ("binomial", {"n": [127, 10**12], "p": [0.99, 4e-11]}),
        ("negative_binomial", {"n": 5, "p": 0.5}),
        ("multinomial", {"weights": np.arange(128)}),
        ("permutation", {"n": 128}),
    ],
)
def test_an_integer_dtype_changes_only_the_width(local, dtype, name, parameters):
    narrow, wide = (getattr(local, name)((SIZE, 2), dtype=each, seed=5, **parameters) for each in (dtype, "int64"))
    assert narrow.dtype == dtype
    assert np.array_equal(narrow, wide)


@pytest.mark.parametrize("array_dtype", [*FLOATS, "int8", "uint64"])
def test_equal_parameters_give_equal_bytes_in_any_array_dtype(local, array_dtype):
    draws = local.gamma((SIZE, 2), alpha=np.array([3, 3], array_dtype), scale=np.array([96], array_dtype), seed=6)
    assert np.array_equal(draws, local.gamma((SIZE, 2), alpha=3.0, scale=96.0, seed=6))


@pytest.mark.parametrize(("dtype", "bits"), [("float32", 24), ("float64", 53)])
def test_every_bit_of_a_uniform_is_random(local, dtype, bits):
    mantissas = (local.uniform(1 << 18, dtype=dtype, seed=7) * 2**bits).astype(np.int64)
    for shift in range(0, bits - 7, 4):
        assert_frequencies((mantissas >> shift) & 255, np.ones(256))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("alpha", [0.3, 1, 2.5, 1e6])
def test_log_gamma_is_the_log_of_the_same_draw(local, dtype, alpha):
    plain, log = (local.gamma(SIZE, alpha=alpha, scale=3, log=flag, dtype=dtype, seed=9) for flag in (False, True))
    tolerance = 32 * np.finfo(dtype).eps
    np.testing.assert_allclose(log, np.log(plain), rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize(
    ("name", "parameter"), [(record.name, parameter) for record in FLOAT_RECORDS for parameter in record.smooth]
)
def test_draws_are_continuous_in_smooth_parameters(local, name, parameter):
    parameters = RECORDS[name].typical
    draws, perturbed = (
        getattr(local, name)(SIZE, dtype="float64", seed=10, **parameters | {parameter: parameters[parameter] + step})
        for step in (0, 0.001)
    )
    np.testing.assert_allclose(perturbed, draws, rtol=0.02, atol=0.02)
    assert not np.array_equal(perturbed, draws)
