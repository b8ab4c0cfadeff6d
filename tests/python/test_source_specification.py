"""The engine gives the bytes that docs/algorithms.md specifies."""

import numpy as np
import pytest
import reference_sources as sources
import reference_v1 as reference
from scipy.stats import qmc

import variate

local = variate.local()
POINT_STREAMS = {"sobol": sources.SobolStream, "antithetic": sources.AntitheticStream}


def test_aes_retries():
    start, bounds = 2**60 - 99, (-(2**63), 2**62)
    actual = local.integers(
        2**60, low=bounds[0], high=bounds[1], seed="é", path=[-3], window=np.s_[start:], algorithm="aes"
    )
    stream = sources.AesStream("integers", 0, "é", [-3])
    assert actual.tolist() == [reference.integers(stream, i, *bounds) for i in range(start, 2**60)]


@pytest.mark.parametrize("item_count", [4097, 10**6, 2**60])
def test_aes_permutation(item_count):
    actual = local.permutation((3, 200), n=item_count, seed=1, algorithm="aes")[2]
    stream = sources.AesStream("permutation", 0, 1, row=2)
    assert actual.tolist() == [sources.permute(stream, i, item_count) for i in range(200)]


@pytest.mark.parametrize("width", [32, 64])
@pytest.mark.parametrize("algorithm", ["aes", *POINT_STREAMS])
def test_normal_from_the_body_to_the_far_tail(algorithm, width):
    actual = local.normal((2**12, 500), seed=1, dtype=f"float{width}", algorithm=algorithm).ravel()
    ranks = np.unique(np.geomspace(1, actual.size, 100).astype(int) - 1)
    for index in np.argsort(-abs(actual))[ranks].tolist():
        if algorithm == "aes":
            expected = reference.normal(sources.AesStream("normal", width, 1), index, width, 0, 1)
        else:
            point, dimension = divmod(index, 500)
            stream = POINT_STREAMS[algorithm](algorithm, "normal", width, 1, point)
            expected = reference.normal(stream, dimension, width, 0, 1)
        assert actual[index] == expected


@pytest.mark.parametrize("first_point", [0, 0xAAAA_AAA0, 2**32 - 32])
def test_sobol_words_are_scipys_points_under_the_scramble_in_all_dimensions(first_point):
    dimensions = np.arange(21201, dtype=np.uint64)
    window = np.s_[first_point : first_point + 32]
    actual = local.uniform((2**32, 21201), seed=7, dtype="float64", window=window, algorithm="sobol")
    stream = sources.SobolStream("sobol", "uniform", 64, 7, first_point)
    points = (qmc.Sobol(21201, scramble=False, bits=32).random(32) * 2**32).astype(np.uint64)
    shift = sources.get_sobol_point(stream.label % 2**32, dimensions)
    np.testing.assert_array_equal((actual * 2**32).astype(np.uint64), stream.scramble(points ^ shift, dimensions))


@pytest.mark.parametrize("width", [32, 64])
@pytest.mark.parametrize("step_count", [1, 2, 11, 64, 600])
@pytest.mark.parametrize("algorithm", ["v1", "sobol"])
def test_brownian(algorithm, step_count, width):
    times = np.random.default_rng(0).exponential(size=step_count).cumsum()
    actual = local.brownian(step_count, times=times, seed=1, dtype=f"float{width}", algorithm=algorithm)
    arguments = ("brownian", width, 1)
    stream = reference.Stream(*arguments) if algorithm == "v1" else sources.SobolStream(algorithm, *arguments, 0)
    expected = sources.build_brownian_path(stream, width, times.tolist())
    assert actual.tobytes() == np.array(expected, actual.dtype).tobytes()
