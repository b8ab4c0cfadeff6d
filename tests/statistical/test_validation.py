"""A request gives its distribution or is rejected by name, and the documented ranges are accepted."""

import itertools
import re
from math import inf, nan

import ml_dtypes
import numpy as np
import pytest

import variate

from .fit import FLOATS, ExactDistribution
from .grid import FAMILIES
from .records import RECORDS

VALID = {name: record.typical for name, record in RECORDS.items()}
# One value for every parameter that a test varies.
FULL_PARAMETERS = VALID | {
    family[0].name: family[0].parameters for family in reversed(FAMILIES) if family[0].dtype.itemsize != 2
}


def assert_rejected(client, name, field, shape=(3, 2), **arguments):
    with pytest.raises(variate.InvalidRequestError, match=rf"^(\w+, )*{field}\b"):
        getattr(client, name)(shape, seed=1, **arguments)


@pytest.mark.parametrize(
    ("name", "field", "value"),
    [
        (name, field, value)
        for name, parameters in FULL_PARAMETERS.items()
        for field in parameters
        for value in (nan, inf, -inf)
        if not RECORDS[name].accepts_value(field, value)
    ],
)
def test_a_parameter_that_is_not_finite_is_rejected(local, name, field, value):
    valid = FULL_PARAMETERS[name][field]
    array = np.array(valid if np.ndim(valid) else np.full((3, 1), valid), float)
    array.flat[-1] = value
    for argument in [array] if np.ndim(valid) else [array, value]:
        assert_rejected(local, name, field, **FULL_PARAMETERS[name] | {field: argument})


@pytest.mark.parametrize(
    ("name", "field", "arguments"),
    [(name, *case) for name, record in RECORDS.items() for case in record.invalid],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_invalid_request_is_rejected_by_name(local, name, field, arguments):
    assert_rejected(local, name, field, **arguments)


@pytest.mark.parametrize("name", VALID)
def test_an_empty_tensor_has_the_requested_dtype(local, name):
    dtype = {"f": "bfloat16", "i": "int32", "b": "bool"}[getattr(local, name)((1, 2), **VALID[name]).dtype.kind]
    empty = getattr(local, name)((0, 2), dtype=dtype, **VALID[name])
    assert (empty.shape, empty.dtype) == ((0, 2), dtype)


def assert_in_support(client, name, dtype, **parameters):
    draws = getattr(client, name)(256, dtype=dtype, seed=2, **parameters)
    low, high = RECORDS[name].get_support(**parameters)
    if low == high:
        assert np.all(draws == np.array(low, dtype))
        return
    distribution = ExactDistribution(name, dtype, **parameters)
    to_python = float if distribution.is_float else int
    first = min(distribution.first, 0) if RECORDS[name].is_positive and 0 in parameters.values() else distribution.first
    assert to_python(first) <= to_python(draws.min()) <= to_python(draws.max()) <= to_python(distribution.last), (
        distribution
    )


@pytest.mark.parametrize("dtype", ["bfloat16", "float32", "float64"])
def test_the_documented_shapes_are_accepted(local, dtype):
    log_shapes = np.geomspace(1e-305, 1e18, 54) if dtype == "float64" else np.geomspace(1e-36, 1e9, 40)
    shapes = np.concatenate([[5e-324, 1e-310, 1e-100, 1e-40], log_shapes])
    assert np.all(local.gamma((9, len(shapes)), alpha=shapes, dtype=dtype, seed=3) > 0)
    assert np.all(np.isfinite(local.gamma((9, len(log_shapes)), alpha=log_shapes, log=True, dtype=dtype, seed=3)))
    assert np.all(local.chi_square((9, len(shapes)), df=shapes, dtype=dtype, seed=3) > 0)
    for narrow in (dtype, "float16") if dtype == "float32" else (dtype,):
        draws = local.beta((9, len(shapes), len(shapes)), a=shapes, b=shapes[:, None], dtype=narrow, seed=3)
        assert np.all((draws > 0) & (draws <= 1))
        assert np.all(local.dirichlet((9, len(shapes)), alpha=shapes, dtype=narrow, seed=3) > 0)


@pytest.mark.parametrize("dtype", FLOATS)
def test_any_interval_that_holds_a_value_is_accepted(local, dtype):
    info = ml_dtypes.finfo(dtype)
    for size, sign, scale in itertools.product(
        [0, info.smallest_subnormal, 1, 1000, info.max], [1, -1], [1e-9, 1, 1e9]
    ):
        value = sign * float(size)
        assert np.all(local.truncated_normal(64, scale=scale, low=value, high=value, dtype=dtype, seed=4) == value)
        assert_in_support(local, "truncated_normal", dtype, scale=scale, low=min(value, 0), high=max(value, 0))


MAGNITUDES = [0, 5e-324, 1e-300, 1e-45, 1e-30, 1e-7, 0.5, 1, 3, 65504, 1e9, 1e18, 3.4e38, 1e100, 1.797e308]
SIGNED = sorted({*MAGNITUDES, *(-size for size in MAGNITUDES)})
COUNTS = [0, 1, 127, 128, 2**31, 2**53 + 1, 2**62, 2**64]


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: repr(family[0]))
def test_extreme_parameters_are_rejected_by_name_or_stay_in_the_support(local, family):
    """NaN fails the comparison with the support too."""
    example, rng = family[0], np.random.default_rng(0)
    fields = [field for field in example.parameters if field != "log"]
    pools = [SIGNED if field in ("loc", "low", "high", "left", "right", "mu") else MAGNITUDES for field in fields]
    if example.name in ("integers", "binomial", "hypergeometric"):
        pools = [MAGNITUDES if field == "p" else COUNTS for field in fields]
    combinations = list(itertools.product(*pools))
    for index in rng.permutation(len(combinations))[:600]:
        parameters = example.parameters | dict(zip(fields, combinations[index], strict=True))
        try:
            assert_in_support(local, example.name, example.dtype, **parameters)
        except variate.InvalidRequestError as error:
            assert re.match(r"\w+", str(error))[0] in fields
