"""The points of `sobol` against SciPy's unscrambled ones, and its hash against a true nested scramble."""

import itertools

import numpy as np
import pytest
from scipy import stats
from scipy.stats import qmc

from .p_values import SIGNIFICANCE_LEVEL, assert_frequencies, assert_mean, assert_uniform, compute_z_p_value

pytestmark = pytest.mark.parametrize("algorithm", ["sobol"])

MAX_POINTS, MAX_DIMENSIONS = 2**32, 21_201


def draw_block(local, log_size, index, dimension_count=MAX_DIMENSIONS, dtype="float64"):
    """Returns block `index` of 2^log_size points. A negative index counts from the end of the sequence."""
    start = (index << log_size) % MAX_POINTS
    return local.uniform((MAX_POINTS, dimension_count), window=np.s_[start : start + 2**log_size], dtype=dtype, seed=1)


def draw_scrambles(local, scramble_count, point_count, dimension_count):
    shape = (scramble_count, point_count, dimension_count)
    return local.uniform(shape, keys=np.arange(scramble_count), dtype="float64", seed=2)


def draw_unscrambled(log_size, dimension_count):
    return qmc.Sobol(dimension_count, scramble=False).random_base2(log_size)


def is_stratified(cells):
    """Returns whether each column is a permutation of its row indices."""
    return np.all(np.arange(len(cells)) == np.sort(cells, axis=0).T)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("log_size", "index", "dimension_count"),
    [(1, 3, MAX_DIMENSIONS), (6, 0, MAX_DIMENSIONS), (5, -1, MAX_DIMENSIONS), (11, 777_777, 300), (18, 5, 3)],
)
def test_block_has_one_point_in_each_stratum_of_each_dimension(local, log_size, index, dimension_count, dtype):
    assert is_stratified((draw_block(local, log_size, index, dimension_count, dtype) * 2**log_size).astype(np.int32))


def compute_t_value(x, y):
    """Returns the least t for which every dyadic box of area 2^t / len(x) holds 2^t points."""
    log_size = len(x).bit_length() - 1
    for t in itertools.count():
        digit_count = log_size - t
        boxes = (
            (x * 2**k).astype(int) << (digit_count - k) | (y * 2 ** (digit_count - k)).astype(int)
            for k in range(digit_count + 1)
        )
        if all(np.bincount(box).max() == 2**t for box in boxes):
            return t


@pytest.mark.parametrize(("log_size", "index"), [(4, 9), (7, 0), (10, 12_345), (10, -1)])
def test_pairs_of_dimensions_have_the_t_values_of_unscrambled_points(local, log_size, index):
    pairs = list(itertools.combinations([*range(8), 63, 64, 255, 256, 999], 2))
    actual, expected = (
        [compute_t_value(points[:, i], points[:, j]) for i, j in pairs]
        for points in (draw_block(local, log_size, index, 1000), draw_unscrambled(log_size, 1000))
    )
    assert actual == expected
    assert expected[0] == 0 < max(expected)


def evaluate_smooth(points):
    """Its integral over the unit cube is 1."""
    return np.prod(points * np.exp(points), axis=-1)


@pytest.mark.parametrize("point_count", [1, 3, 16, 100])
def test_estimate_is_unbiased_over_seeds(local, point_count):
    points = np.array([local.uniform((point_count, 3), dtype="float64", seed=seed) for seed in range(4096)])
    estimates = evaluate_smooth(points).mean(axis=1)
    assert_mean(estimates, 1, estimates.std())
    assert_uniform(points[:, -1])


@pytest.mark.parametrize(("dimension_count", "expected_slope"), [(1, -1.5), (2, -1.42)])
def test_error_on_a_smooth_integrand_falls_as_n_to_the_minus_three_halves(local, dimension_count, expected_slope):
    """The rate has a factor of log(n)^((dimension_count - 1) / 2) (Owen 1997), which flattens the slope in 2-D."""
    values = evaluate_smooth(draw_scrambles(local, 128, 2**14, dimension_count))
    counts = 2 ** np.arange(6, 15)
    errors = [np.sqrt(np.mean((values[:, :count].mean(axis=1) - 1) ** 2)) for count in counts]
    assert np.polyfit(np.log(counts), np.log(errors), 1)[0] == pytest.approx(expected_slope, abs=0.05)


def scramble_nested(points, scramble_count, rng):
    """Owen's scramble by its definition: a random bit for each node of the binary tree of each dimension."""
    size, dimension_count = points.shape
    cells = (points.T * size).astype(np.int32)
    scrambled = np.tile(cells, (scramble_count, 1, 1))
    for shift in range(size.bit_length() - 1):
        flips = rng.integers(2, size=(scramble_count, dimension_count, size >> (shift + 1)), dtype=np.int32)
        scrambled ^= flips[:, np.arange(dimension_count)[:, None], cells >> (shift + 1)] << shift
    return ((scrambled + rng.random(scrambled.shape)) / size).swapaxes(1, 2)


def compute_errors(scrambles):
    return evaluate_smooth(scrambles).mean(axis=1) - 1


@pytest.mark.parametrize(("log_size", "dimension_count"), [(3, 1), (7, 1), (6, 2), (5, 5)])
def test_error_has_the_distribution_of_a_true_nested_scramble(local, log_size, dimension_count):
    scramble_count, group_count = 1 << 14, 128
    hashed = compute_errors(draw_scrambles(local, scramble_count, 2**log_size, dimension_count))
    points = draw_unscrambled(log_size, dimension_count)
    nested = compute_errors(scramble_nested(points, scramble_count, np.random.default_rng(0)))
    assert stats.ks_2samp(hashed, nested, method="asymp").pvalue > SIGNIFICANCE_LEVEL
    for statistic in np.var, stats.kurtosis:
        first, second = (statistic(errors.reshape(group_count, -1), axis=1) for errors in (hashed, nested))
        assert compute_z_p_value(stats.ttest_ind(first, second).statistic) > SIGNIFICANCE_LEVEL, statistic.__name__


def test_linear_scramble_is_detected(local):
    linear = np.array([qmc.Sobol(1, rng=seed).random_base2(7) for seed in range(400)])
    hashed = draw_scrambles(local, 4096, 2**7, 1)
    assert stats.ks_2samp(compute_errors(hashed), compute_errors(linear), method="asymp").pvalue < SIGNIFICANCE_LEVEL


@pytest.mark.parametrize("source", ["keys", "dimensions"])
def test_all_128_scrambles_of_three_digits_are_equally_probable(local, source):
    if source == "keys":
        points, unscrambled = draw_scrambles(local, 1 << 17, 8, 1)[..., 0].T, draw_unscrambled(3, 1)
    else:
        points, unscrambled = draw_block(local, 3, 0), draw_unscrambled(3, MAX_DIMENSIONS)
    cells = np.arange(8)[:, None]
    flips = np.take_along_axis((points * 8).astype(int), unscrambled.argsort(axis=0), axis=0) ^ cells
    nodes = []
    for shift in range(3):
        digit_flips = (flips >> shift & 1).reshape(4 >> shift, 2 << shift, -1)
        assert np.all(digit_flips == digit_flips[:, :1]), "a flip must depend only on the digits before it"
        nodes.extend(digit_flips[:, 0])
    assert_frequencies(2 ** np.arange(7) @ np.array(nodes), np.ones(128))
