"""Every element sampler against its exact distribution, with scalar and with array parameters."""

import numpy as np
import pytest
from scipy import special, stats

from .fit import DRAWS, ExactDistribution, assert_fits, compute_sample_p_value
from .grid import FAMILIES, FLOAT_RECORDS, GRID_CASES, LONG_RUN_CASES
from .p_values import SIGNIFICANCE_LEVEL, assert_uniform


@pytest.mark.parametrize("distribution", GRID_CASES, ids=repr)
def test_draws_fit_the_exact_distribution(local, distribution):
    assert_fits(local, distribution)


@pytest.mark.parametrize("algorithm", ["aes"])
@pytest.mark.parametrize("distribution", LONG_RUN_CASES, ids=repr)
def test_each_method_fits_under_aes(local, distribution):
    assert_fits(local, distribution, DRAWS // 4)


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: repr(family[0]))
def test_an_array_of_the_full_grid_gives_the_same_draws(local, family):
    """Adjacent elements take different methods, and each must still be the draw that was fitted."""
    first, shape = family[0], (2048, len(family))
    arrays = {
        key: np.array([distribution.parameters[key] for distribution in family])
        for key in first.parameters
        if key != "log"
    }
    if first.name == "integers":
        arrays["high"] = np.array([distribution.parameters["high"] for distribution in family], np.uint64)
    mixed = getattr(local, first.name)(shape, dtype=first.dtype, seed=1, **first.parameters | arrays)
    for column, distribution in enumerate(family):
        assert mixed[:, column].tobytes() == distribution.draw(local, shape, seed=1)[:, column].tobytes(), distribution


def draw_log_uniform(rng, low, high):
    return np.exp(rng.uniform(np.log(low), np.log(high), 1 << 17))


def make_truncation_bounds(rng):
    low = rng.uniform(-5, 4, 1 << 17)
    return {"low": low, "high": low + draw_log_uniform(rng, 0.05, 10)}


def truncated_cdf(x, low, high):
    return (special.ndtr(x) - special.ndtr(low)) / (special.ndtr(high) - special.ndtr(low))


def make_binomial_parameters(rng):
    return {"n": draw_log_uniform(rng, 1, 1e4).astype(int), "p": rng.uniform(size=1 << 17)}


SWEEPS = {
    "truncated_normal": (make_truncation_bounds, truncated_cdf),
    "gamma": (lambda rng: {"alpha": draw_log_uniform(rng, 0.2, 1e4)}, lambda x, alpha: special.gammainc(alpha, x)),
    "beta": (lambda rng: {"a": draw_log_uniform(rng, 0.2, 100), "b": draw_log_uniform(rng, 1, 100)}, stats.beta.cdf),
    "student_t": (lambda rng: {"df": draw_log_uniform(rng, 0.4, 100)}, stats.t.cdf),
    "geometric": (lambda rng: {"p": draw_log_uniform(rng, 1e-15, 1)}, stats.geom.cdf),
    "poisson": (lambda rng: {"rate": draw_log_uniform(rng, 0.1, 1e4)}, lambda x, rate: stats.poisson.cdf(x, rate)),
    "binomial": (make_binomial_parameters, stats.binom.cdf),
    "negative_binomial": (
        lambda rng: {"n": draw_log_uniform(rng, 0.1, 100), "p": draw_log_uniform(rng, 0.01, 1)},
        stats.nbinom.cdf,
    ),
    "wald": (
        lambda rng: {"mean": draw_log_uniform(rng, 0.01, 100), "scale": draw_log_uniform(rng, 0.01, 100)},
        lambda x, mean, scale: stats.invgauss.cdf(x, mean / scale, scale=scale),
    ),
    "von_mises": (
        lambda rng: {"mu": 0, "kappa": draw_log_uniform(rng, 0.01, 40)},
        lambda x, mu, kappa: stats.vonmises.cdf(x, kappa),
    ),
    "f": (
        lambda rng: {"dfnum": draw_log_uniform(rng, 0.5, 100), "dfden": draw_log_uniform(rng, 1, 100)},
        lambda x, dfnum, dfden: special.fdtr(dfnum, dfden, x),
    ),
    "noncentral_chi_square": (
        lambda rng: {"df": draw_log_uniform(rng, 0.4, 10), "nonc": draw_log_uniform(rng, 0.01, 100)},
        lambda x, df, nonc: special.chndtr(x, df, nonc),
    ),
    "zipf": (
        lambda rng: {"a": draw_log_uniform(rng, 1.7, 10)},
        lambda x, a: 1 - special.zeta(a, x + 1) / special.zeta(a),
    ),
}


@pytest.mark.parametrize("name", SWEEPS)
def test_a_different_parameter_for_every_element_fits(local, name):
    rng = np.random.default_rng(0)
    make, cdf = SWEEPS[name]
    parameters = make(rng)
    draws = getattr(local, name)(1 << 17, seed=2, **parameters)
    levels = cdf(draws.astype(float), **parameters)
    if draws.dtype.kind == "i":
        levels -= rng.uniform(size=len(draws)) * (levels - cdf(draws - 1, **parameters))
    assert_uniform(levels)


@pytest.mark.parametrize("record", FLOAT_RECORDS, ids=lambda record: record.name)
def test_a_scale_off_by_one_percent_is_detected(local, record):
    distribution = ExactDistribution(record.name, "float32", **record.typical)
    draws = distribution.draw(local, DRAWS * 8, seed=3)
    assert compute_sample_p_value(distribution, draws) > SIGNIFICANCE_LEVEL
    assert compute_sample_p_value(distribution, draws * np.float32(0.99)) < SIGNIFICANCE_LEVEL


@pytest.mark.parametrize(
    ("name", "parameters", "wrong"),
    [
        ("poisson", {"rate": 4}, {"rate": 4.04}),
        ("poisson", {"rate": 1e16}, {"rate": 1e16 + 3e6}),
        ("binomial", {"n": 100, "p": 0.3}, {"p": 0.303}),
        ("negative_binomial", {"n": 5, "p": 0.4}, {"p": 0.404}),
        ("geometric", {"p": 0.8}, {"p": 0.808}),
        ("integers", {"low": 0, "high": 100}, {"high": 99}),
        ("zipf", {"a": 2}, {"a": 2.02}),
        ("logseries", {"p": 0.6}, {"p": 0.606}),
        ("hypergeometric", {"ngood": 300, "nbad": 700, "nsample": 100}, {"ngood": 303}),
    ],
)
def test_a_count_with_a_slightly_wrong_parameter_is_detected(local, name, parameters, wrong):
    draws = ExactDistribution(name, "int64", **parameters | wrong).draw(local, DRAWS, seed=4)
    assert compute_sample_p_value(ExactDistribution(name, "int64", **parameters), draws) < SIGNIFICANCE_LEVEL
