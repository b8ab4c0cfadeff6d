"""multinomial_counts and multivariate_hypergeometric."""

import itertools
import re
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import variate

from .fit import ExactDistribution, assert_sample_fits
from .p_values import assert_frequencies, assert_frequency, assert_uniform

ROWS = 1 << 16


def assert_rows_fit(draws, total, compute_masses):
    """Compares the frequency of every possible row with its probability."""
    assert np.all(draws.sum(axis=1) == total)
    heads = np.array(list(itertools.product(range(total + 1), repeat=draws.shape[1] - 1)))
    rows = np.column_stack([heads, total - heads.sum(axis=1)])
    masses = np.zeros(len(rows))
    masses[rows[:, -1] >= 0] = compute_masses(rows[rows[:, -1] >= 0])
    assert_frequencies(np.ravel_multi_index(draws[:, :-1].T, (total + 1,) * (draws.shape[1] - 1)), masses)


@pytest.mark.parametrize(
    ("n", "weights"), [(1, (1, 2, 3, 4, 5, 6, 7)), (4, (3, 0, 1, 2, 5)), (20, (1, 1)), (60, (5, 4, 3))], ids=str
)
def test_multinomial_rows_have_their_exact_probabilities(local, n, weights):
    draws = local.multinomial_counts((4 * ROWS, len(weights)), n=n, weights=weights, seed=1)
    assert_rows_fit(draws, n, stats.multinomial(n, np.divide(weights, sum(weights))).pmf)


@pytest.mark.parametrize(
    ("nsample", "colors"),
    [(1, (1, 2, 3, 4, 5, 6, 7)), (6, (3, 0, 1, 2, 5)), (10, (5, 2, 4)), (70, (50, 60, 40))],
    ids=str,
)
def test_hypergeometric_rows_have_their_exact_probabilities(local, nsample, colors):
    draws = local.multivariate_hypergeometric((4 * ROWS, len(colors)), colors=colors, nsample=nsample, seed=2)
    assert_rows_fit(draws, nsample, stats.multivariate_hypergeom(colors, nsample).pmf)


@pytest.mark.parametrize(
    ("n", "weights"),
    [
        (10**18, (1, 2, 3)),
        (2**62, (1, 1, 1, 1, 1)),
        (10**18, (1, 3e-18, 0, 1e-16, 1e-25)),
        (10**18, (2e-18, 1)),
        (10**18, (1, 2e-18)),
        (1000, (1.7e308, 1e308, 1e306, 0, 1.5e308, 5e-324, 9e307)),
        (1000, (5e-324, 1.5e-323, 0, 1e-323)),
    ],
    ids=str,
)
def test_multinomial_margins_are_binomial(local, n, weights):
    draws = local.multinomial_counts((ROWS, len(weights)), n=n, weights=weights, seed=3)
    assert np.all(draws.sum(axis=1) == n)
    for counts, weight in zip(draws.T, weights, strict=True):
        share = Fraction(weight) / sum(map(Fraction, weights))
        # A probability near 1 is not a float64, but its complement is.
        rarer_counts, p = (counts, share) if share <= 0.5 else (n - counts, 1 - share)
        if float(p) == 0:
            assert not rarer_counts.any()
        else:
            assert_sample_fits(ExactDistribution("binomial", "int64", n=n, p=float(p)), rarer_counts)


@pytest.mark.parametrize(
    ("nsample", "colors"),
    [(10**9, (2 * 10**9, 10**9, 5)), (2**61, (2**60,) * 4), (2**62 - 9, (2**61, 2**60, 2**60)), (7, (2**61, 2**60, 3))],
    ids=str,
)
def test_hypergeometric_margins_are_hypergeometric(local, nsample, colors):
    draws = local.multivariate_hypergeometric((ROWS, len(colors)), colors=colors, nsample=nsample, seed=4)
    assert np.all(draws.sum(axis=1) == nsample)
    for counts, color in zip(draws.T, colors, strict=True):
        margin = ExactDistribution("hypergeometric", "int64", ngood=color, nbad=sum(colors) - color, nsample=nsample)
        assert_sample_fits(margin, counts)


def test_counts_above_2_to_the_53_keep_their_low_bits(local):
    draws = local.multinomial_counts((ROWS, 3), n=10**18, weights=[1, 1, 1], seed=5)
    assert_frequencies(draws[:, 0] % 16 * 16 + draws[:, 1] % 16, np.ones(256))


