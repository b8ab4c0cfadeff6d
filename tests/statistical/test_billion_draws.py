"""A billion draws of each method against its exact CDF, with tail cells down to a probability of 1e-7."""

import numpy as np
import pytest

import variate

from .fit import ExactDistribution, Histogram
from .grid import LONG_RUN_CASES
from .p_values import SIGNIFICANCE_LEVEL, compute_counts_p_value

pytestmark = pytest.mark.slow

BILLION = 10**9
TAIL = 10 ** np.arange(-7, -2, 0.5)
LEVELS = [*TAIL, *np.arange(1, 100) / 100, *(1 - TAIL)]


def check_p_value(label, p_value):
    print(f"{label}: p = {p_value:.3g}")
    assert p_value > SIGNIFICANCE_LEVEL


def compute_chunks_p_value(distribution, chunks):
    histogram = Histogram(distribution, map(distribution.quantile, LEVELS))
    for chunk in chunks:
        histogram.add(chunk)
    return histogram.p_value()


@pytest.mark.parametrize("distribution", LONG_RUN_CASES, ids=repr)
def test_an_element_sampler(local, distribution):
    check_p_value(
        distribution,
        compute_chunks_p_value(distribution, local.chunks(distribution.draw(variate.request, BILLION, seed=0))),
    )


@pytest.mark.parametrize(
    ("name", "parameters", "margin"),
    [
        ("dirichlet", {"alpha": [0.5] * 2}, ExactDistribution("beta", "float32", a=0.5, b=0.5)),
        ("multivariate_normal", {"factor": [[1, 0], [0.6, 0.8]]}, ExactDistribution("normal", "float32")),
    ],
    ids=["dirichlet", "multivariate_normal"],
)
def test_the_last_column_of_a_row_sampler(local, name, parameters, margin):
    request = getattr(variate.request, name)((BILLION // 2, 2), seed=0, window=np.s_[:, 1], **parameters)
    check_p_value(name, compute_chunks_p_value(margin, local.chunks(request)))


@pytest.mark.parametrize(("replacement", "shape"), [(True, BILLION), (False, (BILLION // 10, 1))])
def test_multinomial(local, replacement, shape):
    weights = np.array([1e-7, 0.6, 0, 1e-5, 0.4, 1e-3])
    request = variate.request.multinomial(shape, weights=weights, replacement=replacement, seed=0)
    counts = sum(np.bincount(chunk, minlength=len(weights)) for chunk in local.chunks(request))
    check_p_value(f"multinomial, replacement={replacement}", compute_counts_p_value(counts, weights / weights.sum()))
