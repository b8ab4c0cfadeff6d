"""Brownian paths against their exact distribution."""

import numpy as np
import pytest
from scipy import special

from .p_values import SIGNIFICANCE_LEVEL, assert_frequencies, assert_uniform, compute_z_p_value

PATH_COUNT = 1 << 14


@pytest.fixture(params=["v1", "aes", "sobol", "antithetic"])
def algorithm(request):
    return request.param


@pytest.fixture
def draw_paths(local, algorithm):
    """Returns PATH_COUNT paths. It takes one of each antithetic pair, since the two are dependent."""
    stride = 2 if algorithm == "antithetic" else 1

    def draw(*inner_shape, columns=slice(None), dtype="float64", **parameters):
        shape, window = (stride * PATH_COUNT, *inner_shape), np.s_[::stride, ..., columns]
        return local.brownian(shape, window=window, dtype=dtype, seed=1, **parameters)

    return draw


def compute_covariance_p_value(paths, times):
    covariance = np.minimum.outer(times, times)
    standard_error = np.sqrt((np.outer(times, times) + covariance**2) / len(paths))
    return compute_z_p_value((paths.T @ paths / len(paths) - covariance) / standard_error)


def assert_brownian(paths, times):
    """The covariance is min(s, t), and the increments are independent normals."""
    paths, times = paths.astype(float), np.asarray(times, float)
    assert compute_covariance_p_value(paths, times) > SIGNIFICANCE_LEVEL
    increments = np.diff(paths, prepend=0) / np.sqrt(np.diff(times, prepend=0))
    errors = increments.T @ increments / len(paths) - np.eye(len(times))
    assert compute_z_p_value(errors * np.sqrt(len(paths) / (1 + np.eye(len(times))))) > SIGNIFICANCE_LEVEL
    levels = special.ndtr(increments[:, :8])
    assert_uniform(levels)
    if len(times) > 1:
        assert_frequencies((levels[:, 0] * 8).astype(int) * 8 + (levels[:, 1] * 8).astype(int), np.ones(64))


@pytest.mark.parametrize("step_count", [1, 2, 3, 7, 16, 17, 50])
def test_default_times_are_consecutive_integers(draw_paths, step_count):
    assert_brownian(draw_paths(step_count), np.arange(1, step_count + 1))


@pytest.mark.parametrize(
    ("times", "dtype"),
    [
        ([0.01, 0.5, 0.51, 3, 3.2, 40], "float32"),
        (np.geomspace(1e-100, 1e100, 21), "float64"),
        (1e6 + np.arange(11) ** 3 * 1e-6, "float64"),
    ],
    ids=["uneven", "geometric", "clustered"],
)
def test_given_times_set_the_covariance(draw_paths, times, dtype):
    assert_brownian(draw_paths(len(times), times=times, dtype=dtype), times)


def test_rows_have_their_own_times_and_are_uncorrelated(draw_paths):
    times = np.random.default_rng(0).exponential(size=(3, 11)).cumsum(axis=1)
    paths = draw_paths(*times.shape, times=times)
    for index, row_times in enumerate(times):
        assert_brownian(paths[:, index], row_times)
    scaled = paths / np.sqrt(times)
    assert compute_z_p_value(scaled[:, 0].T @ scaled[:, 1] / np.sqrt(PATH_COUNT)) > SIGNIFICANCE_LEVEL


@pytest.mark.parametrize("columns", [np.s_[:6], np.s_[10_597:10_603], np.s_[5::4000]], ids=["start", "middle", "step"])
def test_window_of_a_long_path_has_the_exact_covariance(draw_paths, columns):
    assert_brownian(draw_paths(21_201, columns=columns), np.arange(1, 21_202)[columns])


@pytest.mark.parametrize("algorithm", ["v1"])
def test_last_values_of_the_longest_path_have_unit_increments(local):
    options = {"window": np.s_[:, -5:], "dtype": "float64"}
    paths = np.vstack([local.brownian((128, 2**53), seed=seed, **options) for seed in range(PATH_COUNT // 128)])
    assert_brownian(paths[:, 1:] - paths[:, :1], [1, 2, 3, 4])
    assert_uniform(special.ndtr(paths[:, -1] / 2**26.5))


def test_wrong_time_is_detected(draw_paths):
    assert compute_covariance_p_value(draw_paths(3), np.array([1, 2.2, 3])) < SIGNIFICANCE_LEVEL
