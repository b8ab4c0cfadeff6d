"""`Generator.integers`."""

from typing import Any

import numpy as np

from .._errors import InvalidRequestError, make_error
from .._types import Array
from .arguments import INT64, convert_array, convert_size, make_element_error, make_type_error, resolve_shape
from .sampler import Kind, Method, Parameter, Sampler

_BOUNDS = Parameter("low", Kind.CONVERTED), Parameter("high", Kind.CONVERTED)
INTEGERS = {np.dtype(code): Method("integers", _BOUNDS, np.dtype(code)) for code in "?bBhHiIqQlL"}
_UINT64 = np.dtype(np.uint64)
_MAX_INT64 = 2**63 - 1


def draw_integers(sampler: Sampler, low: Any, high: Any, size: Any, dtype: Any, endpoint: Any) -> Any:
    if high is None:
        low, high = 0, low
    method = INTEGERS[INT64] if dtype is np.int64 else _find_method(np.dtype(dtype))
    endpoint = bool(endpoint)
    if type(low) is not int or type(high) is not int:
        low, high = _convert_bound("low", low), _convert_bound("high", high)
        shapes = {name: bound.shape for name, bound in (("low", low), ("high", high)) if type(bound) is not int}
        size = resolve_shape(size, shapes) if shapes else size
    try:
        if type(high) is int:
            result = sampler.draw(method, size, None, low, high + endpoint)
        else:
            result = _draw_with_array_high(sampler, method, size, low, high, endpoint)
    except InvalidRequestError:
        if size is not None and 0 in convert_size(size):  # NumPy ignores the bounds of an empty result.
            return sampler.draw(method, size, None, 0, 1)
        _check_bounds(low, high, method.dtype, endpoint)
        raise
    return result if size is not None or dtype is int or dtype is bool else method.dtype.type(result)


def _find_method(dtype: np.dtype[Any]) -> Method:
    if not dtype.isnative:
        raise make_error("dtype", dtype, "must have the native byte order")
    if dtype not in INTEGERS:
        raise make_type_error("dtype", dtype, "must be bool or an integer dtype")
    return INTEGERS[dtype]


def _convert_bound(name: str, bound: Any) -> int | Array:
    """Truncates floats. An array has an integer dtype, or else holds Python integers."""
    if type(bound) is int or isinstance(bound, np.integer):
        return int(bound)
    values = convert_array(name, bound)
    if values.ndim == 0:
        return int(values.item())
    if values.dtype.kind in "iu":
        return values
    # NumPy may have rounded a sequence of large integers to floats.
    integers = [int(item) for item in np.asarray(bound, object).flat]
    fits_int64 = all(abs(integer) <= _MAX_INT64 for integer in integers)
    return np.array(integers, INT64 if fits_int64 else object).reshape(values.shape)


def _draw_with_array_high(
    sampler: Sampler, method: Method, size: Any, low: int | Array, high: Array, endpoint: bool
) -> Any:
    if high.dtype != object:
        if not endpoint:
            return sampler.draw(method, size, None, low, high)
        if high.max(initial=0) < _MAX_INT64:
            return sampler.draw(method, size, None, low, np.add(high, 1, dtype=INT64, casting="unsafe"))
    # No dtype may hold all the excluded bounds, so each range is shifted to end at 2^64. A value's offset from
    # `low` depends only on the width of its range. The arithmetic is modulo 2^64.
    _check_bounds(low, high, method.dtype, endpoint)
    shift = ~np.asarray((high.astype(object) - (not endpoint)) % 2**64, _UINT64)
    shifted_low = np.asarray(np.asarray(low, object) % 2**64, _UINT64) + shift
    return (sampler.draw(INTEGERS[_UINT64], size, None, shifted_low, 2**64) - shift).astype(method.dtype)


def _check_bounds(low: int | Array, high: int | Array, dtype: np.dtype[Any], endpoint: bool) -> None:
    """Raises errors that contain NumPy's conditions, and the caller's `high` rather than the excluded bound."""
    minimum, maximum = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    lows, highs = np.broadcast_arrays(np.asarray(low, object), np.asarray(high, object))
    max_high = maximum + (not endpoint)
    if np.any(is_invalid := lows < minimum):
        raise make_element_error("low", lows, is_invalid, f"must be at least {minimum} for {dtype}") from None
    if np.any(is_invalid := highs > max_high):
        raise make_element_error("high", highs, is_invalid, f"must be at most {max_high} for {dtype}") from None
    if np.any(is_invalid := lows >= highs + endpoint):
        first = lows.flat[np.argmax(is_invalid)]
        violations = ("low >= high", "low > high") if first else ("high <= 0", "high < 0")
        condition = f"the range from low = {first} is empty, since {violations[endpoint]}"
        raise make_element_error("high", highs, is_invalid, condition) from None
