"""multivariate_normal with `cov` and with rectangular factors."""

import math
import re

import numpy as np
import pytest
from scipy import special

import variate

from .test_rows import assert_independent_uniforms


def compute_kernel(a, b):
    return np.exp(-0.5 * ((a[:, None] - b) / 0.2) ** 2)


def create_covariances(size):
    """Matrices as programs compute them. All but the first two are singular, or indefinite by rounding."""
    rng = np.random.default_rng(size)
    wide, narrow = rng.normal(size=(size, 2 * size)), rng.normal(size=(size, size // 3))
    units = np.outer(*[10 ** rng.uniform(-9, 9, size)] * 2)
    points = np.linspace(0, 1, size)
    kernel, observed = compute_kernel(points, points), points[:: max(size // 4, 2)]
    cross = compute_kernel(points, observed)
    return {
        "definite": wide @ wide.T,
        "inverse": np.linalg.inv(wide @ wide.T),
        "low rank": narrow @ narrow.T,
        "low rank in mixed units": narrow @ narrow.T * units,
        "low rank in float32": narrow.astype("f") @ narrow.astype("f").T,
        "huge": narrow @ narrow.T * 1e305,
        "tiny": narrow @ narrow.T * 1e-290,
        "few observations": np.cov(narrow + 1000),
        "centered": np.eye(size) - 1 / size,
        "kernel": kernel,
        "kernel in mixed units": kernel * units,
        "kernel in float32": kernel.astype("f"),
        "kernel in 10 decimals": kernel.round(10),
        "posterior": kernel - cross @ np.linalg.inv(compute_kernel(observed, observed)) @ cross.T,
    }


def factor_as_specified(cov):
    """The factorization of docs/v1.md, for an accepted matrix."""
    size, c = len(cov), (np.tril(cov) + np.tril(cov, -1).T).astype(float).tolist()
    with np.errstate(over="ignore"):
        relative = 2**-14 if np.array_equal(cov.astype("f"), cov) else 2**-24
    absolute = max(max(c[i][i] for i in range(size)) * 2**-36, 2**-1060)
    t = [math.fma(max(c[i][i], 0), relative, absolute) for i in range(size)]
    for is_in_order in (True, False):
        columns, taken, tried, v = [], set(), set(), [c[i][i] for i in range(size)]
        while len(columns) < size:
            noise = 2**-32 if is_in_order else size * 2**-50
            candidates = [i for i in range(size) if i not in tried and v[i] > max(c[i][i] * noise, 0)]
            if not candidates or (is_in_order and candidates[0] != len(columns)):
                break
            p = candidates[0] if is_in_order else max(candidates, key=lambda i: max(v[i] / t[i], 2**-1022))
            residuals = c[p]
            for column in columns:
                residuals = [math.fma(-x, column[p], s) for x, s in zip(column, residuals, strict=True)]
            column = [0 if i in taken else s / math.sqrt(v[p]) for i, s in enumerate(residuals)]
            tried.add(p)
            if all(x * x <= math.fma(t[i], 0.25, max(v[i], 0)) for i, x in enumerate(column)):
                columns.append(column)
                taken.add(p)
                v = [math.fma(-x, x, s) for x, s in zip(column, v, strict=True)]
        if len(columns) == size:
            break
    return np.array(columns + [[0] * size] * (size - len(columns))).T


def draw_rows(local, row_count, size, **parameters):
    return local.multivariate_normal((row_count, size), **parameters, dtype="float64", seed=1)


@pytest.mark.parametrize("size", [7, 50])
@pytest.mark.parametrize("name", create_covariances(7))
def test_cov_is_factored_as_specified_and_accurately(local, name, size):
    cov = create_covariances(size)[name]
    factor = factor_as_specified(cov)
    assert np.array_equal(draw_rows(local, 99, size, cov=cov), draw_rows(local, 99, size, factor=factor))
    variances = np.diag(cov).astype(float) if name != "posterior" else np.full(size, cov.max())
    tolerance = 1e-5 if "float32" in name else 1e-8 if "decimals" in name else 1e-11
    assert np.all(abs(factor @ factor.T - cov) <= tolerance * np.outer(np.sqrt(variances), np.sqrt(variances)))


def test_cov_is_factored_alike_alone_and_among_others(local):
    covs = np.array([*create_covariances(7).values()] * 3)
    factors = [factor_as_specified(cov) for cov in covs]
    assert np.array_equal(draw_rows(local, len(covs), 7, cov=covs), draw_rows(local, len(covs), 7, factor=factors))


def test_definite_cov_gives_its_cholesky_factor(local):
    cov = create_covariances(40)["definite"]
    assert np.allclose(
        draw_rows(local, 9, 40, cov=cov), draw_rows(local, 9, 40, factor=np.linalg.cholesky(cov)), 0, 1e-12
    )


def test_singular_cov_keeps_draws_in_its_subspace(local):
    cov = np.zeros((5, 5))
    cov[:3, :3] = 0.3 * np.outer([1, 1, -1], [1, 1, -1])
    cov[4, 4] = 1e-200
    draws = draw_rows(local, 1 << 16, 5, loc=[0, 0, 0, 7, 0], cov=cov)
    assert np.all((draws[:, 0] == draws[:, 1]) & (draws[:, 0] == -draws[:, 2]) & (draws[:, 3] == 7))
    assert_independent_uniforms(special.ndtr(draws[:, [0, 4]] / [0.3**0.5, 1e-100]))
    assert not draw_rows(local, 9, 2, cov=np.zeros((2, 2))).any()


@pytest.mark.parametrize("size", [3, 24])
def test_each_row_uses_its_own_cov(local, size):
    roots = np.random.default_rng(0).normal(size=(4, size, 2 * size))
    cov = roots @ roots.mT
    draws = local.multivariate_normal((100_000 // size, 4, size), cov=cov, seed=2)
    white = np.einsum("fij,rfj->rfi", np.linalg.inv(np.linalg.cholesky(cov)), draws)
    assert_independent_uniforms(special.ndtr(white.reshape(-1, size)))


@pytest.mark.parametrize("factor_shape", [(), (21,), (3, 1), (3, 21)], ids=str)
@pytest.mark.parametrize(("size", "term_count"), [(1, 1), (2, 2), (3, 1), (2, 5), (17, 40), (100, 3), (3, 1100)])
def test_any_factor_multiplies_the_same_normals(local, size, term_count, factor_shape):
    factor = np.random.default_rng(0).normal(size=(*factor_shape, size, term_count))
    normals = draw_rows(local, 63, term_count, factor=np.eye(term_count, dtype="int8")).reshape(3, 21, term_count, 1)
    draws = local.multivariate_normal((3, 21, size), factor=factor, dtype="float64", seed=1)
    assert np.allclose(draws, (factor @ normals)[..., 0], 0, 1e-11)


@pytest.mark.parametrize(
    ("cov", "message"),
    [
        ([[1, 0.5], [0.4, 1]], "cov[1, 0] = 0.4: the matrix must be symmetric, but cov[0, 1] = 0.5"),
        ([[1, 2], [2, 1]], "cov[1, 0] = 2: the matrix must be positive semi-definite"),
        ([[1, 1.000001], [1.000001, 1]], "cov[1, 0] = 1.000001: "),
        ([[1e-30, 2e-30], [2e-30, 1e-30]], "cov[1, 0] = 2e-30: "),
        ([[1, 0], [0, -1e-9]], "cov[1, 1] = -1e-09: "),
        ([[0, 0.001], [0.001, 1]], "cov[1, 0] = 0.001: "),
        ([[1, 1e308], [1e308, 1]], "cov[1, 0] = 1e+308: "),
        ([[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]], "cov[2, 1] = 0.9: "),
        ([[1e6, 0, 0], [0, 0.01, 0.011], [0, 0.011, 0.01]], "cov[2, 1] = 0.011: "),
        ([np.eye(2), [[1, 0], [0, -1]]], "cov[1, 1, 1] = -1: "),
        ([[1, math.nan], [0, 1]], "cov[0, 1] = nan: must be finite"),
    ],
)
def test_invalid_cov_is_rejected_with_its_entry(local, cov, message):
    with pytest.raises(variate.InvalidRequestError, match=re.escape(message)):
        draw_rows(local, 2, np.shape(cov)[-1], cov=cov)
