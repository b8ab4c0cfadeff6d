"""A window is a basic NumPy index of the full tensor."""

import random

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import variate

SHAPE = (4, 1, 5, 6)


def generate_index(rng):
    def generate_bound():
        return rng.choice([None, rng.randint(-8, 8), np.int64(2), 10**30, -(10**30)])

    def generate_entry():
        step = rng.choice([None, 1, 2, 3, 10**30])
        return rng.choices(
            [rng.randint(-5, 5), slice(generate_bound(), generate_bound(), step), slice(None), ..., None],
            [3, 4, 2, 1, 1],
        )[0]

    return generate_entry() or 0 if rng.random() < 0.1 else tuple(generate_entry() for _ in range(rng.randint(0, 5)))


def test_random_indices_match_numpy(client):
    full, rng, accepted_count = client.normal(SHAPE, seed=1), random.Random(1), 0
    for _ in range(600):
        index = generate_index(rng)
        try:
            expected = np.asarray(full[index])
        except IndexError:
            with pytest.raises(IndexError, match="window"):
                client.normal(SHAPE, seed=1, window=index)
        else:
            assert_array_equal(client.normal(SHAPE, seed=1, window=index), expected, strict=True, err_msg=str(index))
            accepted_count += 1
    assert 300 < accepted_count < 600


@pytest.mark.parametrize(
    ("window", "cause"),
    [
        (np.s_[::-1], "negative"),
        (np.s_[::0], "zero"),
        (np.s_[0.5:], "integers"),
        (1.0, "float"),
        ([0, 1], "fancy"),
        (np.array([1]), "fancy"),
        (np.s_[:, (0,)], "fancy"),
        (True, "bool"),
        (np.True_, "bool"),
    ],
)
def test_unsupported_index_is_rejected(window, cause):
    with pytest.raises(variate.WindowError, match=cause):
        variate.request.normal(SHAPE, window=window)


def test_parameter_may_have_the_full_size_or_the_window_size(client):
    loc, window = np.arange(20.0).reshape(4, 5), np.s_[1:, ::2]
    for parameter in loc, loc[window]:
        assert_array_equal(client.normal((4, 5), loc=parameter, scale=0, window=window), loc[window])


@pytest.mark.parametrize("boundary", [2**31, 2**32, 2**34, 2**60 - 8])
def test_windows_far_from_the_start(client, boundary):
    def draw_range(start, stop):
        return client.uniform(2**60, seed=1, window=np.s_[start:stop]).tolist()

    assert draw_range(boundary - 8, boundary + 8) == draw_range(boundary - 8, boundary) + draw_range(
        boundary, boundary + 8
    )
    assert draw_range(boundary, boundary + 8) != draw_range(0, 8)
