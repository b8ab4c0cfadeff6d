"""Each distribution that `sobol` and `antithetic` support, against its exact CDF."""

import re

import numpy as np
import pytest

import variate

from .fit import assert_sample_fits, to_mpf
from .grid import LONG_RUN_CASES
from .p_values import SIGNIFICANCE_LEVEL, compute_z_p_value
from .records import RECORDS

SUPPORTED_NAMES = {
    *("uniform", "normal", "lognormal", "exponential", "gumbel", "laplace", "logistic", "cauchy", "weibull", "pareto"),
    *("rayleigh", "power", "triangular", "bernoulli", "geometric", "multivariate_normal", "brownian"),
}
CASES = [case for case in LONG_RUN_CASES if case.name in SUPPORTED_NAMES]
# The resolution of a probability, after a few roundings in float32.
TOLERANCE = 1e-6

under_both = pytest.mark.parametrize("algorithm", ["sobol", "antithetic"])
under_sobol = pytest.mark.parametrize("algorithm", ["sobol"])
under_antithetic = pytest.mark.parametrize("algorithm", ["antithetic"])
for_each_case = pytest.mark.parametrize("distribution", CASES, ids=repr)


def compute_cdf_intervals(distribution, draws):
    """Returns the probabilities of a value below each draw, and of one at or below it."""
    values = np.ravel(draws).astype(float if distribution.is_float else int).tolist()
    below = [distribution.compute_cdf(distribution.step(to_mpf(value), -1)) for value in values]
    up_to = [distribution.compute_cdf(to_mpf(value)) for value in values]
    return np.array([below, up_to], float).reshape(2, *np.shape(draws))


@under_both
def test_other_distributions_are_rejected_with_the_supported_names(local):
    for name in RECORDS.keys() - SUPPORTED_NAMES:
        with pytest.raises(variate.InvalidRequestError, match=f"^algorithm.*does not support {name};") as error:
            getattr(local, name)((3, 2), **RECORDS[name].typical)
        assert set(re.findall(r"\w+", str(error.value).partition("it supports")[2])) == SUPPORTED_NAMES


@under_both
@for_each_case
def test_single_point_fits_across_dimensions_and_keys(local, distribution):
    """These values are independent, unlike those of different points."""
    draws = distribution.draw(local, (8, 1000, 16_384), window=np.s_[:, 777], keys=np.arange(8), seed=1)
    assert_sample_fits(distribution, draws)


@under_sobol
@for_each_case
def test_block_has_one_draw_between_consecutive_quantiles(local, distribution):
    size = 64
    draws = np.sort(distribution.draw(local, (2**32, 5), window=np.s_[3 * size : 4 * size, 4], seed=2))
    below, up_to = compute_cdf_intervals(distribution, draws)
    assert np.all(below <= np.arange(1, size + 1) / size + TOLERANCE)
    assert np.all(up_to >= np.arange(size) / size - TOLERANCE)


def find_extreme_draw(draw_point, choose):
    """Searches all 2^32 points of dimension 0, whose digit j is set by bit j of the point's Gray code."""
    point = 0
    for bit in range(32):
        point = choose([point, point ^ (2 << bit) - 1], key=draw_point)
    return draw_point(point)


@under_sobol
@pytest.mark.parametrize("distribution", [case for case in CASES if case.is_float], ids=repr)
def test_extremes_of_the_whole_sequence_are_finite_and_in_the_support(local, distribution):
    def draw_point(point):
        return distribution.draw(local, 2**32, window=point, seed=3).item()

    lowest, highest = (find_extreme_draw(draw_point, choose) for choose in (min, max))
    assert distribution.first <= lowest < highest <= distribution.last
    below, up_to = compute_cdf_intervals(distribution, [lowest, highest])
    assert below[0] < TOLERANCE
    assert up_to[1] > 1 - TOLERANCE


@under_sobol
@pytest.mark.parametrize(("dtype", "resolution"), [("float16", 2**-11), ("float32", 2**-24), ("float64", 2**-32)])
def test_largest_uniform_is_just_below_1(local, dtype, resolution):
    highest = find_extreme_draw(lambda point: local.uniform(2**32, window=point, dtype=dtype, seed=4).item(), max)
    assert 1 - resolution <= highest < 1


@under_antithetic
@for_each_case
def test_pair_has_complementary_quantiles(local, distribution):
    draws = distribution.draw(local, (2**40, 300), window=np.s_[-16:, ::74], seed=5)
    below, up_to = compute_cdf_intervals(distribution, draws)
    assert np.all(below[::2] + below[1::2] <= 1 + TOLERANCE)
    assert np.all(up_to[::2] + up_to[1::2] >= 1 - TOLERANCE)


@under_antithetic
@pytest.mark.parametrize(
    ("name", "parameters", "expected"),
    [
        ("uniform", {}, -1),
        ("exponential", {}, 1 - np.pi**2 / 6),
        ("lognormal", {"scale": 0.5}, -np.exp(-0.25)),
        ("bernoulli", {"p": 0.3}, -3 / 7),
    ],
)
def test_pair_has_the_least_possible_correlation(local, name, parameters, expected):
    pairs = getattr(local, name)(1 << 20, seed=6, **parameters).reshape(-1, 2)
    assert np.corrcoef(pairs.T)[0, 1] == pytest.approx(expected, abs=0.005)


@under_antithetic
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("name", "parameters"), [("normal", {}), ("brownian", {}), ("multivariate_normal", {"factor": np.ones((7, 3))})]
)
def test_gaussian_pair_is_a_reflection(local, name, parameters, dtype):
    draws = getattr(local, name)((1 << 16, 7), dtype=dtype, seed=7, **parameters)
    assert np.abs(draws[::2] + draws[1::2]).max() <= 8 * np.finfo(dtype).eps * draws.max()


@under_antithetic
def test_different_pairs_and_dimensions_are_uncorrelated(local):
    """Each row of `values` holds eight pairs, in dimensions on both sides of the switch between word layouts."""
    values = local.normal((1 << 18, 300), window=np.s_[::2, 248:264], seed=8).reshape(-1, 128).astype(float)
    correlations = np.corrcoef(values.T)[np.triu_indices(128, 1)]
    assert compute_z_p_value(correlations * np.sqrt(len(values))) > SIGNIFICANCE_LEVEL


@under_both
def test_multivariate_normal_has_its_covariance(local):
    factor = np.array([[2, 0, 1], [0.3, -0.4, 0]])
    draws = local.multivariate_normal((1 << 18, 2), factor=factor, dtype="float64", seed=9)
    assert np.cov(draws.T) == pytest.approx(factor @ factor.T, rel=0.03)
