"""Dirichlet, multivariate normal and short permutations. Long permutations are in shuffle_test.cc."""

import itertools
import math

import ml_dtypes
import numpy as np
import pytest
from scipy import special, stats

from .fit import FLOATS, ExactDistribution, assert_sample_fits
from .p_values import assert_frequencies, assert_frequency, assert_uniform

ROWS = 1 << 17
ALPHAS = [
    *[(1, 1), (1, 2, 3), (0.01, 0.01, 0.01), (1e-30, 2e-30, 1e-30), (1e-300, 3e-300), (0.5, 1 - 2**-53, 1, 1e-3, 40)],
    *[(1e9, 1e9, 2e9), (1e-3, 1e9), (1e18, 3e18), (1e18, 2), (1e20, 3e19), (1e-305, 3e-306), (1e-310, 1)],
]


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("alpha", ALPHAS, ids=str)
def test_dirichlet_components_are_betas_that_sum_to_1(local, dtype, alpha):
    draws = local.dirichlet((ROWS, len(alpha)), alpha=alpha, dtype=dtype, seed=1)
    assert np.abs(draws.astype(float).sum(axis=1) - 1).max() <= 2 * float(ml_dtypes.finfo(dtype).eps)
    # A quotient's last bit is not exact, which shows in the few float64 values next to 1.
    for i in (0, len(alpha) - 1):
        assert_sample_fits(
            ExactDistribution("beta", dtype, a=alpha[i], b=math.fsum(np.delete(alpha, i))), draws[:, i], below=1 - 1e-14
        )


def test_underflow_makes_no_spike_in_dirichlet(local):
    first = local.dirichlet((1_000_000, 3), alpha=[0.01] * 3, seed=2)[:, 0]
    assert_frequency((first > 0.1) & (first < 0.9), np.diff(stats.beta.cdf([0.1, 0.9], 0.01, 0.02))[0])


def assert_independent_uniforms(levels):
    """Each column is uniform, and so is each pair of adjacent columns."""
    assert_uniform(levels)
    cells = np.minimum(levels * 8, 7).astype(int)
    assert_frequencies(cells[:, :-1:2] * 8 + cells[:, 1::2], np.ones(64))


@pytest.mark.parametrize("k", [3, 17, 3000])
def test_dirichlet_sticks_break_independently_with_an_alpha_for_each_row(local, k):
    alpha = np.random.default_rng(0).uniform(0.3, 4, (ROWS // k, k))
    draws = local.dirichlet(alpha.shape, alpha=alpha, dtype="float64", seed=3)
    left, alpha_left = (np.cumsum(values[:, ::-1], axis=1)[:, ::-1] for values in (draws, alpha))
    assert_independent_uniforms(special.betainc(alpha[:, :-1], alpha_left[:, 1:], (draws / left)[:, :-1]))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("k", "factors"), [(2, 1), (2, 1000), (16, 1), (17, 5), (100, 1)])
def test_multivariate_normals_whiten_to_independent_normals(local, dtype, k, factors):
    rng = np.random.default_rng(0)
    loc = rng.normal(size=(factors, k))
    factor = np.tril(rng.normal(size=(factors, k, k)), -1) / k**0.5 + np.eye(k) * rng.uniform(1, 2, (factors, 1, k))
    shape = (4 * ROWS // k // factors, factors, k)
    draws = local.multivariate_normal(shape, loc=loc, factor=factor, dtype=dtype, seed=4)
    white = np.einsum("fij,rfj->rfi", np.linalg.inv(factor), draws - loc).reshape(-1, k)
    assert_independent_uniforms(special.ndtr(white))


@pytest.mark.parametrize("dtype", FLOATS)
def test_multivariate_normal_margins_are_rounded_normals(local, dtype):
    factor = [[2, 0, 0], [0.3, -0.4, 0], [0, 0, 0]]
    draws = local.multivariate_normal((8 * ROWS, 3), loc=[0, 1000.3, 7], factor=factor, dtype=dtype, seed=5)
    assert_sample_fits(ExactDistribution("normal", dtype, loc=0, scale=2), draws[:, 0])
    assert_sample_fits(ExactDistribution("normal", dtype, loc=1000.3, scale=0.5), draws[:, 1])
    assert np.all(draws[:, 2] == 7)


@pytest.mark.parametrize("algorithm", ["v1", "aes"])
@pytest.mark.parametrize(("n", "count"), [(1, 1), (2, 2), (3, 3), (4, 4), (6, 6), (5, 3), (40, 2)])
def test_every_order_of_a_short_shuffle_is_equally_probable(local, n, count):
    draws = local.permutation((240_000, count), n=n, seed=6)
    probabilities = np.zeros((n,) * count)
    probabilities[tuple(np.transpose(list(itertools.permutations(range(n), count))))] = 1
    assert_frequencies(np.ravel_multi_index(draws.T, probabilities.shape), probabilities)


@pytest.mark.parametrize(("n", "dtype"), [(128, "int8"), (256, "uint8"), (2**15, "int16"), (2**16, "uint16")])
def test_a_shuffle_may_fill_its_dtype(local, n, dtype):
    assert np.array_equal(np.sort(local.permutation(n, dtype=dtype, seed=7)), np.arange(n))


@pytest.mark.parametrize("algorithm", ["v1", "aes"])
@pytest.mark.parametrize("n", [10**12, 2**60])
def test_a_shard_of_a_huge_shuffle_is_uniform_and_has_no_repeats(local, n):
    shard = local.permutation(n, seed=8, window=np.s_[n // 2 + 3 :: n // ROWS // 2])
    assert len(np.unique(shard)) == len(shard)
    assert_sample_fits(ExactDistribution("integers", "int64", low=0, high=n), shard)
