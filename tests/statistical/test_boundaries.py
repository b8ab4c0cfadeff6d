"""A boundary parameter value gives the limiting distribution. Limits that are not constants are in the grids."""

import ml_dtypes
import numpy as np
import pytest

from .fit import FLOATS
from .grid import ELEMENTWISE_RECORDS
from .p_values import assert_frequency

SIZE = 4096


@pytest.mark.parametrize(
    ("record", "dtype"),
    [
        pytest.param(record, dtype, id=f"{record.name}-{dtype}")
        for record in ELEMENTWISE_RECORDS
        for dtype in record.dtypes
        if record.limits
    ],
)
def test_boundary_value_gives_the_constant(local, record, dtype):
    for overrides, constant in record.limits:
        draws = getattr(local, record.name)(SIZE, dtype=dtype, seed=1, **record.typical | overrides)
        assert np.all(draws == np.array(constant, dtype)), overrides


@pytest.mark.parametrize("record", [record for record in ELEMENTWISE_RECORDS if record.limits], ids=lambda r: r.name)
def test_boundary_value_in_an_array_affects_only_its_element(local, record):
    draw = getattr(local, record.name)
    for overrides, constant in record.limits:
        ordinary = {name: record.grids[0][record.dtypes[0]][0][name] for name in overrides} | record.typical
        arrays = {name: [ordinary[name], value] for name, value in overrides.items()}
        for dtype in record.dtypes[-2:]:
            draws = draw((SIZE, 2), dtype=dtype, seed=2, **ordinary | arrays)
            assert np.array_equal(draws[:, 0], draw((SIZE, 2), dtype=dtype, seed=2, **ordinary)[:, 0]), overrides
            assert np.all(draws[:, 1] == np.array(constant, dtype)), overrides


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [5e-324, 1e-310, 5e-306, 1e-100, 1e-40, 5e-36])
def test_tiny_shapes_give_two_points_in_their_ratio(local, dtype, shape):
    smallest = ml_dtypes.finfo(dtype).smallest_subnormal
    beta = local.beta(1 << 16, a=shape, b=3 * shape, dtype=dtype, seed=3)
    dirichlet = local.dirichlet((1 << 16, 3), alpha=[shape, 0, 3 * shape], dtype=dtype, seed=3)
    assert np.all(dirichlet[:, 1] == 0)
    for draws in (beta, dirichlet[:, 0]):
        assert np.all((draws == 1) | (draws == smallest))
        assert_frequency(draws == 1, 0.25)
