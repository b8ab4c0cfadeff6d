"""The engine gives the bytes that docs/v1.md specifies."""

import re
from pathlib import Path

import numpy as np
import pytest
import reference_v1 as reference

import variate

local = variate.local()
SEEDS = [(42, ()), (-1, ("layer", 2**64 - 1)), ("é", (-3,)), ((2**63, -2), ("",))]
LAST_WINDOW_START = 2**60 - 150


@pytest.fixture(params=SEEDS)
def compare(request):
    """Checks the first and the last elements of the largest tensor."""
    seed, path = request.param

    def check(name, dtype, precision, *parameters):
        stream = reference.Stream(name, precision, seed, path)
        names = ("loc", "scale") if name == "normal" else ("low", "high")
        for start in (0, LAST_WINDOW_START):
            window = np.s_[start : start + 150]
            keywords = dict(zip(names, parameters, strict=True))
            actual = getattr(local, name)(2**60, **keywords, seed=seed, path=path, dtype=dtype, window=window)
            arguments = (precision, *parameters) if precision else parameters
            expected = [getattr(reference, name)(stream, i, *arguments) for i in range(start, start + 150)]
            assert actual.tobytes() == np.array(expected, dtype).tobytes()

    return check


@pytest.mark.parametrize("bounds", [(1, 7), (-(2**31), 2**30), (0, 2**32), (-1, 2**32), (-(2**63), 2**62)])
def test_integers(compare, bounds):
    compare("integers", "int64", 0, *bounds)


@pytest.mark.parametrize("width", [32, 64])
@pytest.mark.parametrize("bounds", [(0, 1), (-0.3, 1.7), (1000.1, 1000.2)])
def test_uniform(compare, width, bounds):
    compare("uniform", f"float{width}", width, *bounds)


@pytest.mark.parametrize("width", [32, 64])
@pytest.mark.parametrize("parameters", [(0, 1), (100.1, 0.02)])
def test_normal(compare, width, parameters):
    compare("normal", f"float{width}", width, *parameters)


@pytest.mark.parametrize("width", [32, 64])
def test_normal_from_the_body_to_the_far_tail(width):
    actual = local.normal(2**22, seed=1, dtype=f"float{width}")
    by_descending_magnitude = np.argsort(-abs(actual))
    indices = by_descending_magnitude[np.unique(np.geomspace(1, actual.size, 300).astype(int) - 1)].tolist()
    stream = reference.Stream("normal", width, 1)
    assert actual[indices].tolist() == [reference.normal(stream, i, width, 0, 1) for i in indices]


def test_specification_lists_every_fitted_constant():
    source = (Path(__file__).parents[2] / "core/math/polynomials.h").read_text()
    code = re.sub(r"//.*|x - [\d.]+", "", source)
    in_source = [float(number) for number in re.findall(r"-?\d+\.\d+(?:e-\d+)?", code)]
    assert [number for numbers in reference.CONSTANTS.values() for number in numbers] == in_source
