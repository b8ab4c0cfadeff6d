"""Inputs on which other libraries' samplers have failed, each with its mirror image and nearby values.

Multinomial's are in test_multinomial.py, and invalid inputs in test_validation.py.
"""

from math import inf

import ml_dtypes
import numpy as np
import pytest
from scipy import stats

from .fit import DRAWS, FLOATS, ExactDistribution, assert_fits
from .p_values import assert_frequencies, assert_frequency, assert_mean, assert_uniform

INTEGERS = ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64")
every_float = pytest.mark.parametrize("dtype", FLOATS)


def draw_and_fit(client, name, dtype, size=DRAWS, **parameters):
    """Draws that have passed the goodness-of-fit test, as float64 or integers."""
    distribution = ExactDistribution(name, dtype, **parameters)
    draws = assert_fits(client, distribution, size)
    return draws.astype(float) if distribution.is_float else draws


def assert_variance(values, variance, excess_kurtosis=0):
    centered = values - np.mean(values)
    assert_mean(centered**2, variance, variance * np.sqrt(2 + excess_kurtosis))


@every_float
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("near", "far", "mean"), [(6, 1e5, 6.15848), (12, 13, 12.08221), (100, 101, 100.01), (38.5, inf, 38.52594)]
)
def test_a_far_truncated_normal_does_not_saturate(local, dtype, sign, near, far, mean):
    low, high = sorted([sign * near, sign * far])
    draws = draw_and_fit(local, "truncated_normal", dtype, low=low, high=high)
    if dtype in ("float32", "float64"):
        assert_mean(draws, sign * mean, 1 / near)


@every_float
@pytest.mark.parametrize("scale", [2**-9, 2**-5])
def test_no_truncated_normal_lands_on_a_far_bound(local, dtype, scale):
    draws = draw_and_fit(local, "truncated_normal", dtype, 4 * DRAWS, scale=scale, low=-2, high=2)
    assert np.abs(draws).max() < 7.5 * scale
    assert_variance(draws, scale**2)


@every_float
@pytest.mark.parametrize(("low", "high"), [(0, 1), (-1, 0), (-2, -1), (0, 1024)])
def test_rounding_never_reaches_high(local, dtype, low, high):
    draws = local.uniform(4_000_000, low=low, high=high, dtype=dtype, seed=1).astype(float)
    assert low <= draws.min() <= draws.max() < high
    assert_frequency(draws >= high - (high - low) * 2**-7, 2**-7)


@pytest.mark.parametrize(("dtype", "start"), [("bfloat16", 8), ("float16", 64), ("float32", 1e6), ("float64", 4e14)])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_uniform_over_sixteen_values_is_even(local, dtype, start, sign):
    low = min(sign * start, sign * (start + 1))
    sixteenths = (local.uniform(DRAWS, low=low, high=low + 1, dtype=dtype, seed=2).astype(float) - low) * 16
    assert np.array_equal(np.unique(sixteenths), np.arange(16))
    assert_frequencies(sixteenths, np.ones(16))


@every_float
@pytest.mark.parametrize("fraction", [1, 0.88, 0.51])
def test_a_uniform_width_may_overflow(local, dtype, fraction):
    bound = float(ml_dtypes.finfo(dtype).max) * fraction
    draw_and_fit(local, "uniform", dtype, low=-bound, high=bound)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_have_no_modulo_bias(local, dtype):
    """Over three quarters of a word's range, a modulus favors the first third and a product every third value."""
    info = np.iinfo(dtype)
    for size in {100, 3 * 10**9, 3 << 6, 3 << 14, 3 << 30, 3 << 62}:
        if size <= info.max - info.min:
            draws = draw_and_fit(local, "integers", dtype, low=info.min, high=info.min + size)
            modulus = 100 if size == 100 else 3
            assert_frequencies(draws % modulus, np.ones(modulus))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_reach_both_ends_of_the_dtype(local, dtype):
    info = np.iinfo(dtype)
    every_byte = local.integers(DRAWS, low=info.min, high=info.max + 1, dtype=dtype, seed=3).view(np.uint8)
    for byte in every_byte.reshape(DRAWS, -1).T:
        assert_frequencies(byte, np.ones(256))
    for low in (info.min, info.max - 2):
        assert_frequencies(local.integers(10_000, low=low, high=low + 3, dtype=dtype, seed=3) - low, np.ones(3))


@every_float
def test_underflow_makes_no_spike_in_beta(local, dtype):
    draws = draw_and_fit(local, "beta", dtype, a=1e-3, b=1e-3)
    assert_frequency((draws > 0.1) & (draws < 0.9), 0.00219)


@pytest.mark.parametrize("dtype", ["bfloat16", "float32", "float64"])
def test_underflow_makes_no_zero_in_gamma(local, dtype):
    draws = draw_and_fit(local, "gamma", dtype, alpha=1e-3)
    assert draws.min() == float(ml_dtypes.finfo(dtype).smallest_subnormal)
    assert_frequency(draws < 1e-30, 0.93379)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("alpha", [1e5, 1e6, 1e7, 1e8])
def test_gammas_acceptance_does_not_cancel(local, dtype, alpha):
    assert_variance(draw_and_fit(local, "gamma", dtype, alpha=alpha), alpha)


