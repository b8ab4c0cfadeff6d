"""Values and their squares are uncorrelated at lags 1 to 64: along a tensor, across rows and across path steps."""

import numpy as np
import pytest

from .p_values import SIGNIFICANCE_LEVEL, compute_z_p_value

LAGS = 64
CHUNK_SIZE = 1 << 20


def compute_lag_scores(values):
    """The autocorrelations at each lag, as standard normal scores."""
    values = values.astype(np.float32)
    blocks = ((values - values.mean(dtype=float).item()) / values.std(dtype=float).item()).reshape(-1, LAGS)
    products = np.hstack([blocks[:-1].T @ blocks[:-1], blocks[:-1].T @ blocks[1:]]).astype(float)
    return np.array([products.trace(lag) for lag in range(1, LAGS + 1)]) / np.sqrt(blocks[:-1].size)


def compute_independence_p_value(chunks):
    scores = np.array([[compute_lag_scores(chunk), compute_lag_scores(chunk * chunk)] for chunk in chunks])
    pooled = scores.sum(axis=0) / np.sqrt(len(scores))
    return compute_z_p_value(pooled)


def along_tensor(name, **parameters):
    return lambda client, start, stop: getattr(client, name)(2**60, seed=1, window=np.s_[start:stop], **parameters)


def down_column(name, width, **parameters):
    """One column."""
    shape = (2**60 // width, width)
    return lambda client, start, stop: getattr(client, name)(shape, seed=2, window=np.s_[start:stop, 0], **parameters)


def across_path_steps(name, **parameters):
    """The first value at each path step."""
    return lambda client, start, stop: np.concatenate(
        [getattr(client, name)(1, seed=3, path=("step", step), **parameters) for step in range(start, stop)]
    )


# Each series, and how many chunks of it the slow run takes.
SERIES = {
    "uniform": (along_tensor("uniform"), 128),
    "normal": (along_tensor("normal"), 128),
    "normal float64": (along_tensor("normal", dtype="float64"), 128),
    "truncated_normal": (along_tensor("truncated_normal", low=-0.3, high=1.8), 128),
    "gamma": (along_tensor("gamma", alpha=4), 128),
    "beta": (along_tensor("beta", a=0.5, b=1), 128),
    "poisson": (along_tensor("poisson", rate=12), 128),
    "negative_binomial": (along_tensor("negative_binomial", n=30, p=0.5), 32),
    "multinomial": (along_tensor("multinomial", weights=[4, 3, 2, 1], replacement=True), 128),
    "normal down rows of 4096": (down_column("normal", 4096), 32),
    "normal down rows of 2^32": (down_column("normal", 2**32), 32),
    "multinomial down rows": (down_column("multinomial", 1, weights=[4, 3, 2, 1]), 16),
    "permutation down rows": (down_column("permutation", 100), 32),
    "long permutation down rows": (down_column("permutation", 10**6), 4),
    "dirichlet down rows": (down_column("dirichlet", 2, alpha=[1, 2]), 32),
    "multivariate_normal down rows": (down_column("multivariate_normal", 2, factor=np.eye(2)), 32),
    "normal across path steps": (across_path_steps("normal"), 4),
}


@pytest.mark.parametrize("algorithm", ["v1", "aes"])
@pytest.mark.parametrize("name", SERIES)
def test_a_short_series_is_uncorrelated(local, name):
    assert compute_independence_p_value([SERIES[name][0](local, 0, CHUNK_SIZE // 2)]) > SIGNIFICANCE_LEVEL


@pytest.mark.slow
@pytest.mark.parametrize("name", SERIES)
def test_a_long_series_is_uncorrelated(local, algorithm, name):
    series, count = SERIES[name]
    p_value = compute_independence_p_value(series(local, i * CHUNK_SIZE, (i + 1) * CHUNK_SIZE) for i in range(count))
    print(f"{algorithm}, {name}, {count * CHUNK_SIZE:.1e} values: p = {p_value:.3g}")
    assert p_value > SIGNIFICANCE_LEVEL


@pytest.mark.parametrize("lag", [1, 16, 64])
def test_dependence_that_shows_only_in_the_squares_is_detected(local, lag):
    normals = local.normal(CHUNK_SIZE + lag, seed=4)
    assert compute_independence_p_value([normals[lag:] * (1 + 0.02 * np.abs(normals[:-lag]))]) < SIGNIFICANCE_LEVEL
