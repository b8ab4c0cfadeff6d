"""variate.Generator's methods, against NumPy's and against the requests that docs/numpy.md specifies."""

import copy
import hashlib
import inspect
import itertools
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from generator_calls import CALLS, DISTRIBUTIONS, MULTIVARIATE, UNIVARIATE
from numpy.testing import assert_array_equal
from scipy import stats

import variate

METHODS = [name for name, value in vars(np.random.Generator).items() if callable(value) and name[0] != "_"]
DIGESTS = dict(
    line.rsplit(" ", 1) for line in Path(__file__).with_name("generator_digests.txt").read_text().splitlines()
)


def describe_outcome(call, rng):
    """Returns what must not differ from NumPy: the result's type, dtype and shape, or the exception's type."""
    try:
        with warnings.catch_warnings(action="ignore"):
            result = call(rng)
    except Exception as error:
        return next(base for base in type(error).__mro__ if base.__module__ == "builtins")
    return type(result), getattr(result, "dtype", None), np.shape(result)


def assert_same_outcome(method, *arguments, **options):
    def call(rng):
        return getattr(rng, method)(*arguments, **options)

    actual, expected = describe_outcome(call, variate.Generator(1)), describe_outcome(call, np.random.default_rng(1))
    assert actual == expected, (method, arguments, options)


@pytest.mark.parametrize("name", METHODS)
def test_overrides_each_method_with_numpys_signature(name):
    def list_parameters(method):
        return [(p.name, p.kind, p.default) for p in inspect.signature(method).parameters.values()]

    assert list_parameters(vars(variate.Generator)[name]) == list_parameters(getattr(np.random.Generator, name))
    assert name == "spawn" or name in CALLS


@pytest.mark.parametrize("name", CALLS)
def test_values_are_frozen(name):
    rng = variate.Generator(2027)
    values = np.stack([CALLS[name](rng) for _ in range(2)])
    assert hashlib.sha256(values.tobytes()).hexdigest()[:32] == DIGESTS[name]


@pytest.mark.parametrize("name", CALLS)
def test_remote_client_gives_the_same_values(name, remote):
    in_process, served = variate.Generator(5), variate.Generator(5, client=remote)
    result = CALLS[name](served)
    assert_array_equal(result, CALLS[name](in_process), strict=True)
    assert result.flags.writeable or name == "bytes"
    assert served.bit_generator.state == in_process.bit_generator.state
    if name in DISTRIBUTIONS:
        actual, expected = (getattr(rng, name)(*DISTRIBUTIONS[name]) for rng in (served, in_process))
        assert type(actual) is type(expected)
        assert_array_equal(actual, expected)


def test_calls_make_the_specified_requests(local):
    rng = variate.Generator(42)
    weights = [0.25, 0.25, 0.5]
    results = [
        rng.lognormal(1, 2, (3, 4)),
        rng.standard_gamma([1, 2], dtype=np.float32),
        rng.integers(3, 9, 20, np.int8, endpoint=True),
        rng.choice(7, 20),
        rng.choice(7, 5, replace=False),
        rng.choice(3, (4, 5), p=weights),
        rng.multinomial(9, weights, 2),
        np.frombuffer(rng.bytes(12), np.uint32),
    ]
    requests = [
        ("lognormal", (3, 4), {"loc": 1, "scale": 2, "dtype": "float64"}),
        ("gamma", 2, {"alpha": [1, 2], "dtype": "float32"}),
        ("integers", 20, {"low": 3, "high": 10, "dtype": "int8"}),
        ("integers", 20, {"high": 7}),
        ("permutation", 5, {"n": 7}),
        ("multinomial", 20, {"weights": weights, "replacement": True}),
        ("multinomial_counts", (2, 3), {"n": 9, "weights": weights}),
        ("integers", 3, {"high": 2**32, "dtype": "uint32"}),
    ]
    for index, (result, (name, shape, options)) in enumerate(zip(results, requests, strict=True)):
        expected = getattr(local, name)(shape, seed=42, path=[index], **options)
        assert_array_equal(result.ravel(), expected.ravel(), strict=True)


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_distribution_matches_numpys(name):
    actual, expected = (
        getattr(rng, name)(*DISTRIBUTIONS[name], size=20_000).reshape(20_000, -1)
        for rng in (variate.Generator(3), np.random.default_rng(3))
    )
    assert stats.ks_2samp(actual, expected, method="asymp").pvalue.min() > 1e-4