@pytest.mark.parametrize(("category_count", "total"), [(9, 30), (700, 50), (4097, 20), (10_000, 30_000)])
@pytest.mark.parametrize("replacement", [True, False])
def test_counts_are_conditionally_right_with_parameters_for_each_row(local, replacement, category_count, total):
    """Each of eight random groups of categories gets a binomial or hypergeometric count of what the others left."""
    rng = np.random.default_rng(0)
    values = rng.integers(0, 4, (min(ROWS // 16, 2_000_000 // category_count), category_count)) * 9
    values[:, -1] = 99
    totals = rng.integers(total // 2, total, len(values))
    if replacement:
        draws = local.multinomial_counts(values.shape, n=totals, weights=values, seed=6)
    else:
        draws = local.multivariate_hypergeometric(values.shape, colors=values, nsample=totals, seed=6)
    assert np.array_equal(draws.sum(axis=1), totals)
    assert not draws[values == 0].any()
    groups = np.searchsorted(np.sort(rng.choice(category_count - 1, 7, replace=False)), np.arange(category_count))
    counts, sizes = (array @ np.eye(8, dtype=int)[groups] for array in (draws, values))
    remaining, population = (np.cumsum(array[:, ::-1], axis=1)[:, :0:-1] for array in (counts, sizes))
    counts, sizes = counts[:, :-1], sizes[:, :-1]
    exact = stats.binom(remaining, sizes / population) if replacement else stats.hypergeom(population, sizes, remaining)
    # SciPy's hypergeometric CDF is slow. The masses further below a count are negligible.
    masses = np.exp(exact.logpmf(counts - np.arange(min(total, 900))[:, None, None]))
    assert_uniform(np.clip(masses.sum(axis=0) - masses[0] * rng.random(counts.shape), 0, 1))


def test_boundary_counts_give_constant_rows(local):
    assert not local.multinomial_counts((9, 2), n=0, weights=[1, 2], seed=7).any()
    assert np.all(local.multinomial_counts((9, 1), n=2**62, weights=[0.3], seed=7) == 2**62)
    assert np.all(local.multinomial_counts((9, 3), n=10**18, weights=[0, 0.1, -0.0], seed=7) == [0, 10**18, 0])
    assert not local.multivariate_hypergeometric((9, 2), colors=[0, 0], nsample=0, seed=7).any()
    colors = [2**61 + 1, 0, 3, 2**61 - 4]
    assert np.all(local.multivariate_hypergeometric((9, 4), colors=colors, nsample=2**62, seed=7) == colors)


def test_narrow_dtype_holds_counts_whose_total_it_does_not(local):
    for draw, parameters in [
        (local.multinomial_counts, {"n": 5000, "weights": np.ones(5000)}),
        (local.multivariate_hypergeometric, {"colors": np.full(5000, 127), "nsample": 600_000}),
        (local.multivariate_hypergeometric, {"colors": np.full(5000, 1000), "nsample": 5000}),
    ]:
        assert np.array_equal(
            draw((3, 5000), **parameters, dtype="int8", seed=8), draw((3, 5000), **parameters, seed=8)
        )


def test_rare_category_at_the_end_of_a_long_row_has_its_probability(local):
    weights = np.append(np.full(1 << 13, 0.1), 1e-16)
    last = local.multinomial_counts((ROWS // 8, len(weights)), n=2**62, weights=weights, window=np.s_[:, -1], seed=9)
    assert_frequency(last == 0, np.exp(-(2**62) * 1e-16 / 819.2))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"colors": [[5, 5], [2, 4]], "nsample": 7}, "nsample = 7: must be at most the sum of colors[1], 6"),
        ({"colors": [[5, 5], [2, -4]], "nsample": 0}, "colors[1, 1] = -4: must be from 0 to 2^62"),
        ({"colors": [5, 2.5], "nsample": 1}, " = 2.5: must be an integer"),
        ({"colors": [2, 4], "nsample": [6, 7]}, "nsample[1] = 7: must be at most the sum of colors, 6"),
    ],
)
def test_error_names_the_invalid_row(local, parameters, message):
    with pytest.raises(variate.InvalidRequestError, match=re.escape(message)):
        local.multivariate_hypergeometric((2, 2), **parameters, seed=1)


@pytest.mark.parametrize("row", [[0, 0], [1, -1], [np.nan, 1], [1, np.inf]], ids=str)
def test_invalid_weights_are_found_among_many_valid_rows(local, row):
    weights = np.ones((3000, 2))
    weights[2500] = row
    with pytest.raises(variate.InvalidRequestError, match=r"^weights\[2500\b"):
        local.multinomial_counts(weights.shape, n=5, weights=weights, seed=1)