@pytest.mark.parametrize(
    ("name", "parameters", "mean", "variance"),
    [
        *[("poisson", {"rate": float(rate)}, rate, rate) for rate in (10**13, 10**16, 10**18, 2**62)],
        ("binomial", {"n": 2**62, "p": 0.25}, 2**60, 3 * 2**58),
        ("binomial", {"n": 2**62, "p": 0.75}, 3 * 2**60, 3 * 2**58),
        ("negative_binomial", {"n": 1e18, "p": 0.5}, 10**18, 2 * 10**18),
        ("hypergeometric", {"ngood": 2**62, "nbad": 2**62, "nsample": 2**62}, 2**61, 2**59),
        ("hypergeometric", {"ngood": 3 * 2**60, "nbad": 2**60, "nsample": 3 * 2**60}, 9 * 2**58, 9 * 2**54),
    ],
)
def test_huge_counts_keep_their_variance_and_low_bits(local, name, parameters, mean, variance):
    draws = draw_and_fit(local, name, "int64", **parameters)
    assert_variance(draws - mean, float(variance))
    assert_frequencies(draws & 1023, np.ones(1024))


@pytest.mark.parametrize(
    ("n", "p"), [(6 * 10**16, 7e-17), (6 * 10**16, 7e-16), (6 * 10**16, 1 - 2**-53), (10**9, 4e-9)]
)
def test_a_binomial_of_many_rare_events(local, n, p):
    draws = draw_and_fit(local, "binomial", "int64", n=n, p=p)
    rarer, mean = (draws, n * p) if p < 0.5 else (n - draws, n * (1 - p))
    assert_mean(rarer, mean, np.sqrt(mean))
    assert_variance(rarer, mean, 1 / mean)


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
@pytest.mark.parametrize("p", [1e-10, 1e-15, 1e-17])
def test_a_huge_geometric_keeps_every_bit(local, dtype, p):
    draws = draw_and_fit(local, "geometric", dtype, p=p)
    assert_frequency(draws <= round(1 / p), 0.63212)
    for shift in range(0, int(-np.log2(p)) - 19, 4):
        assert_frequencies((draws >> shift) & 255, np.ones(256))


@pytest.mark.parametrize(
    ("name", "parameters"), [("zipf", {"a": 1 + 1e-13}), ("zipf", {"a": 1.05}), ("logseries", {"p": 1 - 2**-53})]
)
def test_a_huge_heavy_tailed_count_keeps_every_bit(local, name, parameters):
    draws = draw_and_fit(local, name, "int64", **parameters)
    for shift in range(0, 29, 4):
        assert_frequencies((draws[draws >= 2**48] >> shift) & 255, np.ones(256))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("ratio", [1e3, 1e9, 1e15])
def test_walds_smaller_root_does_not_cancel(local, dtype, ratio):
    draws = draw_and_fit(local, "wald", dtype, mean=2.25 * ratio, scale=2.25)
    assert_mean(2.25 / draws, 1 + 1 / ratio, np.sqrt(2 + 1 / ratio))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("kappa", [1e6, 1e8, 1e15])
def test_a_concentrated_von_mises_has_no_gaps(local, dtype, kappa):
    draws = draw_and_fit(local, "von_mises", dtype, mu=0, kappa=kappa)
    assert_variance(draws, 1 / kappa)
    assert len(np.unique(draws)) > 0.98 * len(draws)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_noncentral_chi_square_without_degrees_of_freedom_has_an_atom_at_0(local, dtype):
    draws = local.noncentral_chi_square(DRAWS, df=0, nonc=3, dtype=dtype, seed=6)
    assert_frequency(draws == 0, np.exp(-1.5))
    assert_mean(draws, 3, np.sqrt(12))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_16_bit_normals_keep_their_tails(local, dtype):
    draws = local.normal(10_000_000, dtype=dtype, seed=4).astype(np.float32)
    probability = stats.norm.sf(3.5 + float(ml_dtypes.finfo(dtype).eps))
    assert_frequency(draws < -3.5, probability)
    assert_frequency(draws > 3.5, probability)


@pytest.mark.parametrize("name", ["uniform", "normal"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("bit", [31, 32, 34, 36, 59])
def test_indices_above_32_bits_do_not_wrap(local, name, dtype, bit):
    def draw_window(start, stop):
        return getattr(local, name)(2**60, dtype=dtype, seed=5, window=np.s_[start:stop])

    halves = draw_window(2**bit - 100, 2**bit), draw_window(2**bit, 2**bit + 100)
    assert np.array_equal(draw_window(2**bit - 100, 2**bit + 100), np.concatenate(halves))
    assert np.sum(halves[1] == draw_window(0, 100)) < 3


@pytest.mark.parametrize(
    "seeds",
    [
        ((-1, 5), (-1, 6)),
        ((5, -1), (6, -1)),
        (-1000, 2**32 - 1000),
        (-1, 2**64 - 1),
        (0, 2**32),
        (42, "42"),
        (5, (0, 5)),
    ],
)
def test_similar_seeds_give_distinct_streams(local, seeds):
    first, second = (local.integers(1000, low=0, high=2**62, seed=seed) for seed in seeds)
    assert not np.intersect1d(first, second).size


def test_the_first_uniforms_of_consecutive_seeds_are_independent(local):
    firsts = np.concatenate([local.uniform(1, seed=seed) for seed in range(1_000_000)]).astype(float)
    assert_uniform(firsts)
    assert_frequencies((firsts[::2] * 16).astype(int) * 16 + (firsts[1::2] * 16).astype(int), np.ones(256))
    assert_mean((firsts[1:] - 0.5) * (firsts[:-1] - 0.5), 0, 1 / 12)