@pytest.mark.parametrize("name", UNIVARIATE)
def test_scalars_and_arrays_give_the_same_values(name):
    def draw(*arguments, **options):
        return getattr(variate.Generator(1), name)(*arguments, **options)

    arguments = UNIVARIATE[name]
    expected = draw(*arguments, size=(3, 4))
    assert draw(*arguments) == expected[0, 0]
    repeated, sized = variate.Generator(1), variate.Generator(1)
    for _ in range(80):
        assert getattr(repeated, name)(*arguments) == getattr(sized, name)(*arguments, size=1)
    for expand in (np.array, lambda x: [x] * 4, lambda x: np.full((3, 4), x), lambda x: np.full((4, 3), x).T):
        assert_array_equal(draw(*map(expand, arguments), size=(3, 4)), expected, strict=True)


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_sizes_behave_as_in_numpy(name):
    for size in [None, (), 0, 1, (2, 0), [2, 3], np.int8(2), np.array([2, 1]), -1, (2, -1), 2.0, "2"]:
        assert_same_outcome(name, *DISTRIBUTIONS[name], size=size)


@pytest.mark.parametrize("name", UNIVARIATE)
def test_parameters_behave_as_in_numpy(name):
    for position, valid in enumerate(UNIVARIATE[name]):
        values = [0, -1, 0.0, -0.0, True, np.float32(valid), np.array(valid), np.array([valid]), [[valid], [0]]]
        values += [np.array([-0.0]), np.array([valid], np.float32), pd.Series([valid]), np.zeros(0, int)]
        values += [1j, np.array([1j]), "x"] * (name != "integers")
        for value in values:
            arguments = list(UNIVARIATE[name])
            arguments[position] = value
            assert_same_outcome(name, *arguments)


def test_shapes_broadcast_as_in_numpy():
    shapes = [(), (1,), (3,), (0,), (1, 3), (2, 1), (1, 1, 1)]
    for first, second, size in itertools.product(shapes, shapes, [None, *shapes]):
        assert_same_outcome("normal", np.ones(first), np.ones(second), size)


def test_integers_behaves_as_in_numpy():
    bounds = [(5,), (0,), (1e3,), (-2.5, 2.5), ([1.5], [3.5]), (0, 256), ([0], [255]), (np.int8(1), np.uint64(2))]
    bounds += [([[0], [1]], [2, 3]), ([0, 1], [2, 3, 4]), (0, 2**63), (-1, [2**63 - 1]), ([], []), (True,), (None,)]
    dtypes = [np.int64, int, bool, np.bool, "u1", np.uint64, float]
    for arguments, dtype, endpoint in itertools.product(bounds, dtypes, [False, True]):
        assert_same_outcome("integers", *arguments, dtype=dtype, endpoint=endpoint)


@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.uint64])
def test_integers_includes_the_dtypes_largest_value(dtype):
    info = np.iinfo(dtype)
    lows, highs = [info.min, info.max - 1, info.max, info.min], [info.max, info.max, info.max, info.min + 2]
    values = variate.Generator(1).integers(lows, highs, (50, 4), dtype, endpoint=True)
    for column, (low, high) in enumerate(zip(lows, highs, strict=True)):
        expected = variate.Generator(1).integers(low, high, (50, 4), dtype, endpoint=True)
        assert_array_equal(values[:, column], expected[:, column], strict=True)


def test_choice_behaves_as_in_numpy():
    populations = [
        3,
        0,
        -1,
        2.0,
        "abc",
        [],
        ["a", "b", "c"],
        [None] * 3,
        range(5, -1, -2),
        np.eye(3),
        np.eye(4)[1:, 1:],
    ]
    probabilities = [None, [0.2, 0.8, 0], [0.5, 0.6, 0], [1.5, -0.5, 0], np.float32([0.1, 0.2, 0.7]), [1.0]]
    for a, size, replace, p in itertools.product(
        populations, [None, (), 0, 2, (1, 3), 4], [True, False], probabilities
    ):
        assert_same_outcome("choice", a, size, replace, p)
    for axis in [-3, -1, 1, 2]:
        assert_same_outcome("choice", np.ones((2, 5))[:, ::2], 4, axis=axis)


@pytest.mark.parametrize("p", [None, [0.1, 0.2, 0.3, 0.4]])
def test_choice_without_replacement_draws_successively(p):
    rng, weights = variate.Generator(1), p or [0.25] * 4
    pairs = [tuple(rng.choice(4, 2, replace=False, p=p)) for _ in range(3000)]
    orders = list(itertools.permutations(range(4), 2))
    expected = [len(pairs) * weights[i] * weights[j] / (1 - weights[i]) for i, j in orders]
    assert stats.chisquare([pairs.count(order) for order in orders], expected).pvalue > 1e-4


def test_choice_never_copies_the_population():
    rng = variate.Generator(1)
    assert rng.choice(np.broadcast_to(7, 10**15), 3, replace=False).tolist() == [7, 7, 7]
    assert_array_equal(rng.choice(range(1, 10**18, 5), 9, replace=False) % 5, 1)


