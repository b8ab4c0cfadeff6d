"""Converts arguments by NumPy's rules, with NumPy's exception types."""

import operator
from typing import Any

import numpy as np

from .._errors import format_violation, make_error
from .._masks import has_masked_elements
from .._types import Array

FLOAT32, FLOAT64, INT64 = np.dtype(np.float32), np.dtype(np.float64), np.dtype(np.int64)


def make_type_error(name: str, value: object, condition: str) -> TypeError:
    return TypeError(format_violation(name, value, condition))


def make_element_error(name: str, values: Any, is_invalid: Any, condition: str) -> ValueError:
    """Names the first element of `values` that the mask `is_invalid` marks."""
    if np.ndim(values) == 0:
        return make_error(name, np.asarray(values).item(), condition)
    index = [int(position) for position in np.unravel_index(np.argmax(is_invalid), values.shape)]
    return make_error(f"{name}{index}", values.item(*index), condition)


def convert_size(size: Any) -> tuple[int, ...]:
    try:
        is_sequence = type(size) is not int and np.iterable(size)
        shape = tuple(map(operator.index, size)) if is_sequence else (operator.index(size),)
    except TypeError:
        raise make_type_error("size", size, "must be an integer or a sequence of integers") from None
    for extent in shape:
        if extent < 0:
            raise make_error("size", size, "must not be negative")
    return shape


def convert_array(name: str, value: Any, dtype: np.dtype[Any] | None = None) -> Array:
    """Returns a row-major array. A NumPy array must cast safely to `dtype`."""
    if type(value) is np.ndarray and value.dtype is dtype:
        return np.asarray(value, order="C")
    if has_masked_elements(value):
        raise make_error(name, value, "must have no masked elements")
    if dtype is not None and isinstance(value, np.ndarray) and not np.can_cast(value.dtype, dtype):
        raise make_type_error(name, value, f"its dtype must cast safely to {dtype}")
    try:
        return np.asarray(value, dtype, order="C")
    except (OverflowError, TypeError, ValueError) as error:
        error.args = (format_violation(name, value, str(error)),)
        raise


def convert_reals(name: str, value: Any) -> float | Array:
    if type(value) is float or type(value) is int:
        return float(value)
    values = convert_array(name, value, FLOAT64)
    if values.ndim > 0:
        return values
    if value is None or isinstance(value, str | bytes):
        raise make_type_error(name, value, "must be a real number or an array")
    return float(value)


def convert_counts(name: str, value: Any) -> int | Array:
    """Truncates a float, unless it is in a NumPy array."""
    if type(value) is int and -(2**63) <= value < 2**63:
        return value
    values = convert_array(name, value, INT64)
    if values.ndim > 0:
        return values
    if isinstance(value, str | bytes):
        raise make_type_error(name, value, "must be an integer or an array")
    return int(value)


def resolve_shape(size: Any, shapes: dict[str, tuple[int, ...]]) -> tuple[int, ...]:
    """Returns `size` as a shape, to which the named `shapes` must broadcast. By default it is their common shape."""
    shape = None if size is None else convert_size(size)
    distinct_shapes = {*shapes.values(), shape or ()} - {()}
    try:
        common = np.broadcast_shapes(*distinct_shapes) if len(distinct_shapes) > 1 else next(iter(distinct_shapes), ())
    except ValueError:
        common = None
    if common is not None and shape in (None, common):
        return common
    inputs = " and ".join(f"{name} of shape {input_shape}" for name, input_shape in shapes.items() if input_shape)
    if shape is None:
        raise make_error("size", size, f"{inputs} must broadcast against each other")
    raise make_error("size", size, f"Output size {shape} is not compatible with {inputs}")


def convert_float_dtype(dtype: Any) -> np.dtype[Any]:
    converted: np.dtype[Any] = np.dtype(dtype)
    if converted not in (FLOAT32, FLOAT64):
        raise make_type_error("dtype", converted, "must be float32 or float64")
    return converted


def check_out(out: Any, dtype: np.dtype[Any], size: Any, *, require_row_major: bool) -> None:
    if not isinstance(out, np.ndarray):
        raise make_type_error("out", out, "must be a NumPy array")
    flags = out.flags
    if not (flags.behaved and out.dtype.isnative and (flags.c_contiguous if require_row_major else flags.forc)):
        layout = "C-contiguous" if require_row_major else "contiguous"
        raise make_error("out", out, f"Supplied output array must be {layout}, writable, aligned and in native order")
    if out.dtype != dtype:
        raise make_type_error("out", out, f"must have the dtype {dtype}")
    if size is not None and convert_size(size) != out.shape:
        raise make_error("size", size, f"must equal the shape of out, {out.shape}")
