"""`sobol` and `antithetic` through each client. tests/statistical checks their distributions."""

import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import variate


@pytest.fixture(params=["sobol", "antithetic"])
def algorithm(request):
    return request.param


def test_server_gives_the_local_values_or_error(catalogue_entry, local, remote, algorithm):
    def draw_or_get_error(client):
        shape = catalogue_entry.get_example_shape(2**32, 5)
        options = {"window": np.s_[-101:], "seed": 1, "algorithm": algorithm}
        try:
            return getattr(client, catalogue_entry.name)(shape, **catalogue_entry.example, **options).tobytes()
        except variate.InvalidRequestError as error:
            return str(error)

    assert draw_or_get_error(remote) == draw_or_get_error(local)


def test_streamed_points_are_balanced_about_the_median(client, algorithm):
    points = client.uniform((2**15, 40), dtype="float64", seed=1, algorithm=algorithm)
    assert np.all((points[::2] < 0.5) != (points[1::2] < 0.5))


def test_value_depends_only_on_its_point_and_dimension(client, algorithm):
    options = {"seed": 1, "algorithm": algorithm}
    wide = client.normal((50, 300), **options)
    assert_array_equal(client.normal((9, 7), **options), wide[:9, :7])
    assert_array_equal(client.normal((9, 20, 14), **options).reshape(9, -1), wide[:9, :280])
    assert_array_equal(client.normal(50, **options), wide[:, 0])
    assert_array_equal(client.normal((2**32, 300), window=np.s_[7:50:3, 250:], **options), wide[7::3, 250:])


def test_row_ids_replace_the_point(client, algorithm):
    options = {"seed": 1, "algorithm": algorithm}
    paths = client.brownian((50, 6), **options)
    assert_array_equal(client.brownian((3, 6), row_ids=[41, 2, 7], **options), paths[[41, 2, 7]])
    assert_array_equal(client.brownian(6, **options), paths[0])


def test_each_key_has_its_own_sequence(client, algorithm):
    options = {"seed": 1, "algorithm": algorithm}
    for key, paths in zip("ab", client.brownian((2, 16, 6), keys=["a", "b"], **options), strict=True):
        assert_array_equal(paths, client.brownian((16, 6), path=[key], **options))


def test_manual_page(run_python):
    page = (Path(__file__).parents[2] / "docs/monte-carlo.md").read_text()
    price, standard_error = map(
        float, run_python("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))).split("+-")
    )
    assert price == pytest.approx(5.8369, abs=0.004)  # From 2^22 of SciPy's points.
    assert standard_error == 0.001
