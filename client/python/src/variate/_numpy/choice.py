"""`Generator.choice`."""

import math
import operator
from typing import Any

import numpy as np

from .._errors import make_error
from .._types import Array
from .arguments import FLOAT64, INT64, convert_array, convert_size, make_element_error
from .integers import INTEGERS
from .sampler import Kind, Method, Parameter, Sampler

_PERMUTATION = Method("permutation", (Parameter("n", Kind.CONVERTED, "a"),), INT64)
_WEIGHTED_CHOICE = Method(
    "multinomial",
    (Parameter("weights", Kind.CONVERTED, "p"), Parameter("replacement", Kind.CONVERTED, "replace")),
    INT64,
)
_MAX_PERMUTATION_SIZE = 2**60
_SUM_TOLERANCE = math.sqrt(np.finfo(np.float64).eps)


def draw_choice(sampler: Sampler, a: Any, size: Any, replace: Any, p: Any, axis: int) -> Any:
    if type(a) is range and max(abs(a.start), abs(a.stop), abs(a.step)) < 2**62 and axis in (0, -1):
        indices = _draw_indices(sampler, len(a), size, replace, p)
        return np.int64(a[indices]) if size is None else np.asarray(indices * a.step + a.start)
    population = np.asarray(a)
    if population.ndim == 0:
        try:
            item_count = operator.index(population.item())
        except TypeError:
            raise make_error("a", a, "must be an integer or a sequence") from None
        return _draw_indices(sampler, item_count, size, replace, p)
    axis = range(population.ndim)[axis]  # As in NumPy, an invalid axis is an IndexError.
    indices = _draw_indices(sampler, population.shape[axis], size, replace, p)
    if size is not None and indices.ndim == 0 and population.ndim == 1:
        return population[indices.item(), ...].copy()
    if population.flags.c_contiguous:
        return population.take(indices, axis, mode="clip")  # Faster than the default, which checks the bounds.
    leading_axes: tuple[Any, ...] = (slice(None),) * axis
    return population[*leading_axes, np.asarray(indices)]  # `take` would copy the whole population first.


def _draw_indices(sampler: Sampler, item_count: int, size: Any, replace: Any, p: Any) -> Any:
    shape = None if size is None else convert_size(size)
    count = 1 if shape is None else math.prod(shape)
    weights = None if p is None else _convert_probabilities(p, item_count)
    if count > item_count and not replace:
        raise make_error("size", size, f"must not exceed the {item_count} items of a, unless replace is True")
    if count == 0:
        if weights is not None and np.any(is_invalid := weights < 0):
            raise make_element_error("p", weights, is_invalid, "must not be negative")
        return sampler.draw(INTEGERS[INT64], shape, None, 0, 1)
    if not 0 < item_count <= 2**63:
        raise make_error("a", item_count, "the number of items must be from 1 to 2^63, unless the result is empty")
    if weights is None and replace:
        return sampler.draw(INTEGERS[INT64], shape, None, 0, item_count)
    if weights is not None:
        indices = sampler.draw(_WEIGHTED_CHOICE, count, None, weights, bool(replace))
    elif item_count <= _MAX_PERMUTATION_SIZE:
        indices = sampler.draw(_PERMUTATION, count, None, item_count)
    else:
        while np.unique(indices := sampler.draw(INTEGERS[INT64], count, None, 0, item_count)).size < count:
            pass
    return indices.item() if shape is None else indices.reshape(shape)


def _convert_probabilities(p: Any, item_count: int) -> Array:
    """The engine rejects a negative probability."""
    weights = convert_array("p", p, FLOAT64)
    if weights.shape != (item_count,):
        raise make_error("p", weights, f"must have one axis, with a probability for each of the {item_count} items")
    total = float(weights.sum())
    is_narrow = isinstance(p, np.ndarray) and p.dtype.kind == "f" and p.itemsize < 8
    if not abs(total - 1) <= (math.sqrt(np.finfo(p.dtype).eps) if is_narrow else _SUM_TOLERANCE):
        raise make_error("p", p, f"must sum to 1, got {total}")
    return weights