@pytest.mark.parametrize("name", MULTIVARIATE)
def test_empty_vectors_behave_as_in_numpy(name):
    arguments = {"dirichlet": ([],), "multinomial": (0, []), "multivariate_hypergeometric": ([], 0)}
    for size in [None, 2]:
        assert_same_outcome(name, *arguments.get(name, ([], [[]])), size=size)


def test_multinomial_gives_the_remainder_to_the_last_category():
    rng = variate.Generator(1)
    counts = rng.multinomial(10**12, [[0.25, 0.25, 0.0], [0.25, 0.5, 0.9]])
    np.testing.assert_allclose(counts / 10**12, [[0.25, 0.25, 0.5], [0.25, 0.5, 0.25]], rtol=1e-4)
    # Rounding leaves a remainder of 1e-16, which must not reach a category of probability 0.
    assert not rng.multinomial(10**18, [1 / 3, 1 / 3, 1 / 3, 0], 10)[:, 3].any()


def test_multivariate_normal_accepts_only_a_covariance_within_tol():
    rng, cov = variate.Generator(1), [[1, 1 + 1e-9], [1 + 2e-9, 1]]
    np.testing.assert_allclose(np.cov(rng.multivariate_normal([0, 0], cov, 20_000).T), cov, atol=0.05)
    for check_valid in ["warn", "raise", "ignore"]:
        with pytest.raises(ValueError, match=r"cov\[.*tol = 1e-08"):
            rng.multivariate_normal([0, 0], [[1, 2], [2, 1]], check_valid=check_valid)
    with pytest.raises(np.linalg.LinAlgError):
        rng.multivariate_normal([0, 0], [[1, 2], [2, 1]], method="cholesky")


def test_out_gets_the_same_values_in_any_layout(client):
    expected = variate.Generator(1).standard_gamma(np.full((3, 4), 2.0))
    for out in [np.empty((3, 4)), np.empty((3, 4), order="F")]:
        assert variate.Generator(1, client=client).standard_gamma(2.0, out=out) is out
        assert_array_equal(out, expected)
    shapes = np.full((3, 4), 2.0)
    assert_array_equal(variate.Generator(1, client=client).standard_gamma(shapes, out=shapes), expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda rng: rng.poisson([1, -2]), r"^lam\[1\] = -2: "),
        (lambda rng: rng.lognormal(0, -1), r"^sigma = -1.0: must not be negative"),
        (lambda rng: rng.gamma([[1, 2], [3, np.nan]]), r"^shape\[1, 1\] = nan: "),
        (lambda rng: rng.normal(np.ma.masked_equal([1.0, 2.0], 2)), r"^loc = .*must have no masked elements"),
        (lambda rng: rng.choice(2, p=[0.5, 0.25]), r"^p = \[0.5, 0.25\]: must sum to 1, got 0.75"),
        (lambda rng: rng.integers([1, 7], 5), r"^high\[1\] = 5: the range from low = 7 is empty"),
    ],
)
def test_errors_name_numpys_parameter_and_leave_the_state(call, message, client):
    rng = variate.Generator(1, client=client)
    with pytest.raises(variate.InvalidRequestError, match=message):
        call(rng)
    assert rng.random() == variate.Generator(1).random()


def test_scipy_distributions_use_the_methods():
    assert_array_equal(stats.norm.rvs(size=9, random_state=variate.Generator(1)), variate.Generator(1).normal(size=9))
    for distribution in [stats.truncnorm(-1, 2), stats.ncf(5, 9, 2), stats.skewnorm(3), stats.vonmises(2)]:
        assert stats.kstest(distribution.rvs(2000, variate.Generator(1)), distribution.cdf).pvalue > 1e-4


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: stats.multivariate_normal([0, 1], [[2, 1], [1, 2]]).rvs(5, random_state=rng),
        lambda rng: stats.wishart(3, np.eye(2)).rvs(random_state=rng),
        lambda rng: stats.bootstrap([np.arange(9.0)], np.mean, n_resamples=50, rng=rng).bootstrap_distribution,
        lambda rng: stats.nchypergeom_fisher(90, 40, 30, 2).rvs(20, random_state=rng),
        lambda rng: stats.qmc.Sobol(3, rng=rng).random(8),
        lambda rng: stats.qmc.LatinHypercube(3, rng=rng).random(8),
        lambda rng: pd.Series(range(100)).sample(10, random_state=rng).to_numpy(),
        lambda rng: pd.DataFrame({"w": range(50)}).sample(9, weights="w", replace=True, random_state=rng).to_numpy(),
    ],
)
def test_scipy_and_pandas_are_reproducible_from_a_seed_or_a_copy(draw):
    rng = variate.Generator(1)
    first = draw(rng)
    assert_array_equal(first, draw(variate.Generator(1)))
    assert not np.array_equal(first, draw(variate.Generator(2)))
    snapshot = copy.copy(rng)
    second = draw(rng)
    assert not np.array_equal(first, second)
    assert_array_equal(second, draw(snapshot))
