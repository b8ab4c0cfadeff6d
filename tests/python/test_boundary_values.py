"""A value on the boundary of a parameter's range reaches the engine, and gives the limiting distribution."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal


def test_uniform_with_equal_bounds(client):
    assert client.uniform(2, low=[0, 2.5], high=[1, 2.5])[1] == 2.5


def test_zero_concentration_gives_zero(client):
    assert (client.gamma(2, alpha=[0, 1], seed=1) == 0).tolist() == [True, False]
    assert (client.dirichlet(3, alpha=[2, 0, 6], seed=1) == 0).tolist() == [False, True, False]


def test_student_t_with_infinite_df_is_standard_normal(client):
    values = client.student_t(20_000, df=np.inf, seed=1)
    assert np.quantile(values, [0.025, 0.5, 0.975]) == pytest.approx([-1.96, 0, 1.96], abs=0.08)


def test_beta_with_subnormal_parameters(client):
    values = client.beta(20_000, a=1e-310, b=3e-310, dtype="float64", seed=1)
    assert set(values) == {5e-324, 1}
    assert values.mean() == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize("top_k", [0, -1, [0, -1]])
def test_non_positive_top_k_is_no_filter(client, top_k):
    arguments = {"weights": [4, 3, 2, 1], "replacement": True, "seed": 1}
    assert_array_equal(client.multinomial((2, 50), top_k=top_k, **arguments), client.multinomial((2, 50), **arguments))


def test_empty_and_scalar_shapes(client):
    assert client.integers(0, high=0).shape == (0,)
    assert_array_equal(client.multinomial((), weights=[0, 1]), np.array(1), strict=True)


def test_integers_as_bool(client):
    bits = client.integers(20_000, low=0, high=2, dtype="bool", seed=1)
    assert bits.dtype == bool
    assert bits.mean() == pytest.approx(0.5, abs=0.02)
