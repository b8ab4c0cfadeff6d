"""The methods whose draws are vectors."""

import operator
from typing import Any

import numpy as np

from .._errors import InvalidRequestError, make_error
from .._types import Array
from .arguments import (
    FLOAT64,
    INT64,
    convert_array,
    convert_counts,
    convert_size,
    make_element_error,
    make_type_error,
    resolve_shape,
)
from .sampler import Kind, Method, Parameter, Sampler

_DIRICHLET = Method("dirichlet", (Parameter("alpha", Kind.CONVERTED),))
_NORMAL = Method("multivariate_normal", (Parameter("loc", Kind.CONVERTED, "mean"), Parameter("cov", Kind.CONVERTED)))
_MULTINOMIAL = Method(
    "multinomial_counts", (Parameter("n", Kind.CONVERTED), Parameter("weights", Kind.CONVERTED, "pvals")), INT64
)
_HYPERGEOMETRIC = Method(
    "multivariate_hypergeometric", (Parameter("colors", Kind.CONVERTED), Parameter("nsample", Kind.CONVERTED)), INT64
)
MAX_HYPERGEOMETRIC_COUNT = 10**9 - 1
_MAX_COLOR_SUMS = {"marginals": MAX_HYPERGEOMETRIC_COUNT, "count": 2**60 - 1}
_PVALS_TOLERANCE = 1e-12
_MAX_PYTHON_SUM_SIZE = 100  # Up to this size, Python's `sum` takes less time than NumPy's.


def _make_shape(size: Any, row_length: int) -> tuple[int, ...]:
    return (row_length,) if size is None else (*convert_size(size), row_length)


def draw_dirichlet(sampler: Sampler, alpha: Any, size: Any) -> Any:
    row_length = len(alpha)
    alpha = convert_array("alpha", alpha, FLOAT64)
    if alpha.ndim != 1:
        raise make_error("alpha", alpha, "must have one axis")
    if row_length == 0:  # The engine requires a component.
        return sampler.draw(_DIRICHLET, _make_shape(size, 1), None, np.ones(1))[..., :0]
    return sampler.draw(_DIRICHLET, _make_shape(size, row_length), None, alpha)


def draw_multivariate_normal(
    sampler: Sampler, mean: Any, cov: Any, size: Any, check_valid: str, tol: float, method: str
) -> Any:
    if method not in ("svd", "eigh", "cholesky"):
        raise make_error("method", method, "must be 'svd', 'eigh' or 'cholesky'")
    if check_valid not in ("warn", "raise", "ignore"):
        raise make_error("check_valid", check_valid, "must be 'warn', 'raise' or 'ignore'")
    mean, cov = _convert_moment("mean", mean), _convert_moment("cov", cov)
    if mean.ndim != 1:
        raise make_error("mean", mean, "must have one axis")
    if cov.shape != mean.shape * 2:
        raise make_error("cov", cov, f"must have the shape {mean.shape * 2}, given the length of mean")
    shape = _make_shape(size, len(mean))
    try:
        return sampler.draw(_NORMAL, shape, None, mean, cov)
    except InvalidRequestError as error:
        if not str(error).startswith("cov"):
            raise
        rejection = error
    # The engine allows only for its own rounding, and `tol` for that of the caller's estimate.
    with np.errstate(all="ignore"):
        margin = tol * np.abs(cov.diagonal()).max()
        is_symmetric = np.all(np.abs(cov - cov.T) <= margin)
        adjusted = cov / 2 + cov.T / 2 + np.diag(np.full(len(mean), margin))
    try:
        if is_symmetric:
            return sampler.draw(_NORMAL, shape, None, mean, np.ascontiguousarray(adjusted))
    except InvalidRequestError:
        pass
    raise (np.linalg.LinAlgError if method == "cholesky" else InvalidRequestError)(
        f"{rejection}, to within tol = {tol}"
    )


def _convert_moment(name: str, value: Any) -> Array:
    values = convert_array(name, value)
    if values.dtype.kind == "c":
        raise make_type_error(name, values, "must not be complex")
    return values.astype(FLOAT64, copy=False)


def draw_multinomial(sampler: Sampler, n: Any, pvals: Any, size: Any) -> Any:
    n, weights = convert_counts("n", n), convert_array("pvals", pvals, FLOAT64)
    if weights.ndim == 0 or weights.shape[-1] == 0:
        raise make_error("pvals", pvals, "must have a last axis of at least one category")
    if type(n) is int and weights.ndim == 1:
        shape = _make_shape(size, len(weights))
    else:
        shape = (*resolve_shape(size, {"n": np.shape(n), "the rows of pvals": weights.shape[:-1]}), weights.shape[-1])
    # These sums only skip work. They are far enough within the tolerance that their rounding decides nothing.
    if weights.ndim == 1 and weights.size <= _MAX_PYTHON_SUM_SIZE:
        is_complete = abs(sum(weights.tolist()) - 1) < _PVALS_TOLERANCE / 2
    else:
        is_complete = np.all(np.abs(weights.sum(axis=-1) - 1) < _PVALS_TOLERANCE / 2)
    return sampler.draw(_MULTINOMIAL, shape, None, n, weights if is_complete else _assign_remainder(weights, pvals))


def _assign_remainder(weights: Array, pvals: Any) -> Array:
    """In each row that does not sum to 1, the last category takes the probability that the others leave."""
    if np.any(is_invalid := ~((weights >= 0) & (weights <= 1))):
        raise make_element_error("pvals", weights, is_invalid, "must be from 0 to 1")
    totals = weights[..., :-1].sum(axis=-1)
    if np.any(is_invalid := totals > 1 + _PVALS_TOLERANCE):
        condition = "must be at most 1"
        if isinstance(pvals, np.ndarray) and pvals.dtype != FLOAT64:
            condition += " after the pvals array is cast to 64-bit floating point; normalize it in float64"
        raise make_element_error("sum(pvals[..., :-1])", totals, is_invalid, condition)
    # Integer sums do not depend on NumPy's order of summation.
    remainders = (2**62 - (weights[..., :-1] * 2**62).astype(INT64).sum(axis=-1)) / 2**62
    last = weights[..., -1]
    result = weights.copy()
    result[..., -1] = np.where(np.abs(remainders - last) <= _PVALS_TOLERANCE, last, np.maximum(remainders, 0))
    return result


def draw_multivariate_hypergeometric(sampler: Sampler, colors: Any, nsample: Any, size: Any, method: str) -> Any:
    if method not in ("marginals", "count"):
        raise make_error("method", method, "must be 'marginals' or 'count'")
    try:
        nsample = operator.index(nsample)
    except TypeError:
        raise make_error("nsample", nsample, "must be an integer") from None
    counts = convert_array("colors", colors)
    if counts.ndim != 1 or (counts.size > 0 and counts.dtype.kind not in "iu"):
        raise make_error("colors", colors, "must be a sequence of integers")
    if (total := sum(counts.tolist())) > _MAX_COLOR_SUMS[method]:
        raise make_error("sum(colors)", total, f"must be at most {_MAX_COLOR_SUMS[method]} for method = {method!r}")
    shape = _make_shape(size, len(counts))
    if counts.size == 0:  # The engine requires a color.
        return sampler.draw(_HYPERGEOMETRIC, (*shape[:-1], 1), None, np.zeros(1, INT64), nsample)[..., :0]
    return sampler.draw(_HYPERGEOMETRIC, shape, None, counts, nsample)
